//===- Scratch.h - Shared memory for tiles --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_SCRATCH_H
#define GMEM_DIALECT_WARP_TRANSFORMS_SCRATCH_H

#include "Lanes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::warp {

/// The shared memory of one function's tiles and exchanges. Each thread owns an
/// equal share and a logical warp uses those of its lanes. An op acquires them
/// before its first write, and syncs after its last read.
class Scratch {
public:
  /// The bytes a thread that a tile may take unasked. None if the block's size
  /// is unknown, or if the kernel's own use of shared memory might then not
  /// fit.
  static unsigned getAllowance(Operation *function);

  /// Notes that `op` needs `bytes` for each logical warp of `width` lanes.
  void reserve(Operation *op, unsigned width, unsigned bytes);

  /// Declares what was reserved, or reports that it cannot fit.
  LogicalResult allocate(Operation *function);

  /// A 16-byte aligned memref of `size` elements for the logical warp, once
  /// all of its lanes are done with earlier ops.
  Value acquire(const Lanes &lanes, Type elementType, int64_t size) const;

private:
  unsigned bytesPerThread = 0;
  unsigned minWidth = kWarpSize;
  unsigned maxWidth = 1;
  Operation *largest = nullptr;
  memref::GlobalOp buffer;
};

/// The position in the tile of a lane's item.
Int getPosition(const Lanes &lanes, Layout layout, unsigned items,
                unsigned item);

Int getRotatedPosition(const Lanes &lanes, unsigned items, unsigned run,
                       Int shift, unsigned item);

/// Reads or writes a lane's items of the tile that starts at element `start` of
/// `view`. `alignment` is that of each lane's first item in a blocked tile.
Value readItems(const Lanes &lanes, Value view, Int start, Layout layout,
                Type type, uint64_t alignment);
void writeItems(const Lanes &lanes, Value view, Int start, Layout layout,
                Value value, uint64_t alignment);

/// Reads or writes a scalar, or consecutive elements, of `view`.
Value readShared(Value view, Int position, Type type, uint64_t alignment);
void writeShared(Value view, Int position, Value value, uint64_t alignment);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_SCRATCH_H
