//===- Elementwise.h - Builders for scalars and vectors alike -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_ELEMENTWISE_H
#define GMEM_LIB_TRANSFORMS_ELEMENTWISE_H

#include "gmem/Support/Words.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::gmem {

/// A scalar or vector type of the same shape, with another element.
Type withElements(Type type, Type element);

/// A constant scalar, or a vector that repeats it.
Value getSplat(ImplicitLocOpBuilder &builder, Type type, double number);

Int bitcast(Int value, Type type);

/// Converts floats to another float type, rounding once.
Value convertFloats(ImplicitLocOpBuilder &builder, Value value, Type element);

/// Calls one of the NVVM intrinsics of EmulatorInterface.h.
Int callIntrinsic(ImplicitLocOpBuilder &builder, const Twine &name, Type type,
                  ValueRange arguments);

/// Replaces an op of one operand by `convert` of each element.
LogicalResult convertEach(Operation *op, PatternRewriter &rewriter,
                          function_ref<Value(Int)> convert);

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_ELEMENTWISE_H
