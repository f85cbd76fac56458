//===- Types.cpp - Sizes and shapes of values -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/Types.h"

#include "gmem/Support/MemorySpace.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

int64_t gmem::countElements(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

unsigned gmem::getElementBits(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
}

unsigned gmem::getElementBytes(Type elementType) {
  if (elementType.isIndex())
    return 8;
  if (!elementType.isSignlessIntOrFloat())
    return 0;
  unsigned bits = elementType.getIntOrFloatBitWidth();
  return llvm::is_contained({8U, 16U, 32U, 64U}, bits) ? bits / 8 : 0;
}

bool gmem::isGlobalSpace(Attribute memorySpace) {
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(memorySpace))
    return named.getValue() == gpu::AddressSpace::Global;
  auto number = dyn_cast_if_present<IntegerAttr>(memorySpace);
  return number && number.getValue() == static_cast<uint64_t>(Space::Global);
}
