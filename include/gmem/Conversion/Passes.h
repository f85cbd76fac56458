//===- Passes.h - Conversions to and from the two dialects ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_PASSES_H
#define GMEM_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class DialectRegistry;
class LLVMTypeConverter;
class RewritePatternSet;

namespace gmem {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gmem/Conversion/Passes.h.inc"

/// Adds the patterns that split upstream's accesses into rows and raise them.
void populateVectorToGMemPatterns(RewritePatternSet &patterns);

/// Lets upstream's conversions to LLVM take the one-instruction ops and views.
void registerConvertToLLVMInterfaces(DialectRegistry &registry);

/// Adds the patterns of `-convert-gmem-to-nvvm` and `-convert-warp-to-nvvm`.
/// They create only LLVM and NVVM ops and need no type converter.
void populateGMemToNVVMPatterns(RewritePatternSet &patterns);
void populateWarpToNVVMPatterns(RewritePatternSet &patterns);

/// Adds the pattern that turns `gmem.view` into a memref descriptor.
void populateViewToLLVMPattern(const LLVMTypeConverter &converter,
                               RewritePatternSet &patterns);

/// Checks that each `gmem` or `warp` op under `root` is one instruction of its
/// chip, and raises its module's PTX version as far as that needs.
LogicalResult checkGMemInstructions(Operation *root);
LogicalResult checkWarpInstructions(Operation *root);

} // namespace gmem
} // namespace mlir

#endif // GMEM_CONVERSION_PASSES_H
