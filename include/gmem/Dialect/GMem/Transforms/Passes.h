//===- Passes.h - Passes of the gmem dialect ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;

namespace gmem {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"

/// Adds the patterns of `-gmem-fold-views`.
void populateFoldViewPatterns(RewritePatternSet &patterns);

/// Folds the views of one `gmem` or `warp` access into it.
void foldViews(Operation *access);

/// Whether `-gmem-narrow-index` would rewrite `function`.
bool canNarrowIndex(Operation *function);

} // namespace gmem
} // namespace mlir

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_H
