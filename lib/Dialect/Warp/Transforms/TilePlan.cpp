//===- TilePlan.cpp - The choice of a tile's strategy ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"

#include "gmem/Analysis/AlignmentAnalysis.h"

using namespace mlir;
using namespace mlir::warp;

/// The rule that docs/tiles.md explains.
static Strategy pickStrategy(const TilePlan &tile, bool ownItemsOnly) {
  if (tile.layout == Layout::Striped || tile.items == 1)
    return Strategy::Direct;
  bool splitsWords = tile.getLaneBytes() % 4 != 0;
  return splitsWords && !ownItemsOnly && tile.width > 1 ? Strategy::Shuffle
                                                        : Strategy::Vectorized;
}

template <typename Op>
static TilePlan plan(Op op) {
  gmem::AccessOpInterface access = op;
  TilePlan tile{
      op.getLayout(),           Strategy::Direct,
      access.getNumLanes(),     static_cast<unsigned>(access.getLength()),
      access.getElementBytes(), gmem::getKnownAddress(access)};
  if (tile.items == 1 || tile.width == 1)
    tile.layout = Layout::Blocked;
  tile.strategy = op.getStrategy().value_or(
      pickStrategy(tile, op.getMask() || op.getOrder()));
  // A mask is about the lane's own items, and striped ones are not adjacent.
  if (op.getMask() && tile.layout == Layout::Striped)
    tile.strategy = Strategy::Direct;
  return tile;
}

TilePlan TilePlan::get(gmem::AccessOpInterface op) {
  auto load = dyn_cast<LoadOp>(*op);
  return load ? plan(load) : plan(cast<StoreOp>(*op));
}

unsigned TilePlan::getScratchBytes() const {
  if (strategy != Strategy::Transpose)
    return 0;
  // A misaligned copy is longer by a chunk, and shifted reads go on a little.
  bool isAligned =
      address.getAlignment() >= kChunkBytes && getLaneBytes() % 4 == 0;
  return width * getLaneBytes() + (isAligned ? 0 : 2 * kChunkBytes);
}

bool TilePlan::hasSameMovers(const TilePlan &other) const {
  auto movesOwnItems = [](const TilePlan &tile) {
    return tile.strategy == Strategy::Direct ||
           (tile.strategy == Strategy::Vectorized &&
            tile.layout == Layout::Blocked);
  };
  return movesOwnItems(*this) && movesOwnItems(other) &&
         std::tie(layout, width, items, elementBytes) ==
             std::tie(other.layout, other.width, other.items,
                      other.elementBytes);
}
