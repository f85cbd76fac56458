//===- Addresses.h - Mends to upstream's addresses --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_CONVERSION_KERNELSTOLLVM_ADDRESSES_H
#define GMEM_LIB_CONVERSION_KERNELSTOLLVM_ADDRESSES_H

#include "mlir/IR/Operation.h"

namespace mlir::gmem {

/// Before conversion: the locations of the loads and stores whose address may
/// have a negative term, as with a negative stride.
DenseSet<Location> findNegativeTerms(Operation *root);

/// Workaround (MLIR 22.1): the conversion marks address arithmetic `nuw`, which
/// is false if a term is negative. This removes the flag from the ops at
/// `locations`.
void allowNegativeTerms(Operation *root, const DenseSet<Location> &locations);

/// Workaround (MLIR 22.1): the conversion of `gpu.printf` puts the `alloca` for
/// its arguments where the op stands, so a loop would overflow the stack. This
/// moves each `alloca` of constant size whose address does not escape to the
/// start of its function.
void hoistAllocas(Operation *root);

} // namespace mlir::gmem

#endif // GMEM_LIB_CONVERSION_KERNELSTOLLVM_ADDRESSES_H
