//===- Uniformity.cpp - Values that a block agrees on ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Uniformity.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::gmem;

/// Whether equal operands give `op` equal results in all threads of a block.
static bool keepsUniform(Operation *op) {
  // If the element changed between two threads' loads, they would be in a race.
  if (auto load = dyn_cast<LoadOp>(op))
    return !load.getOrder();
  static constexpr StringLiteral kComputing[] = {"affine", "arith",  "index",
                                                 "math",   "memref", "vector"};
  return isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp, memref::LoadOp>(
             op) ||
         (llvm::is_contained(kComputing, op->getName().getDialectNamespace()) &&
          !op->getNumRegions() && isMemoryEffectFree(op));
}

bool Uniformity::decide(Value value, unsigned depth) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto loop = dyn_cast<scf::ForOp>(owner))
      return value == loop.getInductionVar() &&
             areUniform({loop.getLowerBound(), loop.getStep()}, depth);
    auto kernel = dyn_cast<gpu::GPUFuncOp>(owner);
    return kernel && kernel.isKernel() && argument.getOwner()->isEntryBlock() &&
           argument.getArgNumber() < kernel.getNumArguments();
  }
  Operation *op = value.getDefiningOp();
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned number = cast<OpResult>(value).getResultNumber();
    return areUniform({branch.getCondition(),
                       branch.thenYield().getOperand(number),
                       branch.elseYield().getOperand(number)},
                      depth);
  }
  return keepsUniform(op) && areUniform(op->getOperands(), depth);
}

bool Uniformity::isUniform(Value value, unsigned depth) {
  constexpr unsigned kMaxDepth = 64;
  if (!value)
    return true;
  if (auto found = known.find(value); found != known.end())
    return found->second;
  bool result = depth < kMaxDepth && decide(value, depth + 1);
  known[value] = result;
  return result;
}
