//===- TileShuffle.cpp - Tiles rearranged by shuffles ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A tile is a head, up to its first chunk boundary, whole chunks, and a tail.
// Each lane moves an equal share of the chunks, the lanes move the head and the
// tail together, an element each, and shuffles and shifts carry the bytes to
// and from the lanes' own items.

#include "Tile.h"

using namespace mlir;
using namespace mlir::warp;

namespace {
class Shares {
public:
  explicit Shares(const Tile &tile);
  Completion load() const;
  void store(Value value) const;

private:
  /// `length` bytes from `position` of all lanes' `mine`, laid end to end in a
  /// ring. `position` is a multiple of `granule`.
  Words fetch(const Words &mine, Int position, unsigned length,
              unsigned granule) const;

  /// The chunk that starts `offset` bytes into the lane's share.
  Part getChunk(unsigned offset) const;

  /// The elements of the head and the tail that this lane moves, one a round.
  /// Slot `s` stands for element `s` of the aligned chunk round the tail, and
  /// the slots after those for the chunk round the head.
  SmallVector<Part> getEdges() const;
  Words addEdges(Words mine, ArrayRef<Int> edges) const;
  Words toItems(const Words &mine) const;

  /// Builds `work`, and skips it at run time unless it is `needed`. Logical
  /// warps would diverge, so they do it all the same.
  Words onlyIfNeeded(Int needed, const Words &unchanged,
                     function_ref<Words()> work) const;

  const Tile &tile;
  const Lanes &lanes;
  /// In bytes: an element, a lane's items, an aligned piece, and a lane's
  /// share.
  unsigned element, own, chunk, share;
  /// In bytes: the tile's valid part, its head, and the start of its tail.
  Int size, head, tail;
  /// Whether the tail and the head make up one chunk of the ring between them.
  bool edgesMeet;
  unsigned numSlots;
};
} // namespace

Shares::Shares(const Tile &tile)
    : tile(tile), lanes(tile.lanes), element(tile.elementBytes),
      own(tile.getLaneBytes()), chunk(tile.getChunkBytes()),
      share(llvm::alignTo(own, chunk)), size(tile.count * element),
      head(-tile.getLowBits(chunk) & (chunk - 1)),
      tail(head + ((size - head).max(0) & -int64_t{chunk})),
      edgesMeet(size.getConstant() == int64_t{share} * tile.width) {
  numSlots = (edgesMeet || head.isFalse() ? 1 : 2) * chunk / element;
  if (chunk == element || (head.isFalse() && (tail >= size).isTrue()))
    numSlots = 0;
}

Words Shares::fetch(const Words &mine, Int position, unsigned length,
                    unsigned granule) const {
  Int source = position / mine.size;
  granule = llvm::MinAlign(granule, mine.size);
  Words window;
  for (unsigned i = 0; window.size < mine.size - granule + length; ++i)
    window.append(lanes.readLane(mine, source + i));
  return window.slice(position % mine.size, length, granule,
                      llvm::bit_ceil(mine.size));
}

Part Shares::getChunk(unsigned offset) const {
  Int start = head + lanes.lane * share + offset;
  Part part{start / element, {0, chunk}};
  part.isChecked = true;
  if (!edgesMeet || (!head.isFalse() && offset + chunk == share))
    part.condition = start < tail;
  return part;
}

SmallVector<Part> Shares::getEdges() const {
  SmallVector<Part> parts;
  for (unsigned first = 0; first < numSlots; first += lanes.width) {
    Int offset = (lanes.lane + first) * element;
    Int inTail = tail + offset;
    Int inHead = head + offset - int64_t{numSlots} * element;
    Int isTail =
        edgesMeet ? (inTail < size) & (offset < chunk) : offset < chunk;
    Int start = isTail.select(inTail, inHead);
    Part &part = parts.emplace_back(Part{start / element, {0, element}});
    part.isChecked = true;
    part.condition = (start >= 0) & (start < size) & (isTail | (start < head));
  }
  return parts;
}

Words Shares::addEdges(Words mine, ArrayRef<Int> edges) const {
  ImplicitLocOpBuilder &builder = tile.builder;
  // First, neighbouring lanes put their narrow elements together in words.
  unsigned together =
      std::clamp(std::min(chunk, 4U) / element, 1U, lanes.width);
  SmallVector<Words> rounds;
  for (Int edge : edges) {
    Words &words = rounds.emplace_back(Words::pack(builder, edge));
    if (together == 1)
      continue;
    Int &word = words.registers[0];
    word = word << ((lanes.lane & (together - 1)) * (8 * int64_t{element}));
    for (unsigned distance = 1; distance < together; distance *= 2)
      word = word | lanes.shuffle(ShuffleMode::Xor, word, word.like(distance));
    words.size *= together;
  }

  // The head comes before the first share, so in the ring it ends the last.
  Int ringEnd = head.like(int64_t{share} * lanes.width - chunk);
  unsigned slotsPerChunk = chunk / element;
  for (unsigned first = 0; first < numSlots; first += slotsPerChunk) {
    Words edge;
    for (unsigned slot = first; slot < first + slotsPerChunk;
         slot += together) {
      Words piece = rounds[slot / lanes.width];
      for (Int &word : piece.registers)
        word = lanes.shuffle(ShuffleMode::Idx, word,
                             word.like(slot % lanes.width));
      edge.append(piece);
    }
    Int place =
        (first || edgesMeet ? ringEnd : tail - head) - lanes.lane * share;
    for (auto [i, word] : llvm::enumerate(mine.registers)) {
      unsigned offset = 4 * i;
      if ((first || edgesMeet) && offset + chunk < share)
        continue;
      word = (place == offset / chunk * int64_t{chunk})
                 .select(word | edge.registers[offset % chunk / 4], word);
    }
  }
  return mine;
}

Words Shares::onlyIfNeeded(Int needed, const Words &unchanged,
                           function_ref<Words()> work) const {
  if (lanes.width < kWarpSize && !needed.isFalse())
    return work();
  return {gmem::buildIf(
              needed, [&] { return work().registers; },
              [&] { return unchanged.registers; }),
          unchanged.size};
}

Words Shares::toItems(const Words &mine) const {
  if (share != own)
    return fetch(mine, lanes.lane * own - head + int64_t{share} * lanes.width,
                 own, element);
  return onlyIfNeeded(head != 0, mine, [&] {
    Words window =
        lanes.readLane(mine.slice(share - chunk, chunk), lanes.lane - 1);
    window.append(mine);
    // Under the branch there is a head, which saves a row of selects.
    return window.slice(head.like(chunk) - head, own, element,
                        lanes.width == kWarpSize ? chunk : 2 * chunk);
  });
}

Completion Shares::load() const {
  SmallVector<Int> chunks;
  for (unsigned offset = 0; offset < share; offset += chunk)
    chunks.emplace_back(tile.builder, tile.loadPart(getChunk(offset),
                                                    tile.getVectorType(chunk)));
  SmallVector<Int> edges;
  for (const Part &part : getEdges())
    edges.emplace_back(
        tile.builder,
        tile.loadPart(part, tile.getVectorType(chunk).getElementType()));
  return [self = *this, chunks, edges] {
    Words mine;
    for (Int loaded : chunks)
      mine.append(Words::pack(self.tile.builder, loaded));
    Int isRagged = (self.head != 0) | (self.tail < self.size);
    if (!edges.empty())
      mine = self.onlyIfNeeded(isRagged, mine,
                               [&] { return self.addEdges(mine, edges); });
    return self.toItems(mine).unpack(self.tile.op.getValueType());
  };
}

void Shares::store(Value value) const {
  Words mine = Words::pack(tile.builder, value);
  Words moved = share != own
                    ? fetch(mine, head + lanes.lane * share, share, element)
                    : onlyIfNeeded(head != 0, mine, [&] {
                        Words window = mine;
                        window.append(lanes.readLane(mine.slice(0, chunk),
                                                     lanes.lane + 1));
                        return window.slice(head, own, element, chunk);
                      });
  VectorType type = tile.getVectorType(chunk);
  for (unsigned offset = 0; offset < share; offset += chunk)
    tile.storePart(getChunk(offset), moved.slice(offset, chunk).unpack(type));
  if (numSlots == 0)
    return;
  onlyIfNeeded((head != 0) | (tail < size), {}, [&] {
    for (const Part &part : getEdges())
      tile.storePart(part,
                     fetch(mine, part.position * element, element, element)
                         .unpack(type.getElementType()));
    return Words();
  });
}

Completion warp::loadByShuffles(const Tile &tile) {
  return Shares(tile).load();
}

void warp::storeByShuffles(const Tile &tile, Value value) {
  Shares(tile).store(value);
}
