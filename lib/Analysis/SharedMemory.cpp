//===- SharedMemory.cpp - A function's shared buffers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/SharedMemory.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Assert.h"
#include "gmem/Support/MemorySpace.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::gmem;

static std::optional<uint64_t> getBytes(MemRefType type,
                                        const DataLayout &layout) {
  Type element = type.getElementType();
  if (!type.hasStaticShape() ||
      !(element.isIntOrIndexOrFloat() || isa<VectorType>(element)))
    return std::nullopt;
  uint64_t bytes = layout.getTypeSize(element).getKnownMinValue();
  for (uint64_t size : type.getShape())
    bytes = llvm::SaturatingMultiply(bytes, size);
  return bytes;
}

SharedMemoryUse::SharedMemoryUse(FunctionOpInterface function) {
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(*function))
    for (Value attribution : kernel.getWorkgroupAttributions())
      buffers.push_back({nullptr, {attribution}});
  bool mayUseMore = false;
  DenseMap<StringAttr, size_t> positions;
  function.walk([&](Operation *op) {
    mayUseMore |=
        isa<gpu::DynamicSharedMemoryOp, LLVM::AddressOfOp, CallOpInterface>(op);
    auto global = dyn_cast<memref::GetGlobalOp>(op);
    if (!global || getSpace(global.getType()) != Space::Shared)
      return;
    StringAttr name = global.getNameAttr().getAttr();
    auto [position, isNew] = positions.try_emplace(name, buffers.size());
    if (isNew)
      buffers.push_back({name, {}});
    buffers[position->second].values.push_back(global);
  });
  if (mayUseMore)
    return;

  DataLayout layout = DataLayout::closest(function);
  uint64_t total = 0;
  for (const SharedBuffer &buffer : buffers) {
    std::optional<uint64_t> bytes = getBytes(buffer.getType(), layout);
    if (!bytes)
      return;
    total = llvm::SaturatingAdd(total, *bytes);
  }
  totalBytes = total;
}

BarrierPhases::BarrierPhases(FunctionOpInterface function)
    : function(function) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
  if (!kernel || !kernel.isKernel())
    return;
  for (Operation &op : kernel.front()) {
    phases[&op] = count - 1;
    count += isa<gpu::BarrierOp>(op);
  }
}

unsigned BarrierPhases::getPhase(Operation *op) const {
  Operation *top = function->getRegion(0).findAncestorOpInRegion(*op);
  GMEM_ASSERT(top, "the op is in another function");
  // Other blocks run after the first, in any order.
  return phases.lookup_or(top, count - 1);
}

/// Whether `use` is the memref of an access that is over when its op is.
static bool isSynchronousAccess(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<memref::StoreOp, memref::AtomicRMWOp, vector::StoreOp,
          AccessOpInterface>(user))
    return use.getOperandNumber() == 1;
  return isa<memref::LoadOp, memref::GenericAtomicRMWOp, vector::LoadOp>(user);
}

std::optional<Lifetime>
BarrierPhases::getLifetime(const SharedBuffer &buffer) const {
  Lifetime lifetime;
  auto views = llvm::to_vector<8>(buffer.values);
  while (!views.empty())
    for (OpOperand &use : views.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      auto view = dyn_cast<ViewLikeOpInterface>(user);
      if (view && view.getViewSource() == use.get())
        views.push_back(view.getViewDest());
      else if (isSynchronousAccess(use))
        lifetime.include(getPhase(user));
      else if (!isa<memref::DimOp>(user))
        return std::nullopt;
    }
  return lifetime;
}

// First fit, from the largest buffer down.
SmallVector<uint64_t> gmem::assignOffsets(ArrayRef<Allocation> allocations) {
  auto bySize = llvm::to_vector(llvm::seq(allocations.size()));
  llvm::sort(bySize, [&](size_t a, size_t b) {
    return std::tie(allocations[b].bytes, a) <
           std::tie(allocations[a].bytes, b);
  });
  SmallVector<uint64_t> offsets(allocations.size());
  SmallVector<size_t> byOffset;
  for (size_t next : bySize) {
    const Allocation &buffer = allocations[next];
    GMEM_ASSERT(llvm::isPowerOf2_64(buffer.alignment), "a bad alignment");
    uint64_t &offset = offsets[next];
    for (size_t placed : byOffset) {
      if (offset + buffer.bytes <= offsets[placed])
        break;
      if (buffer.lifetime.overlaps(allocations[placed].lifetime))
        offset = std::max(
            offset, llvm::alignTo(offsets[placed] + allocations[placed].bytes,
                                  buffer.alignment));
    }
    byOffset.insert(
        llvm::partition_point(byOffset,
                              [&](size_t i) { return offsets[i] <= offset; }),
        next);
  }
  return offsets;
}
