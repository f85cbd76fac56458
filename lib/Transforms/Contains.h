//===- Contains.h - Looking for an op inside another ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_CONTAINS_H
#define GMEM_LIB_TRANSFORMS_CONTAINS_H

#include "mlir/IR/Operation.h"

namespace mlir::gmem {

/// Whether `root`, or some op inside it, `matches`.
inline bool contains(Operation *root, function_ref<bool(Operation *)> matches) {
  return root
      ->walk([&](Operation *op) { return WalkResult(failure(matches(op))); })
      .wasInterrupted();
}

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_CONTAINS_H
