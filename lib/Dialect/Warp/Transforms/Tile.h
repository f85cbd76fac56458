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
  /// Adds to `position` if it `isChecked`, and ends up in `[address+offset]`.
  unsigned distance = 0;
};

/// Builds the part of a load that waits for memory, and returns its result.
using Completion = std::function<Value()>;

/// A `warp.load` or `warp.store` that is being expanded. Numbers are i32.
class Tile : public TilePlan {
public:
  Tile(ImplicitLocOpBuilder &builder, gmem::AccessOpInterface op,
       const TilePlan &plan);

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

  /// Replaces the items that the guards leave out by the fill.
  Value applyFill(Value value) const;

  /// The elements that the rotated layout skips, and whether that is known to
  /// bring this tile's runs to aligned addresses.
  Int getShift() const;
  bool isShiftedToBoundary() const;

  /// The lane's items in the blocked layout, as one access.
  Part getOwnPart() const;

  ImplicitLocOpBuilder &builder;
  mutable gmem::AccessOpInterface op;
  Lanes lanes;
  /// The number of elements that `if` and `valid` allow.
  Int count;

private:
  Part getItemPart(unsigned item) const;
  /// Where in the tile one of the lane's items lies.
  Int getItemPosition(unsigned item) const;
  SmallVector<Value> getIndices(const Part &part) const;
  gmem::Guards getGuards(const Part &part, Type type) const;
  void describe(gmem::AccessOpInterface access, const Part &part) const;

  Value base;
  SmallVector<Value> indices;
};

/// The rotated layout, and the `shuffle` strategy in the blocked one. Items
/// past `valid` are the scalar `filler`, or zero.
Completion loadInShares(const Tile &tile, Value filler);
void storeInShares(const Tile &tile, Value value);

/// L2 must read a sector that a store covers only in part, and is much quicker
/// about it if it is asked while the loads before the store are under way.
void prefetchLastSector(StoreOp op, const TilePlan &plan);

/// The `transpose` strategy. Items past `valid` are unspecified.
Completion loadTransposed(const Tile &tile, const Scratch &scratch);
void storeTransposed(const Tile &tile, const Scratch &scratch, Value value);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_TILE_H
