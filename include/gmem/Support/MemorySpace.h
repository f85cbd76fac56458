//===- MemorySpace.h - A memref's address space -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_MEMORYSPACE_H
#define GMEM_SUPPORT_MEMORYSPACE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::gmem {

using Space = NVVM::NVVMMemorySpace;

/// The space of the pointers that a memref type converts to.
inline Space getSpace(Type type) {
  Attribute space = cast<BaseMemRefType>(type).getMemorySpace();
  if (auto nvvm = dyn_cast_if_present<NVVM::NVVMMemorySpaceAttr>(space))
    return nvvm.getValue();
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return NVVM::symbolizeNVVMMemorySpace(number.getValue().getLimitedValue())
        .value_or(Space::Generic);
  auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space);
  // Upstream converts private memrefs to generic pointers.
  if (!named || named.getValue() == gpu::AddressSpace::Private)
    return Space::Generic;
  return named.getValue() == gpu::AddressSpace::Global ? Space::Global
                                                       : Space::Shared;
}

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_MEMORYSPACE_H
