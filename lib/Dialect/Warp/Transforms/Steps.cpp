//===- Steps.cpp - What the four steps share ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Support/Assert.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::warp;

SmallVector<FunctionOpInterface> warp::getFunctions(Operation *root) {
  SmallVector<FunctionOpInterface> functions;
  root->walk([&](FunctionOpInterface function) {
    Operation *parent = function->getParentOp();
    if (parent && parent->hasTrait<OpTrait::SymbolTable>())
      functions.push_back(function);
  });
  return functions;
}

unsigned warp::getScratchBytes(TileOpInterface op) {
  GMEM_ASSERT(op.getPlan(), "the tile has no plan yet");
  if (auto access = dyn_cast<gmem::AccessOpInterface>(*op))
    return TilePlan::getRecorded(access).getScratchBytes();
  if (op.getPlan().getStrategy() != Strategy::Transpose)
    return 0;
  return op.getTileLayout().getSize() *
         gmem::getElementBytes(
             cast<ExchangeOp>(*op).getType().getElementType());
}

Operation *warp::getExchangePoint(TileOpInterface op) {
  if (!isa<LoadOp>(*op) || !op->hasOneUse())
    return op;
  Operation *user = *op->user_begin();
  return isa<FinishLoadOp>(user) && user->getBlock() == op->getBlock() ? user
                                                                       : op;
}

bool warp::sharesTest(Operation *first, Operation *second) {
  auto a = dyn_cast_if_present<StoreOp>(first);
  auto b = dyn_cast_if_present<StoreOp>(second);
  if (!a || !b || a.getBase() != b.getBase() || getGroup(a) != getGroup(b))
    return false;
  PlanAttr plan = TileOpInterface(a).getPlan();
  return plan && plan == TileOpInterface(b).getPlan() &&
         plan.getVectorizedIfAligned() &&
         plan.getStrategy() == Strategy::Shuffle;
}

bool warp::isKernel(Operation *op) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  return kernel && kernel.isKernel();
}

bool warp::runsInOrder(Operation *op) {
  for (; op->getBlock()->isEntryBlock(); op = op->getParentOp()) {
    Operation *parent = op->getParentOp();
    auto branch = dyn_cast<RegionBranchOpInterface>(parent);
    if (!branch || isa<LoopLikeOpInterface>(parent) || branch.hasLoop())
      return isKernel(parent);
  }
  return false;
}
