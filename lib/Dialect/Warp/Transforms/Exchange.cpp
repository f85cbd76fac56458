//===- Exchange.cpp - Rearranging a tile among the lanes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// By shuffles, I items a lane take I rounds, in each of which every lane sends
// one item and receives one. With g = gcd(W, I), the blocked side's lanes form
// g groups, and in round r those of group q handle their item (r + q) mod I. No
// two of those items belong to the same lane of the striped side.

#include "Expansions.h"

#include <numeric>

using namespace mlir;
using namespace mlir::warp;

/// Item `i` of the result is item `(i + amount) mod size`. `amount` is below
/// `limit`.
static SmallVector<Int> rotate(SmallVector<Int> items, Int amount,
                               unsigned limit, bool backwards) {
  size_t size = items.size();
  for (unsigned step = 1; step < limit; step *= 2) {
    Int taken = (amount & step) != 0;
    SmallVector<Int> before = items;
    for (size_t i = 0; i < size; ++i)
      items[i] = taken.select(
          before[(backwards ? i + size - step : i + step) % size], before[i]);
  }
  return items;
}

Value warp::exchangeByShuffles(const Lanes &lanes, Value value, Layout to) {
  SmallVector<Int> items = gmem::getElements(lanes.builder, value);
  unsigned count = items.size();
  unsigned width = lanes.width;
  if (count == 1 || width == 1)
    return value;
  unsigned groups = std::gcd(width, count);
  unsigned groupSize = width / groups;
  Int group = lanes.lane / groupSize;
  // Striped item i of lane l moves in round (getRound(i) + l) mod I.
  auto getRound = [&](unsigned i) {
    return (i * width - i / (count / groups)) % count;
  };
  Int turn = lanes.lane % count;
  unsigned turns = std::min(count, width);

  SmallVector<Int> moved(count);
  if (to == Layout::Blocked) {
    for (unsigned i = 0; i < count; ++i)
      moved[getRound(i)] = items[i];
    moved = rotate(moved, turn, turns, /*backwards=*/true);
    for (auto [round, item] : llvm::enumerate(moved))
      item = lanes.shuffle(ShuffleMode::Idx, item,
                           lanes.lane * count +
                               (group + static_cast<int64_t>(round)) % count);
    items = rotate(moved, group, groups, /*backwards=*/true);
    return gmem::fromElements(lanes.builder, value.getType(), items);
  }

  unsigned inverse = 1;
  while ((inverse * (count / groups) - 1) % groupSize != 0)
    ++inverse;
  items = rotate(items, group, groups, /*backwards=*/false);
  for (unsigned round = 0; round < count; ++round) {
    Int from = (lanes.lane - round) & (groups - 1);
    Int rest = (lanes.lane - (from + round) % count) / groups;
    moved[round] =
        lanes.shuffle(ShuffleMode::Idx, items[round],
                      from * groupSize + ((rest * inverse) & (groupSize - 1)));
  }
  moved = rotate(moved, turn, turns, /*backwards=*/false);
  for (unsigned i = 0; i < count; ++i)
    items[i] = moved[getRound(i)];
  return gmem::fromElements(lanes.builder, value.getType(), items);
}

unsigned warp::getScratchBytes(ExchangeOp op) {
  if (!op.getRanks() && op.getStrategy() != Strategy::Transpose)
    return 0;
  return op.getWidth() * op.getType().getNumElements() *
         gmem::getElementBytes(op.getType().getElementType());
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, ExchangeOp op,
                                const Scratch &scratch) {
  Lanes lanes(builder, op.getWidth());
  unsigned bytes = getScratchBytes(op);
  if (!bytes)
    return {exchangeByShuffles(lanes, op.getValue(), op.getLayout())};

  VectorType type = op.getType();
  int64_t size = type.getNumElements() * lanes.width;
  uint64_t alignment = llvm::MinAlign(16, bytes / lanes.width);
  Value view = scratch.acquire(lanes, type.getElementType(), size);
  Int zero = Int::i32(builder, 0);
  if (op.getRanks()) {
    SmallVector<Int> items = gmem::getElements(builder, op.getValue());
    SmallVector<Int> ranks = gmem::getElements(builder, op.getRanks());
    for (size_t i = 0; i < items.size(); ++i)
      gmem::buildIf((ranks[i] >= 0) & (ranks[i] < size),
                    [&] { writeShared(view, ranks[i], items[i], 1); });
  } else {
    bool toBlocked = op.getLayout() == Layout::Blocked;
    writeItems(lanes, view, zero, toBlocked ? Layout::Striped : Layout::Blocked,
               op.getValue(), alignment);
  }
  lanes.sync();
  Value result = readItems(lanes, view, zero, op.getLayout(), type, alignment);
  lanes.sync();
  return {result};
}
