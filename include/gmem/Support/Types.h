//===- Types.h - Sizes and shapes of values ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_TYPES_H
#define GMEM_SUPPORT_TYPES_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::gmem {

/// The size of an element in memory, or 0 if accesses do not support its type.
unsigned getElementBytes(Type elementType);

/// The width of an integer, index or float, or of each element of a vector.
unsigned getElementBits(Type type);

/// The number of elements of a vector, or 1 for any other type.
int64_t countElements(Type type);

/// Whether a memref's address space is the global one, by name or number.
bool isGlobalSpace(Attribute memorySpace);

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_TYPES_H
