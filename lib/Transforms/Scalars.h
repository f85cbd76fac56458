//===- Scalars.h - Guarded scalar accesses ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_SCALARS_H
#define GMEM_LIB_TRANSFORMS_SCALARS_H

#include "gmem/Support/Int.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gmem {

/// One element of a memref, which is accessed only if `isOn`.
struct GuardedElement {
  Value base;
  SmallVector<Value> indices;
  Int isOn;
  /// Whether the last index may lead into another row.
  bool crossesRows = false;

  Value load(Value otherwise) const;
  void store(Value value) const;
};

/// The number of elements from a transfer's index in `dim` to that dimension's
/// end.
Int buildRoom(ImplicitLocOpBuilder &builder, VectorTransferOpInterface op,
              unsigned dim);

/// What a read gives where it is switched off. Poison becomes zero, so that it
/// is the same on the emulator and on a GPU.
Value getFill(ImplicitLocOpBuilder &builder, Value given);

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_SCALARS_H
