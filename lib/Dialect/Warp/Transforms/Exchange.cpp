//===- Exchange.cpp - From one layout to another --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Through shared memory, the threads write their items in one layout and read
// them in the other.
//
// By shuffles, I items a lane take I rounds, in each of which every lane sends
// one item and receives one. With g = gcd(W, I), the blocked side's lanes form
// g groups, and in round r those of group q handle their item (r + q) mod I. No
// two of those items belong to the same lane of the striped side.
//
//   W = 4, I = 2, g = 2     element   0 1 2 3 4 5 6 7
//   blocked lane                      0 0 1 1 2 2 3 3
//   striped lane                      0 1 2 3 0 1 2 3
//   round                             0 1 0 1 1 0 1 0
//
// A register cannot be picked by a run-time index, so each lane rotates its
// items with selects until the one for round r is at index r.
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"
#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Support/Assert.h"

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

Value warp::exchangeByShuffles(const ThreadGroup &threads, Value value,
                               bool toBlocked) {
  GMEM_ASSERT(threads.getAsWarp(), "only the lanes of a warp can shuffle");
  const LogicalWarp &lanes = *threads.getAsWarp();
  SmallVector<Int> items = gmem::getElements(lanes.builder, value);
  unsigned count = items.size();
  unsigned width = lanes.width;
  if (count == 1 || width == 1)
    return value;
  unsigned groups = std::gcd(width, count);
  unsigned groupSize = width / groups;
  Int group = lanes.rank / groupSize;
  // Striped item i of lane l moves in round (getRound(i) + l) mod I.
  auto getRound = [&](unsigned i) {
    return (i * width - i / (count / groups)) % count;
  };
  Int turn = lanes.rank % count;
  unsigned turns = std::min(count, width);

  SmallVector<Int> moved(count);
  if (toBlocked) {
    for (unsigned i = 0; i < count; ++i)
      moved[getRound(i)] = items[i];
    moved = rotate(moved, turn, turns, /*backwards=*/true);
    for (auto [round, item] : llvm::enumerate(moved))
      item = lanes.shuffle(ShuffleMode::Idx, item,
                           lanes.rank * count +
                               (group + static_cast<int64_t>(round)) % count);
    items = rotate(moved, group, groups, /*backwards=*/true);
    return gmem::fromElements(lanes.builder, value.getType(), items);
  }

  unsigned inverse = 1;
  while ((inverse * (count / groups) - 1) % groupSize != 0)
    ++inverse;
  items = rotate(items, group, groups, /*backwards=*/false);
  for (unsigned round = 0; round < count; ++round) {
    Int from = (lanes.rank - round) & (groups - 1);
    Int rest = (lanes.rank - (from + round) % count) / groups;
    moved[round] =
        lanes.shuffle(ShuffleMode::Idx, items[round],
                      from * groupSize + ((rest * inverse) & (groupSize - 1)));
  }
  moved = rotate(moved, turn, turns, /*backwards=*/false);
  for (unsigned i = 0; i < count; ++i)
    items[i] = moved[getRound(i)];
  return gmem::fromElements(lanes.builder, value.getType(), items);
}

Value warp::expandExchange(ExchangeOp op, const ThreadGroup &group,
                           const Scratch &scratch) {
  PlanAttr plan = TileOpInterface(op).getPlan();
  TileLayoutAttr to = plan.getLayout();
  if (plan.getStrategy() == Strategy::Shuffle)
    return exchangeByShuffles(group, op.getValue(), to.isBlocked());

  ImplicitLocOpBuilder &builder = group.builder;
  Type element = op.getType().getElementType();
  uint64_t alignment = llvm::MinAlign(
      gmem::kSharedAlignment, to.getItems() * gmem::getElementBytes(element));
  Value view = scratch.getView(group, element);
  Int zero = Int::i32(builder, 0);
  auto write = [&] {
    if (!op.getRanks()) {
      auto from = TileLayoutAttr::get(
          op.getContext(), to.isBlocked() ? Layout::Striped : Layout::Blocked,
          to.getThreads(), to.getItems());
      return writeItems(group, view, zero, from, op.getValue(), alignment);
    }
    SmallVector<Int> items = gmem::getElements(builder, op.getValue());
    SmallVector<Int> ranks = gmem::getElements(builder, op.getRanks());
    for (size_t i = 0; i < items.size(); ++i)
      gmem::buildIf((ranks[i] >= 0) & (ranks[i] < to.getSize()),
                    [&] { writeShared(view, ranks[i], items[i], 1); });
  };
  return group.exchange(write, [&] {
    return readItems(group, view, zero, to, op.getType(), alignment);
  });
}
