//===- Bounds.h - The limits of an access's indices -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_NVVMTOEMULATOR_BOUNDS_H
#define GMEM_CONVERSION_NVVMTOEMULATOR_BOUNDS_H

#include "gmem/Support/Int.h"

namespace mlir::gmem {

/// An `emulator::Bound`, as i64 values.
struct IndexBound {
  Int index, size, step;
};

/// The bounds of an access that runs along the last dimension of `base`, and
/// those that it has in each memref that `base` is a subview of.
SmallVector<IndexBound> buildBounds(ImplicitLocOpBuilder &builder, Value base,
                                    ValueRange indices);

} // namespace mlir::gmem

#endif // GMEM_CONVERSION_NVVMTOEMULATOR_BOUNDS_H
