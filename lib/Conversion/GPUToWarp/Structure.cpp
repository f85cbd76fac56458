//===- Structure.cpp - Control flow that ballots can follow ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `ActiveLanes` can follow `scf.if`, `index_switch`, `for` and `while`. This
// file rewrites other control flow into those, where it encloses an op that
// needs a member mask:
//
//   affine.if, affine.for           scf.if, scf.for
//   scf.forall, scf.parallel        a nest of scf.for
//   blocks with `cf` branches       scf.if, scf.index_switch, scf.while
//
//===----------------------------------------------------------------------===//

#include "Raise.h"

#include "gmem/Transforms/Passes.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

bool warp::needsActiveLanes(Operation *op) {
  auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op);
  return (reduce && !reduce.getUniform()) || isa<gpu::SubgroupBroadcastOp>(op);
}

/// The ops in `function` that hold one that `isUser`, inner ones first.
static SmallVector<Operation *>
findEnclosingOps(Operation *function, function_ref<bool(Operation *)> isUser) {
  DenseSet<Operation *> holding;
  SmallVector<Operation *> enclosing;
  function->walk([&](Operation *op) {
    if (holding.contains(op))
      enclosing.push_back(op);
    if (holding.contains(op) || isUser(op))
      holding.insert(op->getParentOp());
  });
  return enclosing;
}

/// A thread runs the turns of a parallel loop one after another.
static void serialize(Operation *function,
                      function_ref<bool(Operation *)> isUser) {
  RewritePatternSet patterns(function->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  PatternRewriter rewriter(function->getContext());
  // An `scf.forall` becomes an `scf.parallel`, and that a nest of `scf.for`.
  for (TypeID kind :
       {TypeID::get<scf::ForallOp>(), TypeID::get<scf::ParallelOp>()})
    for (Operation *op : findEnclosingOps(function, isUser))
      if (op->getName().getTypeID() == kind)
        (void)applicator.matchAndRewrite(op, rewriter);
}

static LogicalResult liftBranches(Region &region) {
  // LLVM's own branches stay, and `ActiveLanes` falls back on a ballot.
  if (region.hasOneBlock() || llvm::any_of(region, [](Block &block) {
        return block.getNumSuccessors() &&
               block.back().getName().getDialectNamespace() != "cf";
      }))
    return success();
  IRRewriter rewriter(region.getContext());
  (void)eraseUnreachableBlocks(rewriter, region);
  ControlFlowToSCFTransformation transformation;
  DominanceInfo dominance;
  return transformCFGToSCF(region, transformation, dominance);
}

LogicalResult warp::structure(FunctionOpInterface function,
                              function_ref<bool(Operation *)> isUser) {
  SmallVector<Operation *> enclosing = findEnclosingOps(function, isUser);
  if (llvm::any_of(enclosing,
                   llvm::IsaPred<affine::AffineIfOp, affine::AffineForOp,
                                 affine::AffineParallelOp>))
    gmem::lowerAffine(function);
  if (llvm::any_of(findEnclosingOps(function, isUser),
                   llvm::IsaPred<scf::ForallOp, scf::ParallelOp>))
    serialize(function, isUser);
  for (Operation *op : findEnclosingOps(function, isUser)) {
    if (!isa<FunctionOpInterface, scf::IfOp, scf::IndexSwitchOp, scf::ForOp,
             scf::WhileOp, scf::ExecuteRegionOp, memref::AllocaScopeOp>(op))
      return op->emitOpError("holds a subgroup op, but which lanes come to it "
                             "cannot be told; move the subgroup op out");
    for (Region &region : op->getRegions())
      if (!region.empty() && failed(liftBranches(region)))
        return failure();
  }
  return success();
}
