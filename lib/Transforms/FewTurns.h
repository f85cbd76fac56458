//===- FewTurns.h - A loop that proves to be short ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_FEWTURNS_H
#define GMEM_LIB_TRANSFORMS_FEWTURNS_H

#include "FastPathPlan.h"

namespace mlir::gmem {

/// Gives the counted loop of `path` a copy for when no thread has over two
/// turns. The loop itself is left in the other branch.
void addFewTurns(const FastPath &path);

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_FEWTURNS_H
