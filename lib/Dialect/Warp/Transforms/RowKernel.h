//===- RowKernel.h - The kernel of a warp.rows ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_ROWKERNEL_H
#define GMEM_DIALECT_WARP_TRANSFORMS_ROWKERNEL_H

#include "RowBuilder.h"

namespace mlir::warp {

/// Builds what a block does for a planned `warp.rows`. Sizes and the numbers of
/// rows are `index`.
class RowKernel {
public:
  RowKernel(RowsOp op, RowLaunchAttr launch, ImplicitLocOpBuilder &builder);

  void build();

private:
  void expectSizes() const;
  /// The whole of one row, in global memory.
  RowPart getRow(Int row, Int isRow) const;
  /// The elements of each part, if so many are cut into `parts` of whole lines.
  Int getShare(Int elements, Int parts) const;
  /// Part `number` of a row that is cut into `parts`.
  RowPart getPart(Int row, Int number, Int parts) const;
  /// Whether each row of the full memrefs starts where the last one ends.
  /// With rows of one element, the same may be asked of their scalars.
  Int areRowsContiguous(bool withScalars = false) const;
  /// Whether each thread keeps its elements in registers.
  bool isHeld() const;
  /// Whether aligned rows get code of their own. The time of a few rows is that
  /// of one thread, which then needs no edges, and no shifts of the weights.
  bool hasAlignedCopy() const;
  /// Whether contiguous rows are taken as one. The mapping then gets only
  /// others.
  bool canFlatten() const;
  /// The first `size` elements of a memref, in one dimension.
  TypedValue<MemRefType> viewFlat(size_t memref, Int size) const;
  /// All rows of a contiguous memref as one.
  RowMemory flatten(size_t memref, Int first) const;
  /// Starts copying `count` elements, of at most `size`, to shared memory.
  Value stage(const RowMemory &source, int64_t size, Int count) const;
  RowMemory wait(Value staged) const;

  /// If it `isAligned`, every row is whole runs at aligned addresses.
  void buildMapping(bool isAligned = false);
  /// Each block takes a `share` of the one long row, which is at most
  /// `capacity` elements once that is rounded up to whole runs for all threads.
  void buildFlat(Int share, int64_t capacity);
  void buildSplit(RowBuilder &row, Int rowNumber, Int number, Int parts);

  // These are in RowPrefetch.cpp.

  /// Asks L2 for the same part of the row that is `ahead` of `row`.
  void prefetchPart(Int row, Int number, Int parts) const;
  /// The same for a block's short rows from `first` on.
  void prefetchSpan(Int first, Int isAligned) const;

  // These are in SingleElements.cpp.

  /// Whether the rows have one element, and contiguous ones are taken as one.
  bool canJoinSingles() const;
  void buildSingles();

  // These are in ShortRows.cpp.

  void buildShortRows();
  void buildAligned(Int first, Int count);
  void buildStaged(Int first, Int count);
  /// Builds a loop in which the teams take the block's `count` rows. It calls
  /// `getPart` with a number below `count`, rounded up. Each thread has
  /// `items`, and a row at `least` so many elements.
  void buildTurns(Int first, Int count, unsigned items, int64_t least,
                  function_ref<RowPart(Int)> getPart);
  /// Builds `work` for each few items a thread, and runs the one that fits.
  void fitItems(unsigned fewest, unsigned most, unsigned step,
                function_ref<void(unsigned items, int64_t least)> work) const;
  void copyOut(const RowMemory &from, const RowMemory &to, Int count) const;
  Int areRowsAligned() const;

  ImplicitLocOpBuilder &builder;
  MappingAttr mapping;
  RowLaunchAttr launch;
  RowFunction function;
  RowCosts costs;
  Int numRows, length, block;
  /// The thread's number in its block, as an i32.
  Int thread;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_ROWKERNEL_H
