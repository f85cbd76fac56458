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
//   192 elements      staged      shared memory, with its neighbours
//   128 KiB           registers   those of a logical warp, a block or a cluster
//   16 x 112 KiB      shared      the shared memory of a cluster
//   any length        passes      L2, at best
//
// A block that has finished its loads has none in flight, so each also asks L2
// for a later row. The numbers are those of gmem/Target/Tuning.def, and
// docs/rows.md has the rules in full.
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/RowPlan.h"

#include "gmem/Target/Tuning.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Chip;
using llvm::divideCeil;

/// The most runs that a thread loads at once.
static constexpr unsigned kMostRuns = 8;
static constexpr int64_t kKiB = 1024;
/// The shared memory that is left for reductions, and the static memory that
/// rows may then take.
static constexpr int64_t kReductionBytes = 3 * kKiB;
static constexpr int64_t kSharedBytes =
    Chip::kMaxStaticSharedBytes - kReductionBytes;
/// What each thread of a cluster should have of a row.
static constexpr int64_t kThreadBytes = 256;
/// Each length up to this has a variant of its own, for any number of rows.
static constexpr int64_t kLongestExact = 2;
/// Many rows of up to these lengths share a warp or a block. A few are done
/// sooner if each has one to itself.
static constexpr int64_t kLongestInWarp = 256, kLongestInBlock = 1024;
static constexpr unsigned kSmallBlock = 128, kBlock = 256, kLargeBlock = 512;

RowBounds RowBounds::getVariant(int64_t rows, int64_t length) {
  if (rows <= kFewRows) {
    if (length > kLongestHeld)
      return {kLongestHeld + 1, kAny, kFewRows};
    if (length > kLongestExact && length <= kLongestInWarp)
      return {kLongestExact + 1, kLongestInWarp, kFewRows};
    if (length > kLongestInWarp && length <= kLongestInBlock)
      return {kLongestInWarp + 1, kLongestInBlock, kFewRows};
    int64_t least = kLongestAlone;
    for (int64_t most : {8192, 32768, 131072}) {
      if (length > least && length <= most)
        return {least + 1, most, kFewRows};
      least = most;
    }
  }
  if (length > kLongestHeld)
    return {kLongestHeld + 1};
  if (length <= kLongestExact)
    return {length, length};
  auto most = static_cast<int64_t>(llvm::PowerOf2Ceil(length));
  // A staged kernel fits itself to the length. The longest rows suffer most
  // from room that they leave unused.
  int64_t steps = 2;
  if (most <= 128 || most > 65536)
    steps = most <= 128 ? 1 : 4;
  int64_t step = most / 2 / steps;
  most = static_cast<int64_t>(llvm::alignTo(length, step));
  return {most - step + 1, most};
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

bool warp::loadsCommonEarly(MappingAttr mapping, const RowCosts &costs) {
  // A few rows wait for each load, and need no registers for other blocks.
  return !costs.levels || costs.bounds.maxRows <= RowBounds::kFewRows ||
         mapping.getItems() * (costs.commonBytes + costs.liveBytes) <=
             gmem::Tuning::get().rowHeldBytes;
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
    auto mapping = MappingAttr::get(context, kind, threads, lanes, items, rows,
                                    blocks, countAhead(kind, lanes));
    return findProblem(mapping, costs, chip).empty() ? mapping : MappingAttr();
  }
  MappingAttr makeForBlocks(MappingKind kind, unsigned threads, unsigned runs,
                            unsigned blocks) const {
    return make(kind, threads, threads, runs * costs.run, 1, blocks);
  }
  unsigned countAhead(MappingKind kind, unsigned lanes) const;
  /// The runs of a row's longest part.
  uint64_t countRuns(unsigned blocks) const {
    return divideCeil(getPartLength(costs, blocks), costs.run);
  }
  /// The blocks that give each a part of `bytes`, as far as a cluster goes.
  unsigned countBlocks(int64_t bytes) const {
    return std::min<uint64_t>(divideCeil(length * readBytes, bytes),
                              mostBlocks);
  }
  /// Of the large clusters, the largest leaves the fewest multiprocessors idle.
  unsigned roundUp(unsigned blocks) const {
    return blocks > mostBlocks / 2 ? mostBlocks : blocks;
  }

  MappingAttr stage() const;
  /// Holds a row in `lanes` threads of each of `blocks` blocks, if none then
  /// has over `most` runs.
  MappingAttr hold(unsigned lanes, unsigned blocks, unsigned most) const;
  MappingAttr holdInBlock() const;
  MappingAttr holdInCluster() const;
  MappingAttr holdFew() const;
  MappingAttr share() const;
  MappingAttr pick() const;

  MLIRContext *context;
  const RowCosts &costs;
  const Chip &chip;
  gmem::Tuning tuning = gmem::Tuning::get();
  unsigned mostBlocks =
      chip.has(gmem::Feature::Cluster) ? Chip::kMaxClusterBlocks : 1;
  int64_t length = getPartLength(costs, 1);
  bool isFew = costs.bounds.maxRows <= RowBounds::kFewRows;
  /// A function that reads no rows is paced by its stores.
  unsigned readBytes =
      std::max(costs.inputBytes ? costs.inputBytes : costs.outputBytes, 1U);
  unsigned heldBytes = std::max(costs.liveBytes, readBytes) + costs.commonBytes;
  /// Several inputs go slowly through shared memory, unless they are narrow and
  /// all that there is. They take all the registers and blocks to be had.
  bool isSlowToShare =
      costs.numInputs > 1 && (costs.run <= 4 || costs.commonBytes);
  /// The runs that make a thread's longest loads, the most that it can hold,
  /// and the number that is best if threads are to be had.
  unsigned longRuns = std::clamp(
      2 * tuning.rowLoadBytes / (costs.run * readBytes), 1U, kMostRuns);
  unsigned mostRuns =
      std::clamp(tuning.rowHeldBytes / (costs.run * heldBytes), 1U, longRuns);
  unsigned bestRuns = std::clamp(longRuns / 2, 1U, mostRuns);
};
} // namespace

unsigned Planner::countAhead(MappingKind kind, unsigned lanes) const {
  // Where reads outweigh writes, memory runs faster without.
  if (isFew || kind == MappingKind::Split || !costs.inputBytes ||
      costs.inputBytes > costs.outputBytes)
    return 0;
  unsigned distance = tuning.rowSharedAheadKiB;
  if (kind == MappingKind::Staged || kind == MappingKind::Registers)
    distance =
        lanes > kWarpSize ? tuning.rowHeldAheadKiB : tuning.rowShortAheadKiB;
  return distance * kKiB / (length * costs.inputBytes);
}

MappingAttr Planner::stage() const {
  // From here on, a row's two ends are a small part of it.
  constexpr int64_t kMostStagedRuns = 32;
  constexpr unsigned kMostTurns = 16;
  // Past so many lanes, a row's reductions cost more than twice the items.
  constexpr int64_t kFewLanes = 4;
  if (length > tuning.rowStagedLength || length > kMostStagedRuns * costs.run)
    return {};
  unsigned items = tuning.rowStagedItems;
  // The shortest rows are often moved directly, and that runs best in small
  // blocks. Several inputs keep enough loads in flight with half the rows.
  // Only narrow elements need all those rows to repay a block's set-up.
  constexpr int64_t kShortest = 8;
  uint64_t fitting = llvm::bit_floor<uint64_t>(tuning.rowStagedKiB * kKiB /
                                               (length * readBytes));
  if (fitting > kSmallBlock && (length <= kShortest || costs.numInputs > 1))
    fitting /= 2;
  if (costs.run <= 4 && costs.levels && length > kShortest)
    fitting /= 2;
  // Rows of one element are taken as one long row.
  if (length == 1)
    fitting = uint64_t{kSmallBlock} * std::min(3 * costs.run, 16U);
  unsigned rows = std::clamp<uint64_t>(fitting, kWarpSize,
                                       uint64_t{kMostTurns} * kSmallBlock);
  if (costs.numInputs <= 1 &&
      (length > kFewLanes * items || readBytes + costs.commonBytes <= 2))
    items *= 2;
  items = std::min(items, mostRuns * costs.run);
  for (; rows >= kWarpSize; rows = llvm::alignDown(rows / 2, kWarpSize)) {
    unsigned lanes = std::max<unsigned>(
        std::min<uint64_t>(llvm::PowerOf2Ceil(divideCeil(length, items)),
                           kWarpSize),
        kSmallBlock / rows);
    if (MappingAttr mapping = make(MappingKind::Staged, kSmallBlock, lanes,
                                   divideCeil(length, lanes), rows, 1))
      return mapping;
  }
  return {};
}

MappingAttr Planner::hold(unsigned lanes, unsigned blocks,
                          unsigned most) const {
  uint64_t runs = divideCeil(countRuns(blocks), lanes);
  if (runs > most)
    return {};
  unsigned threads = lanes > kWarpSize ? lanes : kSmallBlock;
  return make(MappingKind::Registers, threads, lanes, runs * costs.run,
              threads / lanes, blocks);
}

MappingAttr Planner::holdInBlock() const {
  // Fewer lanes would store less than a cache line with an instruction.
  unsigned leastLanes = costs.outputBytes ? 8 : 4;
  // Narrow elements take more instructions a byte, so each thread's own set-up
  // should serve more of them. Elementwise rows then leave fewer threads idle.
  unsigned wanted = (costs.run > 4 || !costs.levels) &&
                            (!costs.commonBytes || costs.numInputs > 1)
                        ? std::min(bestRuns * 3 / 2, mostRuns)
                        : bestRuns;
  if (!costs.outputBytes)
    wanted = mostRuns;
  uint64_t lanes = llvm::PowerOf2Ceil(divideCeil(countRuns(1), wanted));
  if (!costs.levels)
    return hold(std::clamp<uint64_t>(lanes, leastLanes, kBlock), 1, wanted);
  MappingAttr mapping =
      hold(std::clamp<uint64_t>(lanes, leastLanes, kSmallBlock), 1, mostRuns);
  // A small block with more registers serves those better than a large one.
  bool takesMore = isSlowToShare && costs.inputBytes > costs.outputBytes &&
                   costs.outputBytes;
  return mapping || mostRuns < longRuns || takesMore
             ? mapping
             : hold(kBlock, 1, mostRuns);
}

MappingAttr Planner::holdInCluster() const {
  if (!costs.outputBytes)
    return {};
  auto holdIn = [&](unsigned lanes, unsigned runs, unsigned most) {
    uint64_t blocks = divideCeil(countRuns(1), uint64_t{lanes} * runs);
    return blocks > most ? MappingAttr() : hold(lanes, roundUp(blocks), runs);
  };
  if (!isSlowToShare)
    return mostRuns < longRuns
               ? MappingAttr()
               : holdIn(kSmallBlock, mostRuns,
                        std::min(tuning.rowHeldBlocks, mostBlocks));
  unsigned runs = std::min(
      tuning.rowHeldBytes * 5 / 3 / (costs.run * heldBytes), kMostRuns);
  if (runs < longRuns)
    return {};
  // Without a prefetch, only a thread's own loads are in flight.
  MappingAttr mapping;
  if (costs.inputBytes <= costs.outputBytes)
    mapping = holdIn(kSmallBlock, longRuns, mostBlocks);
  if (!mapping)
    mapping = holdIn(kSmallBlock, runs, mostBlocks);
  // With all those runs, only one larger block would be resident.
  return mapping || runs == 1 ? mapping : holdIn(kBlock, runs - 1, mostBlocks);
}

/// The time of a few rows is that of one, so each gets all the multiprocessors
/// that it can use.
MappingAttr Planner::holdFew() const {
  if (uint64_t runs = divideCeil(countRuns(1), kWarpSize);
      length <= kLongestInWarp && runs <= mostRuns)
    return makeForBlocks(MappingKind::Registers, kWarpSize, runs, 1);
  unsigned blocks =
      length <= kLongestInBlock
          ? 1
          : countBlocks(int64_t{kSmallBlock} * 2 * costs.run * readBytes);
  for (unsigned lanes : {kSmallBlock, kBlock, kLargeBlock}) {
    MappingAttr held = hold(lanes, blocks, mostRuns);
    if (!held)
      continue;
    // With many registers, the clusters of all rows would not run at once.
    MappingAttr shared;
    if (costs.commonBytes && held.getItems() * heldBytes > kThreadBytes)
      shared = makeForBlocks(MappingKind::Shared, lanes,
                             held.getItems() / costs.run, blocks);
    return shared ? shared : held;
  }
  return {};
}

MappingAttr Planner::share() const {
  if (!costs.inputBytes)
    return {};
  // In a loop, each turn would wait for L2 to bring the common inputs. If they
  // need wait for only one reduction, registers hold them for a shorter part.
  bool holdsCommon = costs.commonBytes && costs.levels == 1;
  unsigned blocks = roundUp(
      countBlocks(tuning.rowPartKiB * kKiB * (holdsCommon ? 3 : 4) / 4));
  // A multiprocessor should hold two blocks or more.
  int64_t bytes = getPartLength(costs, blocks) * costs.inputBytes;
  if (2 * bytes + kReductionBytes > chip.getMaxSharedBytes())
    return {};
  unsigned threads =
      std::clamp<uint64_t>(llvm::PowerOf2Ceil(divideCeil(bytes, kThreadBytes)),
                           kSmallBlock, kLargeBlock);
  uint64_t runs = divideCeil(countRuns(blocks), threads);
  if (holdsCommon && runs * costs.run * costs.commonBytes <= kThreadBytes)
    return makeForBlocks(MappingKind::Shared, threads, runs, blocks);
  if (holdsCommon)
    threads = std::min(2 * threads, kLargeBlock);
  return makeForBlocks(MappingKind::Shared, threads, std::min(bestRuns, 2U),
                       blocks);
}

MappingAttr Planner::pick() const {
  if (MappingAttr mapping = isFew && costs.levels && length > kLongestExact
                                ? holdFew()
                                : MappingAttr())
    return mapping;
  if (MappingAttr mapping = stage())
    return mapping;
  if (MappingAttr mapping = holdInBlock())
    return mapping;
  if (!costs.levels)
    return makeForBlocks(MappingKind::Split, kSmallBlock,
                         std::min(bestRuns, 2U), 0);
  if (isFew && costs.hasWorkspace)
    return makeForBlocks(MappingKind::Split, kLargeBlock, bestRuns,
                         kLargeBlock);
  if (costs.sweeps > 1) {
    if (MappingAttr mapping = holdInCluster())
      return mapping;
    if (MappingAttr mapping = share())
      return mapping;
  }
  return makeForBlocks(
      MappingKind::Passes, costs.sweeps > 1 ? kLargeBlock : kBlock,
      costs.numInputs > 1 && costs.sweeps > 1 ? mostRuns : bestRuns,
      countBlocks(128 * kKiB));
}

MappingAttr warp::pickMapping(MLIRContext *context, const RowCosts &costs,
                              const Chip &chip) {
  return Planner{context, costs, chip}.pick();
}
