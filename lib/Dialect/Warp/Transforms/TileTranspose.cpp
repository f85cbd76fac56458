//===- TileTranspose.cpp - Tiles through shared memory --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The lanes move the tile's aligned chunks in turn, and the elements before the
// first chunk and after the last one to a lane. The copy in shared memory is
// aligned for the side that writes it, and the side that reads it shifts.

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
  int64_t size = int64_t{tile.width} * tile.items;
  Int head =
      (-tile.getLowBits(kChunkBytes) & (kChunkBytes - 1)) / tile.elementBytes;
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
  for (int64_t done = 0; done + length <= size; done += length * tile.width) {
    Int position = head + tile.lanes.lane * length + done;
    bool isSure = (head + (done + length * tile.width) <= tail).isTrue();
    add(position, isSure ? Int::i1(tile.builder, true) : position < tail, chunk,
        kChunkBytes);
  }
  int64_t slots =
      std::min((hasHead + !(tail == tile.count).isTrue()) * (length - 1), size);
  for (int64_t done = 0; done < slots; done += tile.width) {
    Int slot = tile.lanes.lane + done;
    Int position = (slot < head).select(slot, slot - head + tail);
    add(position, position < tile.count, chunk.getElementType(),
        tile.elementBytes);
  }
  return moves;
}

/// Reads a `type` at an element of `view` whose byte offset is `known`, with
/// aligned loads of `granule` bytes.
static Value readShifted(const Tile &tile, Value view, Int position, Type type,
                         unsigned size, Congruence known, unsigned granule) {
  if (known.getAlignment() >= granule || !isa<VectorType>(type))
    return readShared(view, position, type, known.getAlignment());
  unsigned bytes = tile.elementBytes;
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

static Value acquire(const Tile &tile, const Scratch &scratch) {
  return scratch.acquire(tile.lanes,
                         tile.getVectorType(kChunkBytes).getElementType(),
                         tile.getScratchBytes() / tile.elementBytes);
}

Completion warp::loadTransposed(const Tile &tile, const Scratch &scratch) {
  SmallVector<Move> moves = planMoves(tile);
  SmallVector<Value> loaded;
  for (const Move &move : moves)
    loaded.push_back(tile.loadPart(move.part, move.type));
  return [&tile, &scratch, moves, loaded] {
    Value view = acquire(tile, scratch);
    Int start = tile.getLowBits(kChunkBytes) / tile.elementBytes;
    for (size_t i = 0; i < moves.size(); ++i)
      gmem::buildIf(moves[i].part.condition, [&] {
        writeShared(view, start + moves[i].part.position, loaded[i],
                    kChunkBytes);
      });
    tile.lanes.sync();
    Type type = tile.op.getValueType();
    unsigned size = tile.getLaneBytes();
    Value result =
        tile.layout == Layout::Striped
            ? readItems(tile.lanes, view, start, tile.layout, type,
                        tile.elementBytes)
            : readShifted(
                  tile, view, start + tile.lanes.lane * tile.items, type, size,
                  tile.address.afterStrides(kChunkBytes).afterStrides(size),
                  std::max<unsigned>(4, llvm::MinAlign(size, kChunkBytes)));
    tile.lanes.sync();
    return result;
  };
}

void warp::storeTransposed(const Tile &tile, const Scratch &scratch,
                           Value value) {
  Value view = acquire(tile, scratch);
  writeItems(tile.lanes, view, tile.count.like(0), tile.layout, value,
             llvm::MinAlign(tile.getLaneBytes(), kChunkBytes));
  tile.lanes.sync();
  Congruence known = tile.address.afterStrides(kChunkBytes);
  known.residue = -known.residue % known.modulus;
  for (const Move &move : planMoves(tile)) {
    Part part = move.part;
    part.condition = {};
    gmem::buildIf(move.part.condition, [&] {
      tile.storePart(part, readShifted(tile, view, part.position, move.type,
                                       kChunkBytes, known, kChunkBytes));
    });
  }
  tile.lanes.sync();
}
