//===- LowerAffine.cpp - Affine ops to scf and arith ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

void gmem::lowerAffine(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  ConversionTarget target(*root->getContext());
  target.addLegalDialect<arith::ArithDialect, memref::MemRefDialect,
                         scf::SCFDialect, vector::VectorDialect>();
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  // No op is illegal, so this cannot fail.
  (void)applyPartialConversion(root, target, std::move(patterns), config);
}

void gmem::lowerAffineAccesses(Operation *root) {
  WalkResult found = root->walk([](Operation *op) {
    return WalkResult(
        failure(isa_and_present<affine::AffineDialect>(op->getDialect()) &&
                (op->getNumRegions() || !isMemoryEffectFree(op))));
  });
  if (found.wasInterrupted())
    lowerAffine(root);
}
