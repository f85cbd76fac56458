//===- LowerArithmetic.h - Arithmetic that upstream lowers badly ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TRANSFORMS_LOWERARITHMETIC_H
#define GMEM_TRANSFORMS_LOWERARITHMETIC_H

namespace mlir {
class RewritePatternSet;

namespace gmem {

/// Adds conversions between floats and integers, and all of the following.
void populateArithmeticPatterns(RewritePatternSet &patterns);

/// Adds conversions of 8-bit floats, and `gmem.saturate`.
void populateFloat8Patterns(RewritePatternSet &patterns);

/// Adds the exact and the approximate forms of functions and of division.
void populateMathPatterns(RewritePatternSet &patterns);

/// Adds arithmetic on the bytes and 4-bit fields of words, and `gmem.philox`.
void populatePackedPatterns(RewritePatternSet &patterns);

} // namespace gmem
} // namespace mlir

#endif // GMEM_TRANSFORMS_LOWERARITHMETIC_H
