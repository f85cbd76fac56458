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

namespace {
/// The element of a side that each lane of a warp moves in one instruction.
struct Element {
  unsigned lane, row, column;
};
using Instruction = SmallVector<Element, kWarpSize>;

/// A way to move a side, with some instructions that stand for all.
struct Candidate {
  unsigned spacing;
  SmallVector<Instruction, 0> samples;
  /// The first so many are of aligned rows.
  size_t numAligned = SIZE_MAX;
};
} // namespace

/// If the sizes are powers of two, the other warps and items repeat these.
static constexpr unsigned kSampledThreads = 2 * kWarpSize;

/// A conflict in aligned rows outweighs any others.
static constexpr unsigned kAlignedWeight = 1024;

static Candidate sampleLayout(const TransposeSide &side, unsigned piece) {
  Candidate candidate{1, {}};
  TileLayoutAttr layout = side.layout;
  unsigned run = layout.getRun();
  for (unsigned item : {0U, layout.getItems() - piece})
    for (unsigned thread = 0;
         thread < std::min(layout.getThreads(), kSampledThreads); ++thread) {
      if (thread % kWarpSize == 0)
        candidate.samples.emplace_back();
      unsigned position =
          (item / run * layout.getThreads() + thread) * run + item % run;
      candidate.samples.back().push_back({thread % kWarpSize,
                                          position / side.columns,
                                          position % side.columns});
    }
  return candidate;
}

static Candidate sampleFused(const TransposeSide &side) {
  Candidate candidate{side.spacing, {}, 3};
  unsigned chunk = side.chunk;
  // Aligned rows, and those of an odd pitch from each start.
  for (unsigned start = 0; start <= chunk; ++start) {
    Instruction first;
    Instruction last;
    Instruction edge;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      unsigned row = side.getRow(lane / side.getLanes());
      unsigned head = start ? (start + row) % chunk : 0;
      unsigned own = lane % side.getLanes();
      if (unsigned column = head + own * chunk;
          column + chunk <= side.columns) {
        first.push_back({lane, row, column});
        last.push_back({lane, row, column + chunk - 1});
      }
      if (head && own < chunk)
        edge.push_back(
            {lane, row, (head + side.columns - chunk + own) % side.columns});
    }
    candidate.samples.append({first, last, edge});
  }
  return candidate;
}

static SmallVector<Candidate, 4> getCandidates(TransposeSide side,
                                               unsigned piece) {
  if (!side.chunk)
    return {sampleLayout(side, piece)};
  // Rows that are a multiple of a chunk's length apart are aligned alike.
  SmallVector<Candidate, 4> candidates;
  unsigned perWarp = kWarpSize / side.getLanes();
  for (side.spacing = side.chunk;
       perWarp > 1 && side.spacing * perWarp <= side.rows; side.spacing *= 2)
    candidates.push_back(sampleFused(side));
  side.spacing = 1;
  candidates.push_back(sampleFused(side));
  return candidates;
}

/// Sets the spacing of one side of `plan` to the best, and gives its conflicts,
/// or `limit` if there are as many.
static unsigned pickSpacing(TransposePlan &plan, bool isRead,
                            ArrayRef<Candidate> candidates, unsigned limit) {
  for (const Candidate &candidate : candidates) {
    unsigned conflicts = 0;
    for (auto [i, instruction] : llvm::enumerate(candidate.samples)) {
      if (conflicts >= limit)
        break;
      SmallVector<gmem::LaneAddress, kWarpSize> lanes;
      for (auto [lane, row, column] : instruction)
        lanes.push_back({lane, (isRead ? plan.locate(column, row)
                                       : plan.locate(row, column)) *
                                   plan.elementBytes});
      gmem::BankPasses passes = gmem::countBankPasses(
          lanes, (isRead ? 1 : plan.piece) * plan.elementBytes);
      conflicts += (passes.taken - passes.fewest) *
                   (i < candidate.numAligned ? kAlignedWeight : 1);
    }
    if (conflicts >= limit)
      continue;
    limit = conflicts;
    (isRead ? plan.to : plan.from).spacing = candidate.spacing;
  }
  return limit;
}

TransposePlan TransposePlan::get(unsigned elementBytes, TransposeSide from,
                                 TransposeSide to) {
  auto getRun = [](const TransposeSide &side) {
    return side.chunk ? side.chunk
                      : std::gcd(side.layout.getRun(), side.columns);
  };
  unsigned line = Hardware::kBanks * Hardware::kBankBytes / elementBytes;
  unsigned word = std::max(Hardware::kBankBytes / elementBytes, 1U);
  TransposePlan plan{
      from,
      to,
      elementBytes,
      getRun(from),
      getRun(to),
      from.chunk ? 1 : std::gcd(getRun(from), kChunkBytes / elementBytes),
      /*pitch=*/from.columns,
      /*skew=*/0,
      /*band=*/getRun(to),
      /*lineLength=*/std::lcm(getRun(from), line),
      /*gap=*/0};
  uint64_t mostSize =
      std::min<uint64_t>(plan.getSize() * 3 / 2 + 4 * line,
                         Hardware::kMaxStaticSharedBytes / elementBytes);
  SmallVector<Candidate, 4> reads = getCandidates(to, 1);

  // Wide writes and little padding come first, and only a gain displaces them.
  TransposePlan best = plan;
  // A run of rows lies within a band, or is made of whole ones.
  SmallVector<unsigned> bands{plan.readRun};
  for (unsigned other :
       {plan.readRun * 2, plan.readRun * 4, plan.readRun / 2, plan.readRun / 4})
    if (other > 1 && llvm::isPowerOf2_32(plan.readRun))
      bands.push_back(other);
  unsigned fewest = UINT_MAX;
  for (unsigned narrowest = std::min(plan.piece, word); plan.piece >= narrowest;
       plan.piece /= 2) {
    SmallVector<Candidate, 4> writes = getCandidates(from, plan.piece);
    auto consider = [&] {
      if (!fewest || plan.getSize() > mostSize)
        return;
      unsigned count = pickSpacing(plan, /*isRead=*/true, reads, fewest);
      count += pickSpacing(plan, /*isRead=*/false, writes, fewest - count);
      if (count < fewest) {
        best = plan;
        fewest = count;
      }
    };
    unsigned step = std::max(plan.piece, word);
    auto tryPaddings = [&] {
      for (unsigned padding = 0; padding < line; padding += step)
        for (unsigned gap : {0U, step})
          for (plan.skew = 0; plan.skew < (plan.band > 1 ? line : 1);
               plan.skew += step) {
            plan.gap = gap;
            plan.pitch = from.columns +
                         (from.columns - 1) / plan.lineLength * gap + padding;
            consider();
          }
    };
    for (unsigned band : bands) {
      plan.band = band;
      if (band == plan.readRun || fewest >= kAlignedWeight)
        tryPaddings();
    }
  }
  return best;
}
