//===- Versions.cpp - A second copy of a stretch of code ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Versions.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace mlir::gmem;

/// Upstream calls some collectives pure, so the `gpu` ops are picked by name.
static bool isOneThreadsOwn(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "gpu")
    return isa<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp,
               gpu::GlobalIdOp, gpu::LaneIdOp>(op);
  if (dialect == "gmem") {
    auto hinted = dyn_cast<HintedOpInterface>(op);
    return !hinted || !hinted.getHints().order;
  }
  if (dialect == "vector" ||
      isa<memref::LoadOp, memref::StoreOp, memref::PrefetchOp, scf::ForOp,
          scf::IfOp, scf::YieldOp>(op))
    return !isa<vector::PrintOp>(op);
  static constexpr StringLiteral kComputing[] = {
      "affine", "arith", "complex", "index", "math", "memref", "ub"};
  return llvm::is_contained(kComputing, dialect) && isMemoryEffectFree(op);
}

bool gmem::canDuplicate(Operation *op) {
  return !op->hasTrait<OpTrait::IsTerminator>() &&
         !op->walk([](Operation *inner) {
              return WalkResult(success(isOneThreadsOwn(inner)));
            }).wasInterrupted();
}

bool gmem::isSpeculatableLeaf(Operation *op) {
  return !op->getNumRegions() && op->getNumResults() && isPure(op);
}

static bool escapes(Value value, const DenseSet<Operation *> &inside) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return !inside.contains(
        value.getParentBlock()->findAncestorOpInBlock(*user));
  });
}

Segment gmem::isolateSegment(Operation *first, Operation *last) {
  Segment segment;
  DenseSet<Operation *> late;
  for (Operation *op = first; op != last->getNextNode();
       op = op->getNextNode()) {
    segment.push_back(op);
    if (!isSpeculatableLeaf(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return late.contains(operand.getDefiningOp());
        }))
      late.insert(op);
  }
  DenseSet<Operation *> inside(llvm::from_range, segment);
  for (Operation *op : llvm::reverse(segment))
    if (!late.contains(op) && llvm::any_of(op->getResults(), [&](Value result) {
          return escapes(result, inside);
        }))
      inside.erase(op);
  for (Operation *op : segment)
    if (!inside.contains(op))
      op->moveBefore(first);
  llvm::erase_if(segment, [&](Operation *op) { return !inside.contains(op); });
  return segment;
}

void gmem::addVersion(const Segment &segment, Int condition,
                      function_ref<void(IRMapping &)> buildCopy) {
  if (condition.isFalse())
    return;
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  DenseSet<Operation *> inside(llvm::from_range, segment);
  SmallVector<Value> results;
  for (Operation *op : segment)
    llvm::copy_if(op->getResults(), std::back_inserter(results),
                  [&](Value result) { return escapes(result, inside); });

  auto branch = scf::IfOp::create(builder, ValueRange(results).getTypes(),
                                  condition.get(), /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  for (auto [old, merged] : llvm::zip(results, branch.getResults()))
    old.replaceUsesWithIf(merged, [&](OpOperand &use) {
      return !inside.contains(
          branch->getBlock()->findAncestorOpInBlock(*use.getOwner()));
    });
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  IRMapping copies;
  buildCopy(copies);
  scf::YieldOp::create(builder, llvm::map_to_vector(results, [&](Value result) {
                         return copies.lookup(result);
                       }));
  builder.setInsertionPointToStart(branch.elseBlock());
  Operation *end = scf::YieldOp::create(builder, results);
  for (Operation *op : segment)
    op->moveBefore(end);
  if (!condition.isTrue())
    return;
  IRRewriter rewriter(builder.getContext());
  scf::YieldOp yield = branch.thenYield();
  rewriter.inlineBlockBefore(branch.thenBlock(), branch);
  rewriter.replaceOp(branch, yield.getOperands());
  yield.erase();
}

void gmem::dropLastBarrier(Operation *function) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(function);
  if (!kernel || !kernel.isKernel())
    return;
  for (auto end : kernel.getOps<gpu::ReturnOp>())
    if (isa_and_present<gpu::BarrierOp>(end->getPrevNode()))
      end->getPrevNode()->erase();
}

void gmem::tidyCopies(Operation *function) {
  IRRewriter rewriter(function->getContext());
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->use_empty() && isSpeculatableLeaf(op))
      op->erase();
  });
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
}
