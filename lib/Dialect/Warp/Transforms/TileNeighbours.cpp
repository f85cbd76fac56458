//===- TileNeighbours.cpp - Storing a blocked tile by shuffles ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each lane stores the aligned chunks that start among its own items, and gets
// the rest of the last from the next lane or two:
//
//   4 lanes x 3 bytes, 1 byte past a boundary, in chunks of 4
//
//   memory           . a b c|d e f g|h i j k|l . . .
//   held by lane       0 0 0 1 1 1 2 2 2 3 3 3
//   stored by lane     0 1 2 1 1 1 1 2 2 2 2 3
//
// The elements before the first chunk and after the last go one to a lane.
//
//===----------------------------------------------------------------------===//

#include "Tile.h"

using namespace mlir;
using namespace mlir::warp;

/// If it `branches`, an aligned tile goes round the shuffles.
static void storeChunks(const Tile &tile, const Words &mine, unsigned chunk,
                        const Cut &cut, bool branches) {
  unsigned element = tile.plan.elementBytes;
  Int first = tile.lanes.rank * tile.plan.items;
  bool isEven = mine.size % chunk == 0;
  // The lane's bytes before its first chunk, and what is known to divide them.
  Int skipped = -tile.getLowBits(chunk);
  skipped = (isEven ? skipped : skipped - first * element) & (chunk - 1);
  unsigned granule = std::clamp<uint64_t>(
      tile.plan.address.afterStrides(mine.size).getAlignment(), element, chunk);

  auto shift = [&] {
    Words window = mine.cleaned();
    for (unsigned done = 0; done < chunk - granule; done += mine.size)
      window.append(tile.lanes.readLane(
          mine.slice(
              0, std::min<unsigned>(llvm::alignTo(chunk - granule - done, 4),
                                    mine.size)),
          tile.lanes.rank + (done / mine.size + 1)));
    return window.slice(skipped, llvm::alignTo(mine.size, chunk), granule,
                        chunk);
  };
  Words moved = granule == chunk ? mine
                : isEven && branches
                    ? tile.onlyIfNeeded(skipped != 0, mine, shift)
                    : shift();

  Int start = first + skipped / element;
  bool hasLongEdges = cut.granule * element > chunk;
  for (unsigned offset = 0; offset < mine.size; offset += chunk) {
    Int isWanted = start + offset / element < cut.tail;
    if (hasLongEdges)
      isWanted = isWanted & (start + offset / element >= cut.head);
    if (offset + chunk > mine.size)
      isWanted = isWanted & (skipped < mine.size - offset);
    else if (!hasLongEdges &&
             tile.count.getConstant() == tile.layout.getSize() &&
             (offset + 2 * chunk <= mine.size || granule == chunk))
      isWanted = isWanted.like(1);
    Part part = Part::checked(start, chunk, isWanted);
    part.distance = offset / element;
    tile.storePart(
        part, moved.slice(offset, chunk).unpack(tile.getVectorType(chunk)));
  }
}

/// If it `branches`, a tile without edges goes round all this.
static void storeEdges(const Tile &tile, const Words &mine, const Cut &cut,
                       bool branches) {
  if (cut.edges.empty())
    return;
  unsigned element = tile.plan.elementBytes;
  // Tiles of one shape share these, which they could not do under the branch.
  SmallVector<std::pair<Int, Int>> sources;
  for (const Part &edge : cut.edges)
    sources.emplace_back(edge.position / tile.plan.items,
                         edge.position % tile.plan.items * element);
  auto store = [&] {
    for (auto [edge, source] : llvm::zip(cut.edges, sources))
      tile.storePart(
          edge,
          tile.lanes.readLane(mine, source.first)
              .slice(source.second, element, element, llvm::bit_ceil(mine.size))
              .unpack(tile.getVectorType(element).getElementType()));
    return Words();
  };
  if (!branches)
    store();
  else
    tile.onlyIfNeeded(cut.tail - cut.head != tile.count, {}, store);
}

void warp::storeWithNeighbours(const Tile &tile, Value value,
                               bool isMisaligned) {
  Words mine = Words::pack(tile.builder, value);
  unsigned chunk = tile.plan.getChunkBytes();
  // Half the lanes would have no chunk, and the others would take twice the
  // shuffles. A second store by a few lanes costs less.
  if (chunk > 4 && mine.size == chunk / 2 + 1)
    chunk /= 2;
  // A branch pays if it mostly skips several shuffles. It also keeps ptxas from
  // parting a tile's passes, which L1 merges only if they follow at once.
  bool mayBeWhole = !isMisaligned && !tile.op.getValid();
  bool branches = mine.size > chunk ||
                  (mayBeWhole && mine.size > 4 && tile.plan.elementBytes < 4);
  Cut cut = tile.cut(chunk);
  storeChunks(tile, mine, chunk, cut, branches);
  storeEdges(tile, mine, cut, branches);
}
