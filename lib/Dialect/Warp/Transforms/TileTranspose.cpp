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
// The copy is aligned for the side that writes it. The side that reads it takes
// the aligned words round what it wants, and shifts.
//
//===----------------------------------------------------------------------===//

#include "Tile.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Congruence;

namespace {
/// A chunk or a single element that this lane moves.
struct Move {
  Part part;
  Type type;
};
} // namespace

static SmallVector<Move> planMoves(const Tile &tile) {
  VectorType chunk = tile.getVectorType(kChunkBytes);
  int64_t length = chunk.getNumElements();
  int64_t size = tile.layout.getSize();
  int64_t threads = tile.layout.getThreads();
  Int head = (-tile.getLowBits(kChunkBytes) & (kChunkBytes - 1)) /
             tile.plan.elementBytes;
  bool hasHead = !head.isFalse();
  head = head.min(tile.count);
  Int tail = head + ((tile.count - head) & -length);

  SmallVector<Move> moves;
  auto add = [&](Int position, Int condition, Type type, uint64_t alignment) {
    Part part{position, {0, alignment}};
    part.condition = condition;
    part.isChecked = true;
    moves.push_back({part, type});
  };
  for (int64_t done = 0; done + length <= size; done += length * threads) {
    Int position = head + tile.group.rank * length + done;
    bool isSure = (head + (done + length * threads) <= tail).isTrue();
    add(position, isSure ? Int::i1(tile.builder, true) : position < tail, chunk,
        kChunkBytes);
  }
  int64_t slots =
      std::min((hasHead + !(tail == tile.count).isTrue()) * (length - 1), size);
  for (int64_t done = 0; done < slots; done += threads) {
    Int slot = tile.group.rank + done;
    Int position = (slot < head).select(slot, slot - head + tail);
    add(position, position < tile.count, chunk.getElementType(),
        tile.plan.elementBytes);
  }
  return moves;
}

/// Reads a `type` at an element of `view` whose byte offset is `known`, with
/// aligned loads of `granule` bytes.
static Value readShifted(const Tile &tile, Value view, Int position, Type type,
                         unsigned size, Congruence known, unsigned granule) {
  if (known.getAlignment() >= granule || !isa<VectorType>(type))
    return readShared(view, position, type, known.getAlignment());
  unsigned bytes = tile.plan.elementBytes;
  int64_t length = granule / bytes;
  Value window = readShared(
      view, position & -length,
      tile.getVectorType(llvm::alignTo(size + granule - bytes, granule)),
      granule);
  Int offset =
      known.modulus >= granule
          ? position.like(static_cast<int64_t>(known.residue % granule))
          : (position & (length - 1)) * bytes;
  return Words::pack(tile.builder, window)
      .slice(offset, size, bytes, granule)
      .unpack(type);
}

static Value getView(const Tile &tile, const Scratch &scratch) {
  return scratch.getView(tile.group,
                         getElementTypeOrSelf(tile.op.getValueType()));
}

/// Reads the thread's items from a copy that starts at `start` of `view`.
static Value readOwnItems(const Tile &tile, Value view, Int start) {
  Type type = tile.op.getValueType();
  if (!tile.layout.isBlocked())
    return readItems(tile.group, view, start, tile.layout, type,
                     tile.plan.elementBytes);
  unsigned size = tile.plan.getLaneBytes();
  return readShifted(
      tile, view, start + tile.layout.getPosition(tile.group.rank, 0), type,
      size, tile.plan.address.afterStrides(kChunkBytes).afterStrides(size),
      std::max<unsigned>(4, llvm::MinAlign(size, kChunkBytes)));
}

PendingLoad warp::loadTransposed(const Tile &tile, const Scratch &scratch) {
  SmallVector<Move> moves = planMoves(tile);
  SmallVector<Value> loaded;
  for (const Move &move : moves)
    loaded.push_back(tile.loadPart(move.part, move.type));
  return [&tile, &scratch, moves, loaded] {
    Value view = getView(tile, scratch);
    Int start = tile.getLowBits(kChunkBytes) / tile.plan.elementBytes;
    auto write = [&] {
      for (size_t i = 0; i < moves.size(); ++i)
        gmem::buildIf(moves[i].part.condition, [&] {
          writeShared(view, start + moves[i].part.position, loaded[i],
                      kChunkBytes);
        });
    };
    return tile.group.exchange(write,
                               [&] { return readOwnItems(tile, view, start); });
  };
}

void warp::storeTransposed(const Tile &tile, const Scratch &scratch,
                           Value value) {
  Value view = getView(tile, scratch);
  auto write = [&] {
    writeItems(tile.group, view, tile.count.like(0), tile.layout, value,
               llvm::MinAlign(tile.plan.getLaneBytes(), kChunkBytes));
  };
  Congruence known = tile.plan.address.afterStrides(kChunkBytes);
  known.residue = -known.residue % known.modulus;
  tile.group.exchange(write, [&] {
    for (const Move &move : planMoves(tile)) {
      Part part = move.part;
      part.condition = {};
      gmem::buildIf(move.part.condition, [&] {
        tile.storePart(part, readShifted(tile, view, part.position, move.type,
                                         kChunkBytes, known, kChunkBytes));
      });
    }
    return Value();
  });
}
