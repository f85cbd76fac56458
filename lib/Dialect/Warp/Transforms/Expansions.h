//===- Expansions.h - The expansion of each collective --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_EXPANSIONS_H
#define GMEM_DIALECT_WARP_TRANSFORMS_EXPANSIONS_H

#include "Scratch.h"
#include "gmem/Target/Chip.h"

namespace mlir::warp {

// Each builds at the builder's insertion point, and returns what replaces the
// op's results.

SmallVector<Value> expand(ImplicitLocOpBuilder &builder, OrderOp op);
SmallVector<Value> expand(ImplicitLocOpBuilder &builder, PositionsOp op);
SmallVector<Value> expand(ImplicitLocOpBuilder &builder, ShuffleOp op);
SmallVector<Value> expand(ImplicitLocOpBuilder &builder, VoteOp op);
SmallVector<Value> expand(ImplicitLocOpBuilder &builder, BallotOp op);
SmallVector<Value> expand(ImplicitLocOpBuilder &builder, MatchOp op);
SmallVector<Value> expand(ImplicitLocOpBuilder &builder, SyncOp op);
SmallVector<Value> expand(ImplicitLocOpBuilder &builder, ScanOp op);
SmallVector<Value> expand(ImplicitLocOpBuilder &builder, ReduceOp op,
                          const gmem::Chip &chip);
Value expandExchange(ExchangeOp op, const ThreadGroup &group,
                     const Scratch &scratch);

/// Turns a striped tile into a blocked one, or the reverse, with one shuffle
/// for each item.
Value exchangeByShuffles(const ThreadGroup &group, Value value, bool toBlocked);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_EXPANSIONS_H
