//===- Arithmetic.h - Arithmetic that upstream lowers badly ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_PIPELINES_ARITHMETIC_H
#define GMEM_PIPELINES_ARITHMETIC_H

namespace mlir {
class RewritePatternSet;

namespace gmem {

/// Adds exact `rsqrt` and `exp2`, fast powers, conversions of 8-bit floats and
/// between floats and integers, and sums of bytes four at a time.
void populateArithmeticPatterns(RewritePatternSet &patterns);

} // namespace gmem
} // namespace mlir

#endif // GMEM_PIPELINES_ARITHMETIC_H
