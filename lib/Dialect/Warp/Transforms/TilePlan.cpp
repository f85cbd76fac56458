//===- TilePlan.cpp - The choice of a tile's strategy ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"

#include "gmem/Analysis/AlignmentAnalysis.h"

using namespace mlir;
using namespace mlir::warp;

/// The cost model of docs/tiles.md. It counts the passes that the lanes' own
/// accesses would make over the tile's sectors. A further pass of a load hits
/// in L1 and is cheap; each one of a store goes to L2.
static void pickStrategy(TilePlan &tile, bool isLoad, bool mayTest,
                         unsigned scratchPerThread) {
  unsigned bytes = tile.getLaneBytes();
  gmem::Congruence lanes = tile.address.afterStrides(bytes);
  auto countPasses = [&](uint64_t alignment) {
    return bytes /
           llvm::MinAlign(llvm::MinAlign(alignment, bytes), kChunkBytes);
  };
  unsigned sure = countPasses(lanes.getAlignment());
  unsigned best =
      mayTest && lanes.residue == 0 ? countPasses(kChunkBytes) : sure;

  // Shuffles need rows of selects that grow with a lane's words. A transpose
  // needs none, but costs more than they do for two words or fewer.
  tile.strategy = Strategy::Transpose;
  if (bytes <= kChunkBytes / 2 ||
      tile.getScratchBytes() > scratchPerThread * tile.width)
    tile.strategy = Strategy::Shuffle;

  // Shuffles cannot better the passes that several whole chunks make.
  bool isAsGood = best == 1 || (tile.strategy == Strategy::Shuffle &&
                                bytes % kChunkBytes == 0 &&
                                best < bytes / tile.elementBytes);
  // A misaligned vector load shifts each word that narrow elements are part of.
  bool loadsCheaply = tile.width < kWarpSize || tile.elementBytes >= 4 ||
                      (tile.elementBytes == 2 && bytes >= kChunkBytes);
  if (sure == 1 || (isAsGood && (sure == best || (isLoad && loadsCheaply))))
    tile.strategy = Strategy::Vectorized;
  else
    tile.prefersVectors = isAsGood && !isLoad;
}

template <typename Op>
static TilePlan plan(Op op, unsigned scratchPerThread) {
  gmem::AccessOpInterface access = op;
  TilePlan tile{
      op.getLayout(),           op.getStrategy().value_or(Strategy::Direct),
      access.getNumLanes(),     static_cast<unsigned>(access.getLength()),
      access.getElementBytes(), gmem::getKnownAddress(access)};
  if (tile.layout == Layout::Rotated) {
    tile.strategy = op.getOrder() ? Strategy::Direct : Strategy::Shuffle;
    tile.run = *op.getRun();
    return tile;
  }
  if (tile.items == 1 || tile.width == 1)
    tile.layout = Layout::Blocked;
  // An ordering holds for the thread that makes the access, and for no other.
  bool isForced = op.getStrategy() &&
                  (!op.getOrder() || op.getStrategy() == Strategy::Direct);
  // A mask is about the lane's own items, and striped ones are not adjacent.
  if (tile.layout == Layout::Striped && (op.getMask() || !isForced))
    tile.strategy = Strategy::Direct;
  else if (!isForced && (op.getMask() || op.getOrder() || tile.width == 1))
    tile.strategy = Strategy::Vectorized;
  else if (!isForced)
    pickStrategy(tile, std::is_same_v<Op, LoadOp>, !op.getAlignment(),
                 scratchPerThread);
  return tile;
}

TilePlan TilePlan::get(gmem::AccessOpInterface op, unsigned scratchPerThread) {
  auto load = dyn_cast<LoadOp>(*op);
  return load ? plan(load, scratchPerThread)
              : plan(cast<StoreOp>(*op), scratchPerThread);
}

unsigned TilePlan::getChunkBytes() const {
  return layout == Layout::Rotated
             ? run * elementBytes
             : std::min(llvm::bit_ceil(getLaneBytes()), kChunkBytes);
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
    return (tile.strategy == Strategy::Direct &&
            tile.layout != Layout::Rotated) ||
           (tile.strategy == Strategy::Vectorized &&
            tile.layout == Layout::Blocked);
  };
  return movesOwnItems(*this) && movesOwnItems(other) &&
         std::tie(layout, width, items, elementBytes) ==
             std::tie(other.layout, other.width, other.items,
                      other.elementBytes);
}
