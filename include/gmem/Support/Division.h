//===- Division.h - Divides several floats by one -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_DIVISION_H
#define GMEM_SUPPORT_DIVISION_H

#include "gmem/Support/Int.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::gmem {

/// Whether `op` divides f32, and must round correctly.
bool isExactF32(arith::DivFOp op);

/// Gives the correctly rounded quotients of several f32. That pays from three
/// on.
SmallVector<Int> divideByScalar(ArrayRef<Int> items, Value divisor);

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_DIVISION_H
