//===- Passes.h - Passes of the warp dialect ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_PASSES_H
#define GMEM_DIALECT_WARP_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::warp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_PASSES_H
