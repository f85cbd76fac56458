//===- TilePlan.h - The choice of a tile's strategy -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_TILEPLAN_H
#define GMEM_DIALECT_WARP_TRANSFORMS_TILEPLAN_H

#include "gmem/Analysis/Congruence.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"

namespace mlir::warp {

/// The widest piece that the cooperative strategies move.
constexpr unsigned kChunkBytes = 16;

/// What is known of a tile load or store when it is compiled.
struct TilePlan {
  Layout layout;
  Strategy strategy;
  unsigned width;
  unsigned items;
  unsigned elementBytes;
  gmem::Congruence address;
  /// The consecutive items of a lane in the rotated layout.
  unsigned run = 1;
  /// Whether a store is vectorized after all if its address turns out to allow.
  bool prefersVectors = false;

  /// Describes a `warp.load` or `warp.store`, and picks a strategy that takes
  /// at most `scratchPerThread` bytes of shared memory, unless one is forced.
  static TilePlan get(gmem::AccessOpInterface op, unsigned scratchPerThread);

  unsigned getLaneBytes() const { return items * elementBytes; }

  /// The piece that each lane moves with the `shuffle` strategy.
  unsigned getChunkBytes() const;

  /// The shared memory that each logical warp needs.
  unsigned getScratchBytes() const;

  /// Whether each element is moved by the same lane in both tiles, were they at
  /// the same address.
  bool hasSameMovers(const TilePlan &other) const;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_TILEPLAN_H
