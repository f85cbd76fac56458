//===- Tile.h - A tile on its way to gmem accesses ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_TILE_H
#define GMEM_DIALECT_WARP_TRANSFORMS_TILE_H

#include "Scratch.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"

namespace mlir::warp {

/// One lane's access to consecutive elements of a tile. Those past the tile's
/// `valid` are left out by themselves.
struct Part {
  /// The position of the first element in the tile.
  Int position;
  gmem::Congruence address;
  /// Whether the address may be tested at run time for a wider path.
  bool mayTest = false;
  Int condition = {};
  Value mask = {};
  /// Whether `condition` alone decides, as it allows for the tile's guards.
  bool isChecked = false;
};

/// Builds the part of a load that waits for memory, and returns its result.
using Completion = std::function<Value()>;

/// A `warp.load` or `warp.store` that is being expanded. Numbers are i32.
class Tile : public TilePlan {
public:
  Tile(ImplicitLocOpBuilder &builder, gmem::AccessOpInterface op);

  /// Builds the accesses of a load. Its completion can wait until later loads
  /// are under way too.
  Completion load(const Scratch &scratch) const;
  void store(const Scratch &scratch) const;

  /// Emits a `gmem` access with the tile's hints.
  Value loadPart(const Part &part, Type type, Value fill = {}) const;
  void storePart(const Part &part, Value value) const;

  /// The tile's address modulo `modulus` bytes.
  Int getLowBits(unsigned modulus) const;

  /// The type of `bytes` bytes of the tile's elements.
  VectorType getVectorType(unsigned bytes) const;

  /// Replaces the items that the guards leave out, which may be zeros already,
  /// by the fill.
  Value applyFill(Value value, bool isZeroed) const;

  /// The lane's items in the blocked layout, as one access.
  Part getOwnPart() const;

  ImplicitLocOpBuilder &builder;
  mutable gmem::AccessOpInterface op;
  Lanes lanes;
  /// The number of elements that `if` and `valid` allow.
  Int count;

private:
  Part getStripedPart(unsigned item) const;
  SmallVector<Value> getIndices(const Part &part) const;
  gmem::Guards getGuards(const Part &part, Type type) const;
  void describe(gmem::AccessOpInterface access, const Part &part) const;

  Value base;
  SmallVector<Value> indices;
};

/// The `shuffle` strategy, in the blocked layout. Items past `valid` are zero.
Completion loadByShuffles(const Tile &tile);
void storeByShuffles(const Tile &tile, Value value);

/// The `transpose` strategy. Items past `valid` are unspecified.
Completion loadTransposed(const Tile &tile, const Scratch &scratch);
void storeTransposed(const Tile &tile, const Scratch &scratch, Value value);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_TILE_H
