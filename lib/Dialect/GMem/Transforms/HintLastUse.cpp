//===- HintLastUse.cpp - Room in L2 for a second pass ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block that reads a long row twice needs L2 to keep it in between. With all
// blocks' rows, and all that they have stored, L2 is too small. So what is read
// for the last time, and what is then stored, is marked to be evicted first:
//
//   for (...) load x[row, i]
//   barrier
//   for (...) { load x[row, i] cs; load weights[i]; store y[row, i] cs }
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Overlap.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMHINTLASTUSEPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Whether the blocks are likely to have different elements in `op`.
static bool dependsOnBlock(AccessOpInterface op) {
  constexpr size_t kMostValues = 96;
  llvm::SetVector<Value> values(llvm::from_range, op.getIndices());
  values.insert(op.getBase());
  for (size_t i = 0; i < std::min(values.size(), kMostValues); ++i) {
    Operation *source = values[i].getDefiningOp();
    if (isa_and_present<gpu::BlockIdOp, gpu::GlobalIdOp>(source))
      return true;
    if (source)
      values.insert_range(source->getOperands());
  }
  return false;
}

/// Whether `op` is raised, has no hint yet, and goes through a block's row.
static bool isInPass(AccessOpInterface op) {
  if (!isa<LoadOp, StoreOp>(*op) || !op->hasAttr(GMemDialect::kRaisedAttrName))
    return false;
  Hints hints = cast<HintedOpInterface>(*op).getHints();
  return !hints.cache && !hints.order && !hints.l1 && !hints.l2 &&
         !hints.policy && op->getParentOfType<LoopLikeOpInterface>() &&
         dependsOnBlock(op);
}

static void hintLastUse(gpu::GPUFuncOp kernel) {
  if (!kernel.isKernel() || !kernel.getBody().hasOneBlock())
    return;
  // The memrefs that were read before the last barrier, and the accesses since.
  DenseSet<Value> earlier;
  SmallVector<AccessOpInterface> latest;
  for (Operation &top : kernel.front()) {
    if (isa<gpu::BarrierOp>(top))
      for (AccessOpInterface op : std::exchange(latest, {}))
        if (op.isRead())
          earlier.insert(getOwner(op.getBase()));
    top.walk([&](AccessOpInterface op) {
      if (isInPass(op))
        latest.push_back(op);
    });
  }
  llvm::erase_if(latest, [&](AccessOpInterface op) {
    return op.isRead() && !earlier.contains(getOwner(op.getBase()));
  });
  if (llvm::none_of(latest, [](AccessOpInterface op) { return op.isRead(); }))
    return;
  for (AccessOpInterface op : latest) {
    auto hinted = cast<HintedOpInterface>(*op);
    Hints hints = hinted.getHints();
    hints.cache = CacheOperatorAttr::get(op.getContext(), CacheOperator::CS);
    hinted.setHints(hints);
  }
}

namespace {
struct HintLastUsePass : gmem::impl::GMemHintLastUsePassBase<HintLastUsePass> {
  void runOnOperation() override { getOperation()->walk(hintLastUse); }
};
} // namespace
