//===- Continuity.h - Ops that keep small errors small --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_CONTINUITY_H
#define GMEM_ANALYSIS_CONTINUITY_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gmem {

/// Whether `op` is arithmetic in which a small error in a float operand makes
/// only a small one in the result.
inline bool isContinuousArithmetic(Operation *op) {
  using namespace arith;
  if (isa_and_present<math::MathDialect>(op->getDialect()))
    return isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
           !isa<math::FloorOp, math::CeilOp, math::TruncOp, math::RoundOp,
                math::RoundEvenOp>(op);
  return isa<AddFOp, SubFOp, MulFOp, DivFOp, NegFOp, MaxNumFOp, MinNumFOp,
             MaximumFOp, MinimumFOp, SelectOp, ExtFOp, TruncFOp>(op);
}

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_CONTINUITY_H
