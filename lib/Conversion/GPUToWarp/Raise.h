//===- Raise.h - The raising of each gpu collective -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_GPUTOWARP_RAISE_H
#define GMEM_CONVERSION_GPUTOWARP_RAISE_H

#include "gmem/Support/Int.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::warp {

/// Whether the result of `op` depends on which lanes come to it.
bool needsActiveLanes(Operation *op);

/// Rewrites the control flow round each op of `function` that `isUser` to what
/// `ActiveLanes` can follow, or reports what it cannot.
LogicalResult structure(FunctionOpInterface function,
                        function_ref<bool(Operation *)> isUser);

/// Finds the lanes that run a block together. `activemask` would show only who
/// happens to be converged, so this follows the control flow with ballots.
class ActiveLanes {
public:
  /// Structures the functions of `module` that need it.
  LogicalResult prepare(gpu::GPUModuleOp module);
  /// A bit for each lane that runs `op`. `isUniform` says that all do or none.
  /// Under LLVM's own branches and calls, the other lanes must have exited.
  gmem::Int get(ImplicitLocOpBuilder &builder, Operation *op, bool isUniform);

private:
  Value getInBlock(Block *block);
  Value compute(ImplicitLocOpBuilder &builder, Block *block);

  Value passFromCallers(func::FuncOp function);
  Value followLoop(ImplicitLocOpBuilder &builder, Block *block, Value outer);

  DenseMap<Block *, Value> masks;
  /// The calls of each function, by its name.
  DenseMap<StringAttr, SmallVector<func::CallOp>> calls;
};

/// Whether `warp.reduce` can compute in a type.
bool canCombine(Type type);

// Each returns what replaces the op's results, or nothing if it must stay.

SmallVector<Value> raise(ImplicitLocOpBuilder &builder, gpu::AllReduceOp op);
SmallVector<Value> raise(ImplicitLocOpBuilder &builder,
                         gpu::SubgroupReduceOp op, ActiveLanes &active);

} // namespace mlir::warp

#endif // GMEM_CONVERSION_GPUTOWARP_RAISE_H
