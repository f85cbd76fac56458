//===- Checks.h - What a kernel must keep to ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_CONVERSION_KERNELSTOLLVM_CHECKS_H
#define GMEM_LIB_CONVERSION_KERNELSTOLLVM_CHECKS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::gmem {

// Upstream takes these things on trust. LLVM or ptxas would then crash, drop
// them, or report them with no source line.

/// Checks the types, names, block sizes and ops of `module`.
LogicalResult checkBeforeConversion(gpu::GPUModuleOp module, bool barePointers);

/// Checks that no op is left over, and that each kernel's memory and parameters
/// fit.
LogicalResult checkAfterConversion(gpu::GPUModuleOp module);

} // namespace mlir::gmem

#endif // GMEM_LIB_CONVERSION_KERNELSTOLLVM_CHECKS_H
