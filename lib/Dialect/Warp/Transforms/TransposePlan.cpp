//===- TransposePlan.cpp - Where a transpose keeps its tile ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A transpose writes rows to shared memory and reads columns. Unpadded, a
// column of a tile with 128-byte rows would lie in one bank. So rows are moved
// apart:
//
//   bank       0 1 2 3 4 5 6 7       a lane reads 2 rows of one column
//   row 0      a . . . . . . .       lane 0
//   row 1      a . . . . . . .
//   row 2        b . . . . . . .     lane 1, skewed by one word
//   row 3        b . . . . . . .
//
// What suits the reads may not suit the writes, and both depend on the shape
// and the layouts. So the conflicts of each candidate are simply counted.
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/TransposePlan.h"

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Target/Banks.h"

#include <numeric>

using namespace mlir;
using namespace mlir::warp;
using gmem::Hardware;

static unsigned getPosition(TileLayoutAttr layout, unsigned thread,
                            unsigned item) {
  unsigned run = layout.getRun();
  return (item / run * layout.getThreads() + thread) * run + item % run;
}

unsigned TransposePlan::countConflicts(TileLayoutAttr from,
                                       TileLayoutAttr to) const {
  // If the sizes are powers of two, the rest repeat these.
  constexpr unsigned kWarps = 2;
  unsigned conflicts = 0;
  unsigned threads = std::min(from.getThreads(), kWarps * kWarpSize);
  for (unsigned first = 0; first < threads; first += kWarpSize)
    for (unsigned item : {0U, from.getItems() - 1}) {
      SmallVector<gmem::LaneAddress, kWarpSize> writes;
      SmallVector<gmem::LaneAddress, kWarpSize> reads;
      for (unsigned lane = 0; lane < std::min(threads - first, kWarpSize);
           ++lane) {
        unsigned written =
            getPosition(from, first + lane, item / piece * piece);
        unsigned read = getPosition(to, first + lane, item);
        writes.push_back({lane, locate(written / columns, written % columns) *
                                    elementBytes});
        reads.push_back(
            {lane, locate(read % rows, read / rows) * elementBytes});
      }
      for (gmem::BankPasses passes :
           {gmem::countBankPasses(writes, piece * elementBytes),
            gmem::countBankPasses(reads, elementBytes)})
        conflicts += passes.taken - passes.fewest;
    }
  return conflicts;
}

TransposePlan TransposePlan::get(unsigned rows, unsigned columns,
                                 unsigned elementBytes, TileLayoutAttr from,
                                 TileLayoutAttr to) {
  unsigned writeRun = std::gcd(from.getRun(), columns);
  unsigned line = Hardware::kBanks * Hardware::kBankBytes / elementBytes;
  unsigned word = std::max(Hardware::kBankBytes / elementBytes, 1U);
  TransposePlan best{rows,
                     columns,
                     elementBytes,
                     writeRun,
                     std::gcd(to.getRun(), rows),
                     std::gcd(writeRun, kChunkBytes / elementBytes),
                     /*pitch=*/columns,
                     /*skew=*/0,
                     /*lineLength=*/std::lcm(writeRun, line),
                     /*gap=*/0};
  unsigned fewest = best.countConflicts(from, to);
  uint64_t mostSize =
      std::min<uint64_t>(best.getSize() * 3 / 2 + 2 * line,
                         Hardware::kMaxStaticSharedBytes / elementBytes);

  // Wide writes and little padding come first, and only a gain displaces them.
  TransposePlan plan = best;
  auto consider = [&] {
    if (!fewest || plan.getSize() > mostSize)
      return;
    if (unsigned count = plan.countConflicts(from, to); count < fewest) {
      best = plan;
      fewest = count;
    }
  };
  for (unsigned narrowest = std::min(plan.piece, word); plan.piece >= narrowest;
       plan.piece /= 2) {
    unsigned step = std::max(plan.piece, word);
    for (unsigned padding = 0; padding < line; padding += step)
      for (unsigned gap : {0U, step})
        for (plan.skew = 0; plan.skew < (plan.readRun > 1 ? line : 1);
             plan.skew += step) {
          plan.gap = gap;
          plan.pitch =
              columns + (columns - 1) / plan.lineLength * gap + padding;
          consider();
        }
  }
  return best;
}
