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

/// MLIR 22 promises LLVM that no term of an address is negative. Takes that
/// back for the arithmetic at `locations`.
void allowNegativeTerms(Operation *root, const DenseSet<Location> &locations);

/// MLIR 22 allocates the scratch memory of `gpu.printf` where
/// it stands, so a loop would overflow the stack. Moves each buffer whose
/// address is not kept to the start of its function.
void hoistScratch(Operation *root);

} // namespace mlir::gmem

#endif // GMEM_LIB_CONVERSION_KERNELSTOLLVM_ADDRESSES_H
