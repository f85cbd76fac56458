//===- Passes.h - Passes on whole kernels -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TRANSFORMS_PASSES_H
#define GMEM_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace mlir {
class RewritePatternSet;

namespace gmem {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gmem/Transforms/Passes.h.inc"

/// Adds the patterns that take ops out of `vector.mask`, and split accesses of
/// several dimensions into rows. A row is a 1-D access along one dimension.
void populateSplitAccessPatterns(RewritePatternSet &patterns);

/// Splits the vector accesses under `root`, and turns each row, gather and
/// scatter into one plain `vector.load` or `vector.store`, or into scalars.
void lowerVectorAccesses(Operation *root);

/// Adds the patterns that turn `memref.alloca_scope`, and atomics that no
/// instruction does, into `scf` and LLVM ops.
void populateMemRefRegionPatterns(RewritePatternSet &patterns);

/// Does what `-lower-affine` does, under `root`.
void lowerAffine(Operation *root);

/// The same, but only if `root` has affine accesses or control flow.
void lowerAffineAccesses(Operation *root);

} // namespace gmem
} // namespace mlir

#endif // GMEM_TRANSFORMS_PASSES_H
