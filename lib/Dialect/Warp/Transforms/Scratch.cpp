//===- Scratch.cpp - Tiles in shared memory -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scratch.h"

#include "Steps.h"
#include "gmem/Support/Assert.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::warp;

Scratch::Scratch(TileOpInterface op, SymbolTableCollection &symbols)
    : place(op.getScratch()), bytes(getScratchBytes(op)) {
  if (bytes)
    global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
        op, place.getBuffer());
}

Value Scratch::getView(const ThreadGroup &group, Type elementType) const {
  GMEM_ASSERT(global, "the tile's plan takes no shared memory");
  MemRefType type = memref::GlobalOp(global).getType();
  Value all =
      memref::GetGlobalOp::create(group.builder, type, place.getBuffer());
  Int start =
      group.getFirstThread() * place.getBytesPerThread() + place.getOffset();
  return memref::ViewOp::create(
      group.builder,
      type.clone(bytes / gmem::getElementBytes(elementType), elementType), all,
      start.toIndex().get(), ValueRange());
}

Value warp::readShared(ImplicitLocOpBuilder &builder, Value view, ValueRange at,
                       Type type, uint64_t alignment) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return memref::LoadOp::create(builder, view, at);
  return vector::LoadOp::create(builder, vector, view, at,
                                /*nontemporal=*/false, llvm::Align(alignment));
}

void warp::writeShared(ImplicitLocOpBuilder &builder, Value view, ValueRange at,
                       Value value, uint64_t alignment) {
  if (!isa<VectorType>(value.getType()))
    memref::StoreOp::create(builder, value, view, at);
  else
    vector::StoreOp::create(builder, value, view, at, /*nontemporal=*/false,
                            llvm::Align(alignment));
}

Value warp::readShared(Value view, Int position, Type type,
                       uint64_t alignment) {
  return readShared(position.getBuilder(), view, position.toIndex().get(), type,
                    alignment);
}

void warp::writeShared(Value view, Int position, Value value,
                       uint64_t alignment) {
  writeShared(position.getBuilder(), view, position.toIndex().get(), value,
              alignment);
}

Value warp::readItems(const ThreadGroup &group, Value view, Int start,
                      TileLayoutAttr layout, Type type, uint64_t alignment) {
  auto read = [&](unsigned item, Type part) {
    return readShared(view, start + layout.getPosition(group.rank, item), part,
                      alignment);
  };
  if (layout.isBlocked())
    return read(0, type);
  SmallVector<Int> items;
  for (unsigned i = 0; i < layout.getItems(); ++i)
    items.emplace_back(group.builder, read(i, getElementTypeOrSelf(type)));
  return gmem::fromElements(group.builder, type, items);
}

void warp::writeItems(const ThreadGroup &group, Value view, Int start,
                      TileLayoutAttr layout, Value value, uint64_t alignment) {
  auto write = [&](unsigned item, Value part) {
    writeShared(view, start + layout.getPosition(group.rank, item), part,
                alignment);
  };
  if (layout.isBlocked())
    return write(0, value);
  for (auto [i, item] :
       llvm::enumerate(gmem::getElements(group.builder, value)))
    write(i, item);
}
