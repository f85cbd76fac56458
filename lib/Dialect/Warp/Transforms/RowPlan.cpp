//===- RowPlan.cpp - The cost model of rows -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A row that is reduced must wait somewhere until the result is known. Memory
// runs at full speed only if each row is read once, and if enough loads are in
// flight while other rows wait. So a row goes to the smallest group of threads
// that can hold it, in the place where it takes the least from the others:
//
//   a row of up to    kind        waits in
//   384 bytes         staged      shared memory, with its neighbours
//   16 KiB            registers   those of a logical warp or a block
//   16 x 45 KiB       shared      the shared memory of a block or a cluster
//   1 MiB             registers   those of a cluster
//   any length        passes      L2, at best
//
// A block that has finished its loads has none in flight. A multiprocessor
// holds three times as much of a row in shared memory as in registers, where it
// is widened, so long rows go there. docs/rows.md has the rules in full.
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/RowPlan.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Chip;
using llvm::divideCeil;

/// The bytes that a thread should have in flight, and the most that it keeps in
/// registers. With 32 warps a multiprocessor then has 64 KiB in flight.
static constexpr unsigned kLoadBytes = 64;
static constexpr unsigned kLiveBytes = 128;
/// The shared memory that is left for reductions, and the static memory that
/// rows may then take.
static constexpr int64_t kReductionBytes = int64_t{3} * 1024;
static constexpr int64_t kSharedBytes =
    Chip::kMaxStaticSharedBytes - kReductionBytes;
/// Longer rows are worth more blocks than one.
static constexpr int64_t kPartBytes = int64_t{32} * 1024;
static constexpr unsigned kSmallBlock = 128, kBlock = 256, kLargeBlock = 512;

RowBounds RowBounds::getVariant(int64_t rows, int64_t length) {
  if (rows <= kFewRows) {
    if (length > kLongestHeld)
      return {kLongestHeld + 1, kAny, kFewRows};
    for (int64_t most : {8192, 32768, 131072})
      if (length > most / 4 && length <= most)
        return {most / 4 + 1, most, kFewRows};
  }
  if (length > kLongestHeld)
    return {kLongestHeld + 1};
  if (length <= 2)
    return {length, length};
  auto most = static_cast<int64_t>(llvm::PowerOf2Ceil(length));
  if (most <= 8)
    return {most / 2 + 1, most};
  int64_t middle = most / 4 * 3;
  return length <= middle ? RowBounds{most / 2 + 1, middle}
                          : RowBounds{middle + 1, most};
}

bool RowBounds::wantsWorkspace() const {
  return maxRows <= kFewRows && maxLength > kLongestHeld;
}

int64_t warp::getPartLength(const RowCosts &costs, unsigned blocks) {
  int64_t length = std::clamp<int64_t>(costs.bounds.maxLength, 1, INT32_MAX);
  return blocks == 1 ? length
                     : llvm::alignTo(divideCeil(length, blocks),
                                     uint64_t{kPartRuns} * costs.run);
}

int64_t warp::getDynamicBytes(MappingAttr mapping, const RowCosts &costs) {
  // What a staged copy takes for its misalignment, barrier and padding.
  constexpr int64_t kBytesPerCopy = 64;
  if (mapping.getKind() != MappingKind::Shared)
    return 0;
  int64_t bytes = getPartLength(costs, mapping.getBlocks()) * costs.inputBytes;
  return bytes > kSharedBytes ? bytes + kBytesPerCopy * costs.numInputs : 0;
}

StringRef warp::findProblem(MappingAttr mapping, const RowCosts &costs,
                            const Chip &chip) {
  MappingKind kind = mapping.getKind();
  int64_t length = getPartLength(costs, std::max(mapping.getBlocks(), 1U));
  if (kind != MappingKind::Staged && mapping.getItems() % costs.run)
    return "its items are not whole runs of 16 bytes of the widest type";
  if ((kind == MappingKind::Staged || kind == MappingKind::Registers) &&
      length > int64_t{mapping.getLanes()} * mapping.getItems())
    return "the longest row does not fit in its items";
  if ((kind == MappingKind::Staged &&
       length * mapping.getRows() * (costs.inputBytes + costs.outputBytes) >
           kSharedBytes) ||
      getDynamicBytes(mapping, costs) + kReductionBytes >
          chip.getMaxSharedBytes())
    return "the longest rows do not fit in shared memory";
  if (kind == MappingKind::Split && costs.levels &&
      !(costs.hasWorkspace && mapping.getBlocks()))
    return "its reductions need a workspace, and a limit on its blocks";
  return {};
}

namespace {
/// Each method gives one kind of mapping, or null if that would not pay.
struct Planner {
  MappingAttr make(MappingKind kind, unsigned threads, unsigned lanes,
                   unsigned items, unsigned rows, unsigned blocks) const {
    auto mapping =
        MappingAttr::get(context, kind, threads, lanes, items, rows, blocks);
    return findProblem(mapping, costs, chip).empty() ? mapping : MappingAttr();
  }
  MappingAttr makeForBlocks(MappingKind kind, unsigned threads, unsigned runs,
                            unsigned blocks) const {
    return make(kind, threads, threads, runs * costs.run, 1, blocks);
  }

  MappingAttr stage() const;
  /// Holds a row in at most `lanes` threads of each of `blocks` blocks. A
  /// thread has `wanted` runs, or if they would not do, up to `most`.
  MappingAttr hold(unsigned lanes, unsigned blocks, unsigned wanted,
                   unsigned most) const;
  MappingAttr holdFew() const;
  MappingAttr share() const;
  /// The blocks that give each a part of `bytes`, as far as a cluster goes.
  unsigned countBlocks(int64_t bytes) const {
    return std::min<uint64_t>(
        llvm::PowerOf2Ceil(divideCeil(length * readBytes, bytes)), mostBlocks);
  }
  MappingAttr pick() const;

  MLIRContext *context;
  const RowCosts &costs;
  const Chip &chip;
  unsigned mostBlocks =
      chip.has(gmem::Feature::Cluster) ? Chip::kMaxClusterBlocks : 1;
  int64_t length = getPartLength(costs, 1);
  /// A function that reads no rows is paced by its stores.
  unsigned readBytes =
      std::max(costs.inputBytes ? costs.inputBytes : costs.outputBytes, 1U);
  unsigned mostRuns = std::max(
      kLiveBytes / (costs.run * std::max(costs.liveBytes, readBytes)), 1U);
  unsigned bestRuns = std::clamp(kLoadBytes / (costs.run * readBytes), 1U,
                                 std::min(mostRuns, 8U));
};
} // namespace

MappingAttr Planner::stage() const {
  // From here on, a row's two ends are a small part of it.
  constexpr int64_t kMostRuns = 24;
  constexpr int64_t kBlockBytes = int64_t{12} * 1024;
  constexpr unsigned kItems = 16, kMostLanes = 8, kMostTurns = 16;
  if (length > kMostRuns * costs.run)
    return {};
  unsigned rows = std::clamp<uint64_t>(
      llvm::bit_floor<uint64_t>(kBlockBytes / (length * readBytes)), kWarpSize,
      uint64_t{kMostTurns} * kSmallBlock);
  unsigned lanes = std::max<unsigned>(
      std::min<uint64_t>(llvm::PowerOf2Ceil(divideCeil(length, kItems)),
                         kMostLanes),
      kSmallBlock / rows);
  MappingAttr mapping;
  for (; !mapping && rows >= kWarpSize; rows /= 2)
    mapping = make(MappingKind::Staged, kSmallBlock, lanes,
                   divideCeil(length, lanes), rows, 1);
  return mapping;
}

MappingAttr Planner::hold(unsigned lanes, unsigned blocks, unsigned wanted,
                          unsigned most) const {
  // Fewer lanes would move less than a cache line with an instruction.
  constexpr unsigned kLeastLanes = 8;
  uint64_t runs = divideCeil(getPartLength(costs, blocks), costs.run);
  lanes = std::clamp<uint64_t>(llvm::PowerOf2Ceil(divideCeil(runs, wanted)),
                               blocks > 1 ? kSmallBlock : kLeastLanes, lanes);
  runs = divideCeil(runs, lanes);
  if (runs > most)
    return {};
  unsigned threads = lanes > kWarpSize ? lanes : kSmallBlock;
  return make(MappingKind::Registers, threads, lanes, runs * costs.run,
              threads / lanes, blocks);
}

/// The time of a few rows is that of one, so each gets all the threads that it
/// can use. A cluster takes longer to meet than a thread to load a little more.
MappingAttr Planner::holdFew() const {
  if (MappingAttr mapping = hold(kLargeBlock, 1, 1, bestRuns))
    return mapping;
  return hold(kLargeBlock, countBlocks(int64_t{kBlock} * kLoadBytes / 2), 2,
              mostRuns);
}

MappingAttr Planner::share() const {
  if (!costs.inputBytes)
    return {};
  return makeForBlocks(MappingKind::Shared, kBlock, std::min(bestRuns, 2U),
                       countBlocks(kPartBytes));
}

MappingAttr Planner::pick() const {
  bool isFew = costs.bounds.maxRows <= RowBounds::kFewRows;
  if (MappingAttr mapping = stage())
    return mapping;
  if (MappingAttr mapping = isFew && costs.levels ? holdFew() : MappingAttr())
    return mapping;
  if (MappingAttr mapping = hold(kBlock, 1, bestRuns, bestRuns))
    return mapping;
  if (!costs.levels)
    return makeForBlocks(MappingKind::Split, kSmallBlock,
                         std::min(bestRuns, 2U), 0);
  if (isFew && costs.hasWorkspace)
    return makeForBlocks(MappingKind::Split, kLargeBlock, bestRuns,
                         kLargeBlock);
  if (costs.sweeps > 1) {
    if (MappingAttr mapping = share())
      return mapping;
    if (MappingAttr mapping =
            hold(kLargeBlock, countBlocks(kPartBytes), bestRuns, mostRuns))
      return mapping;
  }
  return makeForBlocks(MappingKind::Passes,
                       costs.sweeps > 1 ? kLargeBlock : kBlock, bestRuns,
                       countBlocks(4 * kPartBytes));
}

MappingAttr warp::pickMapping(MLIRContext *context, const RowCosts &costs,
                              const Chip &chip) {
  return Planner{context, costs, chip}.pick();
}
