//===- AccessLowering.h - From an op to its ranges and back ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_ACCESSLOWERING_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_ACCESSLOWERING_H

#include "GuardedRange.h"
#include "gmem/Target/Chip.h"

namespace mlir::gmem {

/// Drops, with a warning, the hints of `op` that `chip` lacks, and refuses a
/// scope that it lacks.
LogicalResult fitHintsToChip(AccessOpInterface op, const Chip &chip);

/// The `laneAlignment` of a `DispatchQuery` for `op`.
unsigned getLaneAlignment(AccessOpInterface op);

/// Says how wide each access in `root` will be, and what would widen it.
void remarkOnWidths(Operation *root);

/// Replaces a `gmem.atomic` or a `gmem.compare_exchange` at `address` by
/// instructions.
LogicalResult lowerUpdate(ImplicitLocOpBuilder &builder, AccessOpInterface op,
                          Address address, const Chip &chip);

/// Emits the instructions of a prefetch whose runs start at `runs`.
void emitPrefetch(ImplicitLocOpBuilder &builder, PrefetchOp op,
                  ArrayRef<Address> runs);

/// The state of one load, store, gather or scatter while it is being replaced
/// by instructions.
class AccessLowering {
public:
  /// Cuts `op`, whose runs start at `runs`, into ranges.
  AccessLowering(ImplicitLocOpBuilder &builder, AccessOpInterface op,
                 ArrayRef<Address> runs, unsigned maxBytes);

  /// Adds the ranges that have to be moved to `all`.
  void getRanges(SmallVectorImpl<GuardedRange *> &all);

  /// Once they are moved, puts a load's result together and erases the op.
  void finish();

private:
  void addRun(const GuardedRange &run, unsigned maxBytes);
  void replaceExtensions();

  ImplicitLocOpBuilder &builder;
  AccessOpInterface op;
  /// The ranges cover the op's value in order. One that is switched off keeps
  /// its part of a load's fill.
  SmallVector<GuardedRange, 0> ranges;
};

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_ACCESSLOWERING_H
