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

/// One thread's access to consecutive elements of a tile. Those past the tile's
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

  static Part checked(Int position, uint64_t alignment, Int condition) {
    return {position, {0, alignment}, false, condition, {}, true};
  }
};

/// A tile's valid part, cut into whole aligned chunks and the *edges* round
/// them.
struct Cut {
  /// The positions at which the first chunk starts and the last one ends.
  Int head, tail;
  /// The elements of the edges that this thread moves, one a round. Their
  /// positions go on to the end of the tail's chunk.
  SmallVector<Part> edges;
  /// Each edge has fewer elements than this: a chunk's, or a sector's.
  int64_t granule;
};

/// A load whose accesses are built. Calling it builds the rest, which waits for
/// memory, and gives the tile.
using PendingLoad = std::function<Value()>;

/// A planned load, store or atomic that is being expanded. Numbers are i32.
class Tile {
public:
  /// `group` shares the work, and `lanes` are those of it that can shuffle with
  /// this thread. If the op has more threads, this is the group's part of it.
  Tile(gmem::AccessOpInterface op, const ThreadGroup &group,
       const LogicalWarp &lanes);

  PendingLoad load(const Scratch &scratch) const;
  /// If it `isMisaligned`, no branch skips what only such a tile needs.
  void store(const Scratch &scratch, bool isMisaligned = false) const;
  /// Gives what the items held, or null if that is not used.
  Value update() const;

  /// Emits a `gmem` access with the tile's hints.
  Value loadPart(const Part &part, Type type, Value fill = {}) const;
  /// For an atomic this is an update, which gives what the elements held.
  Value storePart(const Part &part, Value value) const;

  /// The tile's address modulo `modulus` bytes.
  Int getLowBits(unsigned modulus) const;

  /// Cuts the tile into chunks of `bytes`.
  Cut cut(unsigned bytes) const;

  /// Builds `work`, and skips it at run time unless some lane has `needed` it.
  /// Logical warps would diverge, so they do it all the same.
  Words onlyIfNeeded(Int needed, const Words &unchanged,
                     function_ref<Words()> work) const;

  /// The type of `bytes` bytes of the tile's elements.
  VectorType getVectorType(unsigned bytes) const;

  /// Replaces the items that the guards leave out by the fill.
  Value applyFill(Value value) const;

  /// The elements that the rotated layout skips, and whether that is known to
  /// bring this tile's runs to aligned addresses.
  Int getShift() const;
  bool isShiftedToBoundary() const;

  /// The thread's items in the blocked layout, as one access.
  Part getOwnPart() const;

  ImplicitLocOpBuilder &builder;
  mutable gmem::AccessOpInterface op;
  const ThreadGroup &group;
  const LogicalWarp &lanes;
  const TilePlan plan;
  const TileLayoutAttr layout;
  /// The number of elements that `if` and `valid` allow.
  Int count;

private:
  Int getLowBits(ValueRange at, unsigned modulus) const;
  void widenEdges(Cut &cut) const;
  void updateRunsInStripes(Value value) const;
  Part getItemPart(unsigned item) const;
  /// Where in the tile one of the thread's items lies.
  Int getItemPosition(unsigned item) const;
  SmallVector<Value> getIndices(const Part &part) const;
  gmem::Guards getGuards(const Part &part, Type type) const;
  void describe(gmem::AccessOpInterface access, const Part &part) const;

  /// Builds a part of a tile in shared memory, with `access` for some
  /// consecutive `items` from a position. It gives the part's value.
  using SharedAccess =
      function_ref<Value(ValueRange at, Value items, uint64_t alignment)>;
  Value moveShared(const Part &part, Value items, SharedAccess access) const;

  Value base;
  SmallVector<Value> indices;
};

/// The rotated layout, and the `shuffle` strategy in the blocked one. Items
/// past `valid` are the scalar `filler`, or zero.
PendingLoad loadShuffled(const Tile &tile, Value filler);
void storeShuffled(const Tile &tile, Value value);

/// The `shuffle` strategy for a plain store in the blocked layout.
void storeWithNeighbours(const Tile &tile, Value value, bool isMisaligned);

/// Stores tiles that prefer vectors, under one test of their addresses.
void storeTested(ArrayRef<Tile> tiles, const Scratch &scratch);

/// Prefetches the sector in which a planned store ends, where that pays.
void prefetchLastSector(StoreOp op);

/// The `transpose` strategy, with the same `filler`.
PendingLoad loadTransposed(const Tile &tile, const Scratch &scratch,
                           Value filler);
void storeTransposed(const Tile &tile, const Scratch &scratch, Value value);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_TILE_H
