//===- Atomics.h - Raising upstream's atomics -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_CONVERSION_VECTORTOGMEM_ATOMICS_H
#define GMEM_LIB_CONVERSION_VECTORTOGMEM_ATOMICS_H

#include "mlir/IR/Operation.h"

namespace mlir::gmem {

/// Raises each `memref.atomic_rmw` on global or shared memory in `function`.
void raiseAtomics(Operation *function);

} // namespace mlir::gmem

#endif // GMEM_LIB_CONVERSION_VECTORTOGMEM_ATOMICS_H
