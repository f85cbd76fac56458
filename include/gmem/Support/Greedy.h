//===- Greedy.h - Greedy rewriting of kernels -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_GREEDY_H
#define GMEM_SUPPORT_GREEDY_H

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::gmem {

/// Applies `patterns` greedily, but merges no identical blocks, as that would
/// merge the collectives in them.
inline void rewriteDeviceCode(Operation *root,
                              const FrozenRewritePatternSet &patterns) {
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
  (void)applyPatternsGreedily(root, patterns, config);
}

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_GREEDY_H
