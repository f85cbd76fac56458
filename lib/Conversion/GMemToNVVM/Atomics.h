//===- Atomics.h - Atomics and fences as PTX ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_CONVERSION_GMEMTONVVM_ATOMICS_H
#define GMEM_LIB_CONVERSION_GMEMTONVVM_ATOMICS_H

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::gmem {

/// Converts `gmem.atom` and `gmem.fence`.
void populateAtomicToNVVMPatterns(RewritePatternSet &patterns);

} // namespace mlir::gmem

#endif // GMEM_LIB_CONVERSION_GMEMTONVVM_ATOMICS_H
