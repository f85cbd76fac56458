//===- TileTranspose.cpp - Moving a tile through shared memory ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The threads move the tile's aligned chunks in turn, and the elements before
// the first chunk and after the last one to a thread. A copy in shared memory
// stands between these accesses and each thread's own items.
//
//   global memory     . a b c|d e f g|h i j k|l m n o|p . . .
//   moved by thread     0 1 2 0       1       2       3
//   shared memory     . a b c|d e f g|h i j k|l m n o|p . . .   for a load
//   items of thread     0 0 0 0 1 1 1 1 2 2 2 2 3 3 3 3
//
// The copy lies as near to the tile's own alignment as the side that writes it
// allows. The side that reads it takes the aligned words round what it wants,
// and shifts out what is left.
//
// Lanes of 32 or 64 bytes would meet in a few banks, so the chunks of such a
// copy are *swizzled*: in each row of eight, they change places by the row's
// number.
//
//===----------------------------------------------------------------------===//

#include "Tile.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Congruence;

namespace {
class TransposedTile {
public:
  TransposedTile(const Tile &tile, const Scratch &scratch);
  PendingLoad load(Value filler) const;
  void store(Value value) const;

private:
  Value getView() const {
    return scratch.getView(tile.group, chunk.getElementType());
  }
  /// The whole chunks that this thread may have, up to the position `end`.
  SmallVector<Part> getChunks(int64_t end) const;
  /// Where the element at `position` of the copy lies in shared memory.
  Int swizzle(Int position) const;
  /// Moves consecutive elements of the copy, whose start has an `alignment`.
  Value read(Value view, Int position, Type type, uint64_t alignment) const;
  void write(Value view, Int position, Value value, uint64_t alignment) const;
  /// Reads the thread's items from a copy that starts at `start`.
  Value readOwnItems(Value view, Int start) const;

  const Tile &tile;
  const Scratch &scratch;
  /// In bytes: an element, a lane's items, and a chunk.
  unsigned element, own, bytes;
  VectorType chunk;
  int64_t length, size;
  /// How many neighbouring chunks change places, or 1 if none do.
  unsigned swizzled = 1;
  Cut cut;
};
} // namespace

TransposedTile::TransposedTile(const Tile &tile, const Scratch &scratch)
    : tile(tile), scratch(scratch), element(tile.plan.elementBytes),
      own(tile.plan.getLaneBytes()),
      // Short chunks keep more threads busy, in fewer registers.
      bytes(std::max(tile.plan.getChunkBytes(), 4U)),
      chunk(tile.getVectorType(bytes)), length(chunk.getNumElements()),
      size(tile.layout.getSize()), cut(tile.cut(bytes)) {
  if (tile.layout.isBlocked() && tile.plan.width == kWarpSize &&
      own % kChunkBytes == 0)
    swizzled = llvm::MinAlign(own / kChunkBytes, 4);
}

SmallVector<Part> TransposedTile::getChunks(int64_t end) const {
  int64_t step = length * tile.layout.getThreads();
  Int first = cut.head + tile.group.rank * length;
  SmallVector<Part> chunks;
  for (int64_t done = 0; done < end; done += step) {
    bool isSure = (cut.head + (done + step) <= cut.tail).isTrue() ||
                  tile.count.getConstant() >= done + step + cut.granule;
    chunks.push_back(Part::checked(first, bytes,
                                   isSure ? Int::i1(tile.builder, true)
                                          : first + done < cut.tail));
    chunks.back().distance = done;
  }
  return chunks;
}

Int TransposedTile::swizzle(Int position) const {
  constexpr int64_t kChunksPerRow = 8;
  return position ^ (position / kChunksPerRow & (swizzled - 1) * length);
}

Value TransposedTile::read(Value view, Int position, Type type,
                           uint64_t alignment) const {
  int64_t count = gmem::countElements(type);
  if (swizzled == 1 || count <= length)
    return readShared(view, swizzle(position), type, alignment);
  Words all;
  for (int64_t done = 0; done < count; done += length)
    all.append(
        Words::pack(tile.builder, read(view, position + done, chunk, bytes)));
  return all.unpack(type);
}

void TransposedTile::write(Value view, Int position, Value value,
                           uint64_t alignment) const {
  int64_t count = gmem::countElements(value.getType());
  if (swizzled == 1 || count <= length)
    return writeShared(view, swizzle(position), value, alignment);
  Words all = Words::pack(tile.builder, value);
  for (int64_t done = 0; done < count; done += length)
    write(view, position + done, all.slice(done * element, bytes).unpack(chunk),
          bytes);
}

Value TransposedTile::readOwnItems(Value view, Int start) const {
  Type type = tile.op.getValueType();
  if (!tile.layout.isBlocked())
    return readItems(tile.group, view, start, tile.layout, type, element);
  unsigned unit = std::max<unsigned>(4, llvm::MinAlign(own, bytes));
  Int position = start + tile.layout.getPosition(tile.group.rank, 0);
  Congruence known = tile.plan.address.afterStrides(bytes).afterStrides(own);
  if (known.getAlignment() >= unit || !isa<VectorType>(type))
    return read(view, position, type, known.getAlignment());

  int64_t elements = unit / element;
  Value window =
      read(view, position & -elements,
           tile.getVectorType(llvm::alignTo(own + unit - element, unit)), unit);
  Int offset = known.modulus >= unit
                   ? position.like(static_cast<int64_t>(known.residue % unit))
                   : (position & (elements - 1)) * element;
  return Words::pack(tile.builder, window)
      .slice(offset, own, element, unit)
      .unpack(type);
}

PendingLoad TransposedTile::load(Value filler) const {
  Value fill =
      filler ? tile.builder.createOrFold<vector::BroadcastOp>(chunk, filler)
             : Value();
  // What a guard leaves out is written too, and so reaches the items as fill.
  bool fills = tile.count.getConstant() != size;
  SmallVector<std::pair<Part, Value>> loaded;
  for (Part part : getChunks(fills ? size : size - length + 1)) {
    Value value = tile.loadPart(part, chunk, fill);
    Int position = part.position + part.distance;
    if (fills)
      part.condition = (position < size) & (length == 1 ? part.condition.like(1)
                                                        : position != cut.tail);
    loaded.emplace_back(part, value);
  }
  for (Part part : cut.edges) {
    Value value = tile.loadPart(part, chunk.getElementType(), filler);
    if (fills)
      part.condition = part.position < (cut.tail + length).min(size);
    loaded.emplace_back(part, value);
  }
  return [self = *this, loaded] {
    Value view = self.getView();
    Int start = self.tile.getLowBits(self.bytes) / self.element;
    auto write = [&] {
      for (const std::pair<Part, Value> &piece : loaded) {
        const Part &part = piece.first;
        Int at = self.swizzle(start + part.position) + part.distance;
        gmem::buildIf(part.condition,
                      [&] { writeShared(view, at, piece.second, self.bytes); });
      }
    };
    return self.tile.group.exchange(
        write, [&] { return self.readOwnItems(view, start); });
  };
}

void TransposedTile::store(Value value) const {
  Value view = getView();
  // The bytes that a thread writes at once. Less than a word saves nothing.
  unsigned unit = llvm::MinAlign(own, bytes);
  if (unit < 4 || !tile.layout.isBlocked())
    unit = element;
  Int low = tile.getLowBits(bytes);
  Int start = ((low + (unit - element)) & (bytes - unit)) / element;
  // The bytes by which a chunk then lies past an aligned address of the copy.
  Int skew = unit == element ? low.like(0) : -low & (unit - 1);

  auto writeOwnItems = [&] {
    auto locate = [&](unsigned item) {
      return start + tile.layout.getPosition(tile.group.rank, item);
    };
    if (unit > element)
      return write(view, locate(0), value, unit);
    for (auto [i, item] :
         llvm::enumerate(gmem::getElements(tile.builder, value)))
      write(view, locate(i), item, element);
  };
  auto readChunk = [&](const Part &part) {
    Int position = (start + part.position) & -length;
    // A thread whose chunk would lie past the copy reads one that does not.
    unsigned distance = part.distance;
    if (distance + length * tile.layout.getThreads() + cut.granule - length >
        size)
      position = part.condition.select(position + std::exchange(distance, 0),
                                       position.like(0));
    Value first = readShared(view, swizzle(position) + distance, chunk, bytes);
    if (skew.isFalse())
      return first;
    Words window = Words::pack(tile.builder, first);
    window.append(Words::pack(
        tile.builder, readShared(view, swizzle(position + length) + distance,
                                 tile.getVectorType(unit), unit)));
    return window.slice(skew, bytes, element, unit).unpack(chunk);
  };
  tile.group.exchange(writeOwnItems, [&] {
    for (const Part &part : getChunks(size - length + 1))
      tile.storePart(part, readChunk(part));
    for (Part edge : cut.edges)
      gmem::buildIf(std::exchange(edge.condition, {}), [&] {
        tile.storePart(edge, read(view, start + edge.position,
                                  chunk.getElementType(), element));
      });
    return Value();
  });
}

PendingLoad warp::loadTransposed(const Tile &tile, const Scratch &scratch,
                                 Value filler) {
  return TransposedTile(tile, scratch).load(filler);
}

void warp::storeTransposed(const Tile &tile, const Scratch &scratch,
                           Value value) {
  TransposedTile(tile, scratch).store(value);
}
