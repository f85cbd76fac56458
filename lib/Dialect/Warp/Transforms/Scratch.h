//===- Scratch.h - Tiles in shared memory -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_SCRATCH_H
#define GMEM_DIALECT_WARP_TRANSFORMS_SCRATCH_H

#include "Packing.h"
#include "gmem/Dialect/Warp/Transforms/ThreadGroup.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::warp {

/// The shared memory that `-warp-allocate` has given to a tile op, if any.
class Scratch {
public:
  Scratch(TileOpInterface op, SymbolTableCollection &symbols);

  /// The part that `group` owns, as an aligned memref of `elementType`.
  Value getView(const ThreadGroup &group, Type elementType) const;

private:
  ScratchAttr place;
  memref::GlobalOp global;
  unsigned bytes;
};

/// Reads or writes a thread's items of the tile that starts at element `start`
/// of `view`. `alignment` is that of each thread's first item, if they are
/// consecutive.
Value readItems(const ThreadGroup &group, Value view, Int start,
                TileLayoutAttr layout, Type type, uint64_t alignment);
void writeItems(const ThreadGroup &group, Value view, Int start,
                TileLayoutAttr layout, Value value, uint64_t alignment);

/// Reads or writes a scalar, or consecutive elements, of `view`.
Value readShared(ImplicitLocOpBuilder &builder, Value view, ValueRange at,
                 Type type, uint64_t alignment);
void writeShared(ImplicitLocOpBuilder &builder, Value view, ValueRange at,
                 Value value, uint64_t alignment);

/// The same for a view of one dimension.
Value readShared(Value view, Int position, Type type, uint64_t alignment);
void writeShared(Value view, Int position, Value value, uint64_t alignment);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_SCRATCH_H
