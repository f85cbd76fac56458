//===- LowerUpstream.cpp - Upstream ops with no direct conversion ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LowerArithmetic.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Greedy.h"
#include "gmem/Target/Limits.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMLOWERUPSTREAMPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;

/// A `memref.prefetch` that did not become a `gmem.prefetch` would either be
/// dropped by LLVM or, on some chips, abort it.
static LogicalResult erasePrefetch(memref::PrefetchOp op,
                                   PatternRewriter &rewriter) {
  rewriter.eraseOp(op);
  return success();
}

/// Workaround (MLIR 22.1): an op of two results is converted to LLVM only on
/// vectors of one dimension, so this flattens the others.
template <typename Op>
static LogicalResult flatten(Op op, PatternRewriter &rewriter) {
  auto type = dyn_cast<VectorType>(op.getLhs().getType());
  if (!type || type.getRank() < 2 || type.isScalable())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto flat = VectorType::get(type.getNumElements(), type.getElementType());
  Value lhs = vector::ShapeCastOp::create(builder, flat, op.getLhs());
  Value rhs = vector::ShapeCastOp::create(builder, flat, op.getRhs());
  SmallVector<Value> results = Op::create(builder, lhs, rhs)->getResults();
  for (auto [result, old] : llvm::zip(results, op->getResultTypes()))
    result = vector::ShapeCastOp::create(builder, old, result);
  rewriter.replaceOp(op, results);
  return success();
}

static void populateVectorPatterns(RewritePatternSet &patterns) {
  using namespace vector;
  populateVectorToVectorCanonicalizationPatterns(patterns);
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns, VectorContractLowering::Dot);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerReduction);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
}

namespace {
struct LowerUpstreamPass
    : gmem::impl::GMemLowerUpstreamPassBase<LowerUpstreamPass> {
  void runOnOperation() override {
    if (failed(gmem::checkVectorSizes(getOperation())))
      return signalPassFailure();
    // Vector accesses go first, since upstream's patterns below would treat the
    // bounds of a whole transfer as those of one row.
    gmem::lowerVectorAccesses(getOperation());
    RewritePatternSet patterns(&getContext());
    gmem::populateSplitAccessPatterns(patterns);
    gmem::populateMemRefRegionPatterns(patterns);
    populateVectorPatterns(patterns);
    populateGpuRewritePatterns(patterns);
    memref::populateExpandStridedMetadataPatterns(patterns);
    memref::populateExpandOpsPatterns(patterns);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    gmem::populateArithmeticPatterns(patterns);
    patterns.add(erasePrefetch)
        .add(flatten<arith::AddUIExtendedOp>)
        .add(flatten<arith::MulSIExtendedOp>)
        .add(flatten<arith::MulUIExtendedOp>);
    gmem::rewriteDeviceCode(getOperation(), std::move(patterns));
  }
};
} // namespace
