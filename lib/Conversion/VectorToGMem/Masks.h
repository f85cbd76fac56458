//===- Masks.h - Masks as guards ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_VECTORTOGMEM_MASKS_H
#define GMEM_CONVERSION_VECTORTOGMEM_MASKS_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"

namespace mlir::gmem {

/// Splits a 1-D `mask`, which may be null, into the cheapest guards that mean
/// the same. `position` is the index of the first element that it guards.
Guards analyzeMask(ImplicitLocOpBuilder &builder, Value mask, Value position);

/// Guards that allow what both `lhs` and `rhs` do.
Guards intersect(ImplicitLocOpBuilder &builder, Guards lhs, const Guards &rhs);

/// If the `offsets` of a gather or scatter at `indices` are consecutive, builds
/// the first.
Value matchConsecutive(ImplicitLocOpBuilder &builder, Value offsets,
                       ValueRange indices);

} // namespace mlir::gmem

#endif // GMEM_CONVERSION_VECTORTOGMEM_MASKS_H
