//===- FoldViews.cpp - Fold views into accesses ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An access through a view becomes an access to the view's source, with the
// view's offsets and strides worked into its indices:
//
//   %v = memref.subview %m[%o] [8] [1]
//   gmem.load %v[%i]                       =>   gmem.load %m[%o + %i]
//
// Accesses through different views of one memref can then share a base address.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Positions.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "gmem/Support/Greedy.h"
#include "gmem/Support/Int.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMFOLDVIEWSPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static Int materialize(ImplicitLocOpBuilder &builder, OpFoldResult value) {
  return {builder,
          getValueOrCreateConstantIndexOp(builder, builder.getLoc(), value)};
}

static SmallVector<Value> getSourceIndices(ImplicitLocOpBuilder &builder,
                                           memref::SubViewOp view,
                                           ValueRange indices) {
  llvm::SmallBitVector dropped = view.getDroppedDims();
  SmallVector<Value> result;
  for (auto [dim, offset, step] :
       llvm::enumerate(view.getMixedOffsets(), view.getMixedStrides())) {
    Int index = materialize(builder, offset);
    if (!dropped[dim]) {
      index =
          index + Int(builder, indices.front()) * materialize(builder, step);
      indices = indices.drop_front();
    }
    result.push_back(index);
  }
  return result;
}

static SmallVector<Value> getSourceIndices(ImplicitLocOpBuilder &builder,
                                           memref::ExpandShapeOp view,
                                           ValueRange indices) {
  SmallVector<OpFoldResult> sizes = view.getMixedOutputShape();
  SmallVector<Value> result;
  for (const ReassociationIndices &group : view.getReassociationIndices()) {
    Int index(builder, indices[group.front()]);
    for (int64_t dim : llvm::drop_begin(group))
      index =
          index * materialize(builder, sizes[dim]) + Int(builder, indices[dim]);
    result.push_back(index);
  }
  return result;
}

void gmem::foldViews(Operation *access) {
  auto op = cast<AccessOpInterface>(access);
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  while (Value source = getFoldableSource(op.getBase())) {
    Operation *view = op.getBase().getDefiningOp();
    SmallVector<Value> indices = op.getIndices();
    if (auto subview = dyn_cast<memref::SubViewOp>(view))
      indices = getSourceIndices(builder, subview, indices);
    else if (auto expand = dyn_cast<memref::ExpandShapeOp>(view))
      indices = getSourceIndices(builder, expand, indices);
    op.getBaseMutable().set(source);
    op.getIndicesMutable().assign(indices);
  }
}

namespace {
/// Only the address of an access matters, so a view folds whenever its source
/// can be accessed at all.
struct FoldView : OpInterfaceRewritePattern<AccessOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(AccessOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (!getFoldableSource(op.getBase()))
      return failure();
    rewriter.modifyOpInPlace(op, [&] { foldViews(op); });
    return success();
  }
};

struct FoldViewsPass : gmem::impl::GMemFoldViewsPassBase<FoldViewsPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateFoldViewPatterns(patterns);
    rewriteDeviceCode(getOperation(), std::move(patterns));
  }
};
} // namespace

void gmem::populateFoldViewPatterns(RewritePatternSet &patterns) {
  patterns.add<FoldView>(patterns.getContext());
}
