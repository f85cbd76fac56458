//===- TilePlan.h - The choice of a tile's strategy -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_TILEPLAN_H
#define GMEM_DIALECT_WARP_TRANSFORMS_TILEPLAN_H

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Support/Congruence.h"

namespace mlir::warp {

/// A *chunk* is an aligned piece of a tile that one instruction moves. This is
/// the widest that the `shuffle` and `transpose` strategies use.
constexpr unsigned kChunkBytes = 16;

/// The threads that share the work of moving a tile. The blocked tile of a
/// block is those of its warps end to end, and each warp moves its own.
unsigned countSharingThreads(TileOpInterface op);

/// Whether those are a whole block, and not a logical warp.
bool isSharedByBlock(TileOpInterface op);

/// What is known of a tile load or store when it is compiled.
struct TilePlan {
  Layout layout;
  Strategy strategy;
  /// See `countSharingThreads`. `address` is that of their part of the tile.
  unsigned width;
  unsigned items;
  unsigned elementBytes;
  gmem::Congruence address;
  /// The consecutive items of a lane in the rotated layout.
  unsigned run = 1;
  /// Whether a store is vectorized after all if its address turns out to allow.
  bool prefersVectors = false;
  /// Whether a store's edges reach to the boundaries of sectors.
  bool hasSectorEdges = false;

  /// Describes a tile's load, store or atomic, and picks a strategy that takes
  /// at most `scratchPerThread` bytes of shared memory, unless one is forced.
  /// A tile that `isOneOfMany` alike shares its set-up with the others.
  static TilePlan get(gmem::AccessOpInterface op, unsigned scratchPerThread,
                      bool isOneOfMany = false);

  /// The plan that `-warp-plan` has recorded on `op`.
  static TilePlan getRecorded(gmem::AccessOpInterface op);

  unsigned getLaneBytes() const { return items * elementBytes; }

  /// The piece that each lane moves with the `shuffle` strategy.
  unsigned getChunkBytes() const;

  /// The shared memory that each logical warp needs.
  unsigned getScratchBytes() const;

  /// Whether each element is moved by the same lane in both tiles, were they at
  /// the same address.
  bool assignsSameThreads(const TilePlan &other) const;

  /// Another name for `assignsSameThreads`.
  bool hasSameMovers(const TilePlan &other) const {
    return assignsSameThreads(other);
  }
};

/// Whether the `shuffle` strategy updates the tile of a `warp.atomic` in
/// aligned chunks, as it stores one. If not, it updates a stripe at a time.
bool isUpdatedInChunks(gmem::AccessOpInterface op);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_TILEPLAN_H
