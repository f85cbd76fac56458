//===- Transfer.h - From an op to its spans and back ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_TRANSFER_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_TRANSFER_H

#include "Span.h"
#include "gmem/Target/Chip.h"

namespace mlir::gmem {

/// Drops, with a warning, the hints of `op` that `chip` lacks, and refuses a
/// scope that it lacks.
LogicalResult fitHintsToChip(AccessOpInterface op, const Chip &chip);

/// Says how wide the instructions of `op` are, and what would widen them.
void remarkOnWidth(AccessOpInterface op, unsigned maxBytes);

/// Emits the instructions of a prefetch whose runs start at `runs`.
void emitPrefetch(ImplicitLocOpBuilder &builder, PrefetchOp op,
                  ArrayRef<Address> runs);

/// A load, store, gather or scatter on its way to instructions.
class Transfer {
public:
  /// Cuts `op`, whose runs start at `runs`, into spans.
  Transfer(ImplicitLocOpBuilder &builder, AccessOpInterface op,
           ArrayRef<Address> runs, unsigned maxBytes);

  /// Adds the spans that have to be moved to `all`.
  void getSpans(SmallVectorImpl<Span *> &all);

  /// Once they are moved, puts a load's result together and erases the op.
  void finish();

private:
  void addRun(const Span &run, unsigned maxBytes);
  void replaceExtensions();

  ImplicitLocOpBuilder &builder;
  AccessOpInterface op;
  /// They cover the value in order. Those switched off hold the fill.
  SmallVector<Span, 0> spans;
};

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_TRANSFER_H
