//===- TileShuffle.cpp - Moving a tile by shuffles ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A tile at any address is a *head* up to the first aligned address, whole
// aligned *chunks*, and a *tail*. Think of it as a ring that starts after the
// head, so that the tail and the head lie side by side at its end:
//
//   4 lanes x 4 bytes, 1 byte past a boundary
//
//   memory          . a b c|d e f g|h i j k|l m n o|p . . .
//                     head                          tail
//   ring                    d e f g|h i j k|l m n o|p a b c
//   moved by lane           0       1       2       0 1 2 3
//   blocked items   lane 0: a b c d   1: e f g h   2: i j k l   3: m n o p
//
// Each lane moves an equal *share* of the ring's chunks, one instruction each.
// The tail and the head are the *edges*. Their chunks lie partly outside the
// tile, so they are moved an element a lane, and put together by shuffles.
//
// In the rotated layout a lane's share is its items. In the blocked one, each
// lane then takes some bytes from its neighbour, and shifts. A blocked store
// has a shorter way, in TileNeighbours.cpp.
//
//===----------------------------------------------------------------------===//

#include "Tile.h"
#include "gmem/Support/Assert.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::warp;

namespace {
class ShuffledTile {
public:
  explicit ShuffledTile(const Tile &tile);
  PendingLoad load(Value filler) const;
  void store(Value value) const;

private:
  /// Where in the ring the chunk at `offset` of the lane's share starts.
  Int locate(unsigned offset) const {
    return isRotated ? rank * chunk + int64_t{offset} * threads
                     : rank * share + offset;
  }
  Part getChunk(unsigned offset) const;

  /// The elements that this lane moves, one a round. The first slots stand for
  /// those of the tail's chunk, and any others for those of the ring's last.
  SmallVector<Part> getEdges() const;
  Words addEdges(Words mine, ArrayRef<Int> edges) const;
  void storeEdges(const Words &mine) const;
  void storeEdge(Part part, const Words &own) const;

  /// `length` bytes from `position` of all lanes' `mine`, laid end to end in a
  /// ring.
  Words fetch(const Words &mine, Int position, unsigned length) const;
  Words toItems(const Words &mine) const;
  Words toShare(const Words &mine) const;

  const Tile &tile;
  const LogicalWarp &lanes;
  /// Of all that share the ring, which in the rotated layout may be a block.
  Int rank;
  unsigned threads;
  bool isRotated;
  /// In bytes: an element, a lane's items, an aligned piece, a lane's share,
  /// and all shares.
  unsigned element, own, chunk, share;
  int64_t ring;
  /// In bytes: the tile's valid part, its head, and the whole chunks after
  /// that.
  Int size, head, body;
  /// Whether these lanes have an edge, and whether the head has a chunk to
  /// itself.
  Int isRagged, isHeadApart;
  unsigned numSlots;
};
} // namespace

ShuffledTile::ShuffledTile(const Tile &tile)
    : tile(tile), lanes(tile.lanes), rank(tile.group.rank),
      threads(tile.layout.getThreads()), isRotated(tile.layout.getRotated()),
      element(tile.plan.elementBytes), own(tile.plan.getLaneBytes()),
      chunk(tile.plan.getChunkBytes()), share(llvm::alignTo(own, chunk)),
      ring(int64_t{share} * threads), size(tile.count * element),
      head(isRotated ? tile.getShift() * element
                     : -tile.getLowBits(chunk) & (chunk - 1)),
      body((size - head).max(0) & -int64_t{chunk}),
      isRagged((head != 0) | ((size & (chunk - 1)) != 0)),
      isHeadApart(size.getConstant() == ring
                      ? Int::i1(tile.builder, false)
                      : (head != 0) & (body != ring - chunk)),
      numSlots((isHeadApart.isFalse() ? 1 : 2) * chunk / element) {
  GMEM_ASSERT(chunk % element == 0, "a chunk must hold whole elements");
  GMEM_ASSERT(isRotated || threads == lanes.width, "only lanes can shuffle");
  if (chunk == element || isRagged.isFalse())
    numSlots = 0;
  else if (threads > lanes.width)
    isRagged = isRagged &
               ((body / chunk % threads / lanes.width == rank / lanes.width) |
                (rank >= threads - lanes.width));
}

Part ShuffledTile::getChunk(unsigned offset) const {
  // An order aligns a tile to 16 bytes, even if its runs are longer.
  Part part{(head + locate(0)) / element, {0, std::min(chunk, kChunkBytes)}};
  part.distance = (isRotated ? offset * threads : offset) / element;
  part.isChecked = true;
  if (isRotated && !tile.isShiftedToBoundary()) {
    part.address = {0, element};
    part.mayTest = true;
  }
  if (size.getConstant() != ring ||
      (!head.isFalse() && offset + chunk == share))
    part.condition = locate(offset) < body;
  return part;
}

SmallVector<Part> ShuffledTile::getEdges() const {
  SmallVector<Part> parts;
  for (unsigned first = 0; first < numSlots; first += lanes.width) {
    Int offset = (lanes.rank + first) * element;
    Int isTail = offset < chunk;
    Int start = head + offset +
                isTail.select(body, body.like(ring - 2 * int64_t{chunk}));
    Int wraps = start >= ring;
    start = wraps.select(start - ring, start);
    Part &part = parts.emplace_back(Part{start / element, {0, element}});
    part.isChecked = true;
    part.condition = (start < wraps.select(size.min(head), size)) &
                     (isTail | (isHeadApart & wraps));
    // An edge is moved by the warp whose share it is in.
    if (threads > lanes.width)
      part.condition = part.condition & (isTail.select(body / chunk % threads,
                                                       rank.like(threads - 1)) /
                                             lanes.width ==
                                         rank / lanes.width);
  }
  return parts;
}

Words ShuffledTile::addEdges(Words mine, ArrayRef<Int> edges) const {
  // First, neighbouring lanes put their narrow elements together in words.
  unsigned together =
      std::clamp(std::min(chunk, 4U) / element, 1U, lanes.width);
  SmallVector<Words> rounds;
  for (Int edge : edges) {
    Words &words = rounds.emplace_back(Words::pack(tile.builder, edge));
    if (together == 1)
      continue;
    Int &word = words.registers[0];
    word = word << ((lanes.rank & (together - 1)) * (8 * int64_t{element}));
    for (unsigned distance = 1; distance < together; distance *= 2)
      word = word | lanes.shuffle(ShuffleMode::Xor, word, word.like(distance));
    words.size *= together;
  }

  unsigned slotsPerChunk = chunk / element;
  auto assemble = [&](unsigned first) {
    Words edge;
    for (unsigned slot = first; slot < first + slotsPerChunk;
         slot += together) {
      Words piece = rounds[slot / lanes.width];
      for (Int &word : piece.registers)
        word = lanes.shuffle(ShuffleMode::Idx, word,
                             word.like(slot % lanes.width));
      edge.append(piece);
    }
    return edge;
  };
  auto put = [&](Words &into, const Words &edge, unsigned offset, Int isHere) {
    // A chunk of two bytes shares its register with another.
    int64_t kept = chunk < 4 ? ~(int64_t{0xffff} << 8 * (offset % 4)) : 0;
    for (auto [i, word] : llvm::enumerate(edge.registers)) {
      Int &old = into.registers[offset / 4 + i];
      old =
          isHere.select((old & kept) | (word << 8 * int64_t{offset % 4}), old);
    }
  };
  Words tail = assemble(0);
  for (unsigned offset = size.getConstant() == ring ? share - chunk : 0;
       offset < share; offset += chunk)
    put(mine, tail, offset, locate(offset) == body);
  return tile.onlyIfNeeded(isHeadApart, mine, [&] {
    Words all = mine;
    put(all, assemble(slotsPerChunk), share - chunk,
        isHeadApart & (rank == threads - 1));
    return all;
  });
}

Words ShuffledTile::fetch(const Words &mine, Int position,
                          unsigned length) const {
  Int source = position / mine.size;
  Words window;
  for (unsigned i = 0; window.size < mine.size - element + length; ++i)
    window.append(lanes.readLane(mine, source + i));
  return window.slice(position % mine.size, length, element,
                      llvm::bit_ceil(mine.size));
}

Words ShuffledTile::toItems(const Words &mine) const {
  if (isRotated)
    return mine;
  if (share != own)
    return fetch(mine, lanes.rank * own - head + ring, own);
  return tile.onlyIfNeeded(head != 0, mine, [&] {
    Words window =
        lanes.readLane(mine.slice(share - chunk, chunk), lanes.rank - 1);
    window.append(mine);
    // Under the branch there is a head, which saves a row of selects.
    return window.slice(head.like(chunk) - head, own, element,
                        lanes.width == kWarpSize ? chunk : 2 * chunk);
  });
}

Words ShuffledTile::toShare(const Words &mine) const {
  if (isRotated)
    return mine;
  if (share != own)
    return fetch(mine, head + locate(0), share);
  return tile.onlyIfNeeded(head != 0, mine, [&] {
    Words window = mine;
    window.append(lanes.readLane(mine.slice(0, chunk), lanes.rank + 1));
    return window.slice(head, own, element, chunk);
  });
}

PendingLoad ShuffledTile::load(Value filler) const {
  ImplicitLocOpBuilder &builder = tile.builder;
  VectorType type = tile.getVectorType(chunk);
  Value fill = filler ? builder.createOrFold<vector::BroadcastOp>(type, filler)
                      : Value();
  SmallVector<Int> chunks;
  for (unsigned offset = 0; offset < share; offset += chunk)
    chunks.emplace_back(builder, tile.loadPart(getChunk(offset), type, fill));
  SmallVector<Int> edges;
  for (const Part &part : getEdges())
    edges.emplace_back(builder,
                       tile.loadPart(part, type.getElementType(), filler));
  return [self = *this, chunks, edges] {
    Words mine;
    for (Int loaded : chunks)
      mine.append(Words::pack(self.tile.builder, loaded));
    if (!edges.empty())
      mine = self.tile.onlyIfNeeded(self.isRagged, mine,
                                    [&] { return self.addEdges(mine, edges); });
    return self.toItems(mine).unpack(self.tile.op.getValueType());
  };
}

void ShuffledTile::storeEdge(Part part, const Words &own) const {
  // The chip updates a lone half by a compare-and-swap loop, so two lanes whose
  // halves share a word update it together.
  if (tile.op.isUpdate() && element == 2 && lanes.width > 1 &&
      (!isRotated || tile.isShiftedToBoundary())) {
    auto fromPartner = [&](Int value) {
      return lanes.shuffle(ShuffleMode::Xor, value, value.like(1));
    };
    Int isLow = (lanes.rank & 1) == 0;
    Int partner = fromPartner(
        part.condition.select(part.position, part.position.like(-2)));
    Int isPaired =
        part.condition &
        (partner == isLow.select(part.position + 1, part.position - 1));
    Words both = own.cleaned();
    both.append({{fromPartner(both.registers[0])}, element});
    Part pair = part;
    pair.address = {0, both.size};
    pair.condition = isPaired & isLow;
    tile.storePart(pair, both.unpack(tile.getVectorType(both.size)));
    part.condition = part.condition & ~isPaired;
  }
  tile.storePart(part, own.unpack(tile.getVectorType(chunk).getElementType()));
}

void ShuffledTile::storeEdges(const Words &mine) const {
  if (!isRotated) {
    for (const Part &part : getEdges())
      storeEdge(part, fetch(mine, part.position * element, element));
    return;
  }
  Words last = mine.slice(share - chunk, chunk);
  Words tail = last;
  for (unsigned end = share - chunk; end > 0; end -= chunk)
    tail = mine.slice(end - chunk, chunk)
               .onlyIf(body < int64_t{end} * threads, tail);
  tail = lanes.readLane(tail, body / chunk);
  last = tile.onlyIfNeeded(isHeadApart, tail, [&] {
    return lanes.readLane(last, body.like(lanes.width - 1));
  });
  for (auto [round, part] : llvm::enumerate(getEdges())) {
    Int offset =
        (lanes.rank + static_cast<int64_t>(round) * lanes.width) * element;
    storeEdge(part, tail.onlyIf(offset < chunk, last)
                        .slice(offset & (chunk - 1), element, element, chunk));
  }
}

void ShuffledTile::store(Value value) const {
  Words mine = Words::pack(tile.builder, value);
  Words moved = toShare(mine);
  for (unsigned offset = 0; offset < share; offset += chunk)
    tile.storePart(
        getChunk(offset),
        moved.slice(offset, chunk).unpack(tile.getVectorType(chunk)));
  if (numSlots)
    tile.onlyIfNeeded(isRagged, {}, [&] {
      storeEdges(mine);
      return Words();
    });
}

PendingLoad warp::loadShuffled(const Tile &tile, Value filler) {
  return ShuffledTile(tile).load(filler);
}

void warp::storeShuffled(const Tile &tile, Value value) {
  ShuffledTile(tile).store(value);
}
