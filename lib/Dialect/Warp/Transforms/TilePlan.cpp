//===- TilePlan.cpp - The cost model of tiles -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Memory moves in 32-byte sectors. If each lane moves its own items, the warp
// makes one *pass* over the tile's sectors for each instruction that a lane
// needs:
//
//   16 aligned bytes a lane   0000000000000000 1111111111111111     1 pass
//   7 bytes a lane, pass 1    0......1......2......3......4...
//                   pass 2    .0......1......2......3......4..      7 in all
//
// A load's later passes hit in L1 and cost little. Each pass of a store travels
// to L2. Where there would be too many, the lanes move aligned chunks instead,
// and deal the bytes out by shuffles or through shared memory. docs/tiles.md
// gives the rules in full.
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/AtomicPlan.h"
#include "gmem/Dialect/Warp/Transforms/ThreadGroup.h"
#include "gmem/Support/Assert.h"
#include "gmem/Target/Tuning.h"

using namespace mlir;
using namespace mlir::warp;

/// Picks the strategy of a blocked tile that leaves the choice open.
static void pickStrategy(TilePlan &tile, gmem::AccessOpInterface op,
                         unsigned scratchPerThread, bool isOneOfMany) {
  const gmem::Tuning tuning = gmem::Tuning::get();
  bool isLoad = op.isRead(), mayTest = !op.getAlignment();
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
  // needs none, but costs more than they do for few words.
  unsigned mostShuffled = isLoad ? tuning.tileLoadBytes : tuning.tileStoreBytes;
  // A load of odd lanes would shuffle from several lanes. Three single bytes
  // need less set-up than a store's shuffles.
  if (!llvm::isPowerOf2_32(bytes) && (isLoad || (bytes < 4 && !isOneOfMany)))
    mostShuffled = 0;
  tile.strategy = Strategy::Transpose;
  if (bytes <= mostShuffled ||
      tile.getScratchBytes() > scratchPerThread * tile.width)
    tile.strategy = Strategy::Shuffle;

  // Shuffles cannot better the passes that several whole chunks make. A load's
  // passes are cheap, so there any piece of several elements will do.
  bool isInChunks = isLoad ? best < tile.items : best == bytes / kChunkBytes;
  bool isAsGood = best == 1 || (tile.strategy == Strategy::Shuffle &&
                                bytes % kChunkBytes == 0 && isInChunks);
  // A misaligned vector load shifts each word that narrow elements are part of.
  // The ragged lane of a long one takes a second trip to memory, which matters
  // less than a set-up that few tiles share.
  bool isWide = tile.elementBytes >= (bytes >= kChunkBytes ? 2 : 4);
  bool isRaggedLong = isOneOfMany && op.getValid() && bytes >= kChunkBytes &&
                      tile.strategy == Strategy::Transpose;
  bool loadsCheaply = tile.width < kWarpSize || (isWide && !isRaggedLong);
  // To share a tile takes a set-up, which a few narrow loads do not repay.
  bool isShort =
      bytes <= 2 ||
      (tile.elementBytes < 4 && bytes <= tuning.tileOwnLoadBytes &&
       tile.items <= 4 && (!isOneOfMany || (op.getValid() && isAsGood)));
  // A second pass of a few bytes costs less than the shuffles that spare it.
  bool storesCheaply = tile.items == 2 && bytes <= 8;
  if (sure == 1 || (isLoad && isShort) ||
      (isAsGood && (sure == best || (isLoad ? loadsCheaply : storesCheaply))))
    tile.strategy = Strategy::Vectorized;
  else
    tile.prefersVectors = isAsGood && !isLoad;
}

/// In shared memory, only aligned chunks are quicker than single elements.
static Strategy pickSharedStrategy(const TilePlan &tile) {
  return tile.getLaneBytes() % tile.getChunkBytes() == 0 &&
                 tile.address.getAlignment() < tile.getChunkBytes() &&
                 tile.items > 1
             ? Strategy::Shuffle
             : Strategy::Vectorized;
}

/// Each pass of an atomic is work for L2. Narrow elements and floats can be
/// updated in chunks, and any others are best updated a stripe at a time.
static Strategy pickAtomicStrategy(const TilePlan &tile,
                                   gmem::AccessOpInterface op) {
  if (tile.items == 1 || tile.width == 1)
    return Strategy::Vectorized;
  if (!isUpdatedInChunks(op))
    return tile.layout == Layout::Blocked ? Strategy::Shuffle
                                          : Strategy::Direct;
  unsigned bytes = tile.getLaneBytes();
  bool isOneChunk = llvm::isPowerOf2_32(bytes) && bytes <= kChunkBytes &&
                    tile.address.getAlignment() >= bytes;
  return isOneChunk && tile.layout == Layout::Blocked ? Strategy::Vectorized
                                                      : Strategy::Shuffle;
}

bool warp::isUpdatedInChunks(gmem::AccessOpInterface op) {
  auto atomic = cast<AtomicOp>(*op);
  if (!atomic->use_empty())
    return false;
  gmem::Update update{atomic.getKind(), op.getBase().getType().getElementType(),
                      gmem::isShared(op)};
  FailureOr<gmem::Chip> chip = gmem::Chip::of(op);
  return succeeded(chip) && update.getWidest(*chip) > op.getElementBytes();
}

bool warp::isSharedByBlock(TileOpInterface op) {
  return getGroup(op) &&
         (isa<ExchangeOp>(*op) || !op.getTileLayout().isBlocked());
}

unsigned warp::countSharingThreads(TileOpInterface op) {
  unsigned threads = op.getTileLayout().getThreads();
  return isSharedByBlock(op) ? threads : getWidestWhole(threads);
}

/// All of a plan but its strategy.
static TilePlan describe(gmem::AccessOpInterface op) {
  TileLayoutAttr layout = cast<TileOpInterface>(*op).getTileLayout();
  TilePlan tile{layout.isBlocked() ? Layout::Blocked : Layout::Striped,
                Strategy::Direct,
                countSharingThreads(cast<TileOpInterface>(*op)),
                layout.getItems(),
                op.getElementBytes(),
                gmem::getKnownAddress(op)};
  if (tile.width < layout.getThreads())
    tile.address = tile.address.afterStrides(tile.width * tile.getLaneBytes());
  if (layout.getRotated()) {
    tile.layout = Layout::Rotated;
    tile.run = layout.getRun();
  }
  return tile;
}

template <typename Op>
static TilePlan plan(Op op, unsigned scratchPerThread, bool isOneOfMany) {
  TilePlan tile = describe(op);
  TileLayoutAttr layout = op.getTileLayout();
  std::optional<Strategy> forced = op.getStrategy();
  if (forced && op.allowsStrategy(*forced))
    tile.strategy = *forced;
  else if (layout.getRotated() && op.allowsStrategy(Strategy::Shuffle))
    tile.strategy = Strategy::Shuffle;
  else if (std::is_same_v<Op, AtomicOp> && op.allowsStrategy(Strategy::Shuffle))
    tile.strategy = pickAtomicStrategy(tile, op);
  else if (!layout.isBlocked())
    tile.strategy = Strategy::Direct;
  else if (!op.allowsStrategy(Strategy::Shuffle) || tile.width == 1)
    tile.strategy = Strategy::Vectorized;
  else if (gmem::isShared(op))
    tile.strategy = pickSharedStrategy(tile);
  else
    pickStrategy(tile, op, scratchPerThread, isOneOfMany);
  // The ends weigh only on a short tile, and a lone one cannot repay the
  // set-up.
  tile.hasSectorEdges = std::is_same_v<Op, StoreOp> && isOneOfMany &&
                        layout.isBlocked() && !gmem::isShared(op) &&
                        tile.width == kWarpSize &&
                        tile.getLaneBytes() < kChunkBytes &&
                        (tile.strategy == Strategy::Shuffle ||
                         tile.strategy == Strategy::Transpose);
  return tile;
}

TilePlan TilePlan::get(gmem::AccessOpInterface op, unsigned scratchPerThread,
                       bool isOneOfMany) {
  if (auto atomic = dyn_cast<AtomicOp>(*op))
    return plan(atomic, scratchPerThread, isOneOfMany);
  auto load = dyn_cast<LoadOp>(*op);
  return load ? plan(load, scratchPerThread, isOneOfMany)
              : plan(cast<StoreOp>(*op), scratchPerThread, isOneOfMany);
}

TilePlan TilePlan::getRecorded(gmem::AccessOpInterface op) {
  PlanAttr recorded = cast<TileOpInterface>(*op).getPlan();
  GMEM_ASSERT(recorded, "the tile has no plan yet");
  TilePlan tile = describe(op);
  tile.strategy = recorded.getStrategy();
  tile.prefersVectors = recorded.getVectorizedIfAligned();
  tile.hasSectorEdges = recorded.getSectorEdges();
  return tile;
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
  unsigned bytes = width * getLaneBytes();
  return isAligned ? llvm::alignTo(bytes, kChunkBytes)
                   : bytes + 2 * kChunkBytes;
}

bool TilePlan::assignsSameThreads(const TilePlan &other) const {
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
