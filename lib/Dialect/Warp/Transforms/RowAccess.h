//===- RowAccess.h - Which thread moves which part of a row ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_ROWACCESS_H
#define GMEM_DIALECT_WARP_TRANSFORMS_ROWACCESS_H

#include "gmem/Dialect/Warp/Transforms/Combiner.h"

namespace mlir::warp {

using gmem::Int;

/// Consecutive elements of a row that one thread moves and works on at once.
struct Run {
  /// Stands for a run that is aligned in every memref, or in none for sure.
  static constexpr int kAll = -1, kNone = -2;

  /// Its position is `first + distance`. Runs that share the `index` value
  /// `first` share an address, and a test of it.
  Int first;
  int64_t distance;
  unsigned length;
  /// Whether it lies in the row. A run does so as a whole or not at all.
  Int isThere;
  /// The number of the memref in which it is aligned.
  int lead = kNone;

  bool isAlignedIn(int memref) const { return lead == memref || lead == kAll; }
  /// A vector, or for one element a scalar.
  Type getType(Type element) const {
    return length == 1 ? element : VectorType::get(length, element);
  }
};

/// Where some elements of a row lie, in global or in shared memory.
struct RowMemory {
  /// The address of the element at `position`, modulo `modulus` bytes.
  Int getLowBits(Int position, unsigned modulus) const;
  /// The indices of the element at an `index` position.
  SmallVector<Value> locate(Int position) const;
  Type getElementType() const { return base.getType().getElementType(); }
  unsigned getElementBytes() const {
    return gmem::getElementBytes(getElementType());
  }

  /// Gives a vector, or for one element a scalar. It is zero unless the run is
  /// there. Global memory is touched only if `isRow`.
  Value load(const Run &run, bool isAligned, Int isRow) const;
  void store(Value value, const Run &run, bool isAligned, Int isRow) const;

  TypedValue<MemRefType> base;
  /// Those of the element at position 0.
  SmallVector<Value> indices;
};

/// The threads of a block that share a row: a logical warp, or all. The whole
/// block comes to each of its ops together.
struct Team {
  /// Combines a value over the team, or over those of `blocks` blocks.
  Value reduce(Value value, Kind kind, unsigned blocks = 1) const;
  /// Gives `init` combined with the values of the earlier threads, and the
  /// total of all.
  std::pair<Value, Value> scan(Value value, Kind kind, Value init,
                               unsigned blocks = 1) const;

  /// The thread's `runs` of a row that is whole runs of `length`, all aligned.
  /// It has `count` elements, which is known to be at least `least`.
  SmallVector<Run> dealRuns(unsigned runs, unsigned length, Int count,
                            int64_t least) const;

  unsigned lanes;
  /// The thread's number in the team, as an i32.
  Int rank;
};

/// `count` elements, as a *head* up to the first aligned address of the memref
/// `lead`, a *body* of whole runs, and a *tail*.
class PeeledRow {
public:
  /// `count` is known to be at least `least`.
  PeeledRow(const Team &team, const RowMemory &memory, int lead, unsigned run,
            Int count, int64_t least);

  /// The thread's first `runs` of the body, or those that follow `skipped`
  /// elements of it.
  SmallVector<Run> getBody(unsigned runs, Int skipped = {}) const;
  /// The thread's elements of the head and of the tail. Unless they must be
  /// `inOrder`, one list has both, so that fewer threads are idle.
  SmallVector<Run> getHead(bool inOrder) const;
  SmallVector<Run> getTail(bool inOrder) const;

  /// The elements of the head and of the body.
  Int head, body;

private:
  Team team;
  int lead;
  unsigned run;
  Int count, rank;
  int64_t least;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_ROWACCESS_H
