//===- LowerUpstream.cpp - Upstream ops with no direct conversion ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "gmem/Dialect/GMem/Transforms/Greedy.h"
#include "gmem/Pipelines/Pipelines.h"
#include "gmem/Target/Limits.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMLOWERUPSTREAMPASS
#include "gmem/Pipelines/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;

/// One that was not raised would vanish anyway, or abort LLVM on some chips.
static LogicalResult erasePrefetch(memref::PrefetchOp op,
                                   PatternRewriter &rewriter) {
  rewriter.eraseOp(op);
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
  populateVectorGatherLoweringPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMaskedLoadStoreEmulationPatterns(patterns);
  populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerReduction);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorTransferPermutationMapLoweringPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
}

namespace {
struct LowerUpstreamPass
    : gmem::impl::GMemLowerUpstreamPassBase<LowerUpstreamPass> {
  void runOnOperation() override {
    if (failed(gmem::checkVectorSizes(getOperation())))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    populateVectorPatterns(patterns);
    populateGpuRewritePatterns(patterns);
    memref::populateExpandStridedMetadataPatterns(patterns);
    memref::populateExpandOpsPatterns(patterns);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    gmem::populateArithmeticPatterns(patterns);
    patterns.add(erasePrefetch);
    gmem::rewriteDeviceCode(getOperation(), std::move(patterns));
  }
};
} // namespace
