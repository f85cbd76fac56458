//===- Raise.h - The raising of each gpu collective -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_GPUTOWARP_RAISE_H
#define GMEM_CONVERSION_GPUTOWARP_RAISE_H

#include "gmem/Dialect/GMem/Transforms/Int.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::warp {

/// Finds the lanes that run a block together. `activemask` would show only who
/// happens to be converged, so this follows the control flow with ballots.
class ActiveLanes {
public:
  /// A bit for each lane that runs `op`. `isUniform` says that all do or none.
  /// Where the control flow is not `scf.if`, `for` or `while` in a kernel, the
  /// other lanes must have exited.
  gmem::Int get(ImplicitLocOpBuilder &builder, Operation *op, bool isUniform);

private:
  Value getInBlock(Block *block);
  Value compute(ImplicitLocOpBuilder &builder, Block *block);

  DenseMap<Block *, Value> masks;
};

/// Whether `warp.reduce` can compute in a type.
bool canCombine(Type type);

// Each returns what replaces the op's results, or nothing if it must stay.

SmallVector<Value> raise(ImplicitLocOpBuilder &builder, gpu::AllReduceOp op);
SmallVector<Value> raise(ImplicitLocOpBuilder &builder,
                         gpu::SubgroupReduceOp op, ActiveLanes &active);

} // namespace mlir::warp

#endif // GMEM_CONVERSION_GPUTOWARP_RAISE_H
