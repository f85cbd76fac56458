//===- RoundShares.cpp - Whole shares in the last block -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block at the edge of an array has fewer positions than the others. If its
// threads divide them evenly, all get an odd number, and none can move a whole
// vector. Where Shares.cpp proves that it changes nothing, they take the shares
// of a full block instead:
//
//   4 threads, up to 16 positions   position   0 1 2 3 4 5 6 7 8 9
//   as written                      thread     0 0 0 1 1 1 2 2 2 3
//   rounded                         thread     0 0 0 0 1 1 1 1 2 2
//
// The original serves memrefs that overlap.
//
//===----------------------------------------------------------------------===//

#include "Contains.h"
#include "Shares.h"
#include "Versions.h"
#include "gmem/Dialect/GMem/Transforms/DisjointTest.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMROUNDSHARESPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Gives the copy of `share` its longest length.
static void lengthen(const Share &share, const IRMapping &copies) {
  auto getCopy = [&](Value value) {
    return copies.lookup(value).getDefiningOp();
  };
  AffineExpr n, t;
  bindSymbols(share.thread.getContext(), n, t);
  auto set = [&](Operation *op, ArrayRef<AffineExpr> results) {
    op->setAttr("map", AffineMapAttr::get(
                           AffineMap::get(0, 2, results, op->getContext())));
    op->setOperands({copies.lookup(share.extent), copies.lookup(share.thread)});
  };
  set(getCopy(share.offset->getResult(0)), t * share.longest);
  set(getCopy(share.count->getOperand(0)),
      {n - t * share.longest,
       getAffineConstantExpr(share.longest, n.getContext())});
}

static void roundShares(gpu::GPUFuncOp kernel) {
  // Upstream's tiling computes a share once for each memref.
  if (contains(kernel, llvm::IsaPred<affine::AffineMaxOp>)) {
    IRRewriter rewriter(kernel);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
  }
  llvm::MapVector<Value, bool> owners;
  SmallVector<Share> shares = findFreeShares(kernel, owners);
  if (shares.empty() || owners.size() > DisjointTest::kMostOwners)
    return;
  dropLastBarrier(kernel);
  Segment body(llvm::make_pointer_range(kernel.front().without_terminator()));
  ImplicitLocOpBuilder builder(kernel.getLoc(), body.front());
  addVersion(body, DisjointTest(owners).build(builder), [&](IRMapping &copies) {
    for (Operation *op : body)
      builder.clone(*op, copies);
    for (const Share &share : shares)
      lengthen(share, copies);
  });
  remark::passed(kernel.getLoc(),
                 remark::RemarkOpts::name("EvenShares").category("gmem"))
      << remark::metric("Elements", shares.back().longest);
}

namespace {
struct RoundSharesPass : gmem::impl::GMemRoundSharesPassBase<RoundSharesPass> {
  void runOnOperation() override {
    llvm::for_each(getOperation().getOps<gpu::GPUFuncOp>(), roundShares);
  }
};
} // namespace
