//===- Checks.cpp - Requests, and instructions held to them ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `gmem` access is checked twice. Its *request* says what the source op asked
// for, and must lie inside the memref and a live allocation: a fault there is
// the user's. Each instruction that the compiler made of the op must then lie
// inside the request: a fault there is gmem's.
//
//   allocation      |-------------------------------|
//   memref              |-------|   |-------|           two rows, with a gap
//   request                         |-----|
//   instructions                    |---|-|
//
// The bytes of a memref's elements are its *footprint*. An upstream access has
// no request, and is checked here only against the live allocations.
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;
using llvm::formatv;

namespace {
/// The bytes of a memref's elements, for any strides.
class Footprint {
public:
  Footprint(const Request &request, const int64_t *sizes,
            const int64_t *strides);

  /// The first address of `range` that is not the memref's.
  std::optional<uint64_t> findOutside(Range range) const;

private:
  struct Dimension {
    uint64_t stride, size;
    /// The bytes that one of its slices spans.
    uint64_t span;
  };

  /// The memref's bytes that follow each other from `offset`, in a slice that
  /// has the first `rank` dimensions.
  uint64_t countFrom(uint64_t offset, size_t rank) const;

  uint64_t start;
  /// The length of the runs of adjacent bytes, which `dimensions` arrange.
  uint64_t runBytes;
  llvm::SmallVector<Dimension, 4> dimensions;
};
} // namespace

Footprint::Footprint(const Request &request, const int64_t *sizes,
                     const int64_t *strides)
    : start(request.start), runBytes(request.elementBytes) {
  for (int64_t dim = 0; dim < request.rank; ++dim) {
    if (sizes[dim] <= 0) {
      runBytes = 0;
      dimensions.clear();
      return;
    }
    uint64_t size = sizes[dim];
    uint64_t stride = llvm::AbsoluteValue(strides[dim]) * request.elementBytes;
    if (strides[dim] < 0)
      start -= stride * (size - 1);
    dimensions.push_back({stride, size, 0});
  }
  llvm::sort(dimensions, [](auto a, auto b) { return a.stride < b.stride; });
  for (; !dimensions.empty() && dimensions[0].stride <= runBytes;
       dimensions.erase(dimensions.begin()))
    runBytes += dimensions[0].stride * (dimensions[0].size - 1);
  uint64_t span = runBytes;
  for (Dimension &dimension : dimensions) {
    dimension.span = span;
    span += dimension.stride * (dimension.size - 1);
  }
}

uint64_t Footprint::countFrom(uint64_t offset, size_t rank) const {
  if (rank == 0)
    return offset < runBytes ? runBytes - offset : 0;
  // Slices may interleave, so try each that reaches this far.
  const Dimension &outer = dimensions[rank - 1];
  uint64_t last = std::min(offset / outer.stride, outer.size - 1);
  for (uint64_t i = last; i <= last && offset - i * outer.stride < outer.span;
       --i)
    if (uint64_t count = countFrom(offset - i * outer.stride, rank - 1))
      return count;
  return 0;
}

std::optional<uint64_t> Footprint::findOutside(Range range) const {
  uint64_t size = range.second - range.first;
  for (uint64_t done = 0; done < size;) {
    uint64_t count = countFrom(range.first + done - start, dimensions.size());
    if (count == 0)
      return range.first + done;
    done += count;
  }
  return std::nullopt;
}

static const int64_t *getRuns(const Request &request) {
  return reinterpret_cast<const int64_t *>(&request + 1) + 2 * request.rank;
}

static llvm::ArrayRef<int64_t> getMask(const Request &request) {
  return {getRuns(request) + (request.hasOffsets ? request.length : 0),
          static_cast<size_t>(request.hasMask ? request.length : 0)};
}

/// Checks that the lanes agree on the tile, and says whether it is unmasked in
/// all of them. Any lane may then move any element.
static bool checkTileAgreement(Grid &grid, uint32_t site,
                               const Request &request, int64_t count) {
  unsigned width = request.lanes;
  unsigned first = grid.getThread().getLane() & -width;
  uint32_t mask = llvm::maskTrailingOnes<uint32_t>(width) << first;
  uint64_t address = count ? request.address : 0;
  uint64_t result = grid.arriveAndWait(
      {site, Collective::Tile, mask, address, static_cast<uint32_t>(count),
       llvm::is_contained(getMask(request), 0)});
  if (uint32_t missing = mask & ~result)
    grid.fail(site,
              formatv("needs every lane of its logical warp, but lane {0} "
                      "has exited or does not exist",
                      llvm::countr_zero(missing)));
  if (!(result & kPredicateBit))
    grid.fail(site,
              formatv("has a base or count that differs from that of lane "
                      "{0} of the same logical warp: {1} elements at {2}",
                      first, count, grid.job.memory.describe(request.address)));
  return !(result & kMaskedBit);
}

/// Says which thread of the block has come to `site` with other numbers, if
/// any. No thread waits here, as none would on a GPU, so the block's end finds
/// those that never came.
static std::optional<std::string>
findDissenter(Grid &grid, uint32_t site, uint64_t address, int64_t count) {
  const Thread &thread = grid.getThread();
  Block &block = *thread.block;
  OpenTiles &open = block.openTiles[site];
  open.turns.resize(block.threads.size());
  uint64_t position = open.turns[thread.index]++ - open.numClosed;
  if (position == open.tiles.size())
    open.tiles.push_back({address, count, thread.index, 0});
  OpenTiles::Tile &tile = open.tiles[position];
  if (tile.address != address || tile.count != count)
    return Launch::format(grid.getThreadId(block.threads[tile.firstThread]));
  if (++tile.numThreads == block.threads.size()) {
    open.tiles.pop_front();
    ++open.numClosed;
  }
  return std::nullopt;
}

void emulator::gmemEmuExpectUniform(uint32_t site, int64_t first,
                                    int64_t second) {
  Grid &grid = Grid::get();
  if (std::optional<std::string> other =
          findDissenter(grid, site, first, second))
    grid.fail(site, "has a base or count that differs from that of thread " +
                        *other + " of the same block");
}

/// As `checkTileAgreement`, for the tile of a block.
static bool checkBlockAgreement(Grid &, uint32_t site, const Request &request,
                                int64_t count) {
  gmemEmuExpectUniform(site, count ? request.address : 0, count);
  return !llvm::is_contained(getMask(request), 0);
}

/// Calls `visit` with the address of each run that has elements switched on,
/// and with each range of those.
static void forEachWanted(const Request &request, int64_t count, unsigned lane,
                          llvm::ArrayRef<int64_t> mask,
                          llvm::function_ref<void(uint64_t, Range)> visit) {
  const int64_t *runs = getRuns(request);
  uint64_t bytes = request.elementBytes;
  uint64_t address = request.address;
  if (!request.hasOffsets && mask.empty()) {
    if (count)
      visit(address, {address, address + count * bytes});
    return;
  }
  for (int64_t i = 0; i < request.length; ++i) {
    int64_t position = request.isStriped ? i * request.lanes + lane
                                         : lane * request.length + i;
    if (position >= count || (!mask.empty() && !mask[i]))
      continue;
    if (request.hasOffsets)
      visit(runs[i], {runs[i], runs[i] + request.runLength * bytes});
    else
      visit(address,
            {address + position * bytes, address + (position + 1) * bytes});
  }
}

static bool isGlobal(const Grid &grid, Range range) {
  return grid.isGlobal(range.first, range.second - range.first);
}

/// Checks that no index leaves its dimension, for the elements of `range`.
static void checkBounds(Grid &grid, uint32_t site, const Request &request,
                        Range range) {
  llvm::ArrayRef bounds(reinterpret_cast<const Bound *>(getMask(request).end()),
                        request.numBounds);
  for (const Bound &bound : bounds)
    for (uint64_t address : {range.first, range.second - 1}) {
      uint64_t position = (address - request.address) / request.elementBytes;
      uint64_t index = bound.index + position * bound.step;
      if (index >= static_cast<uint64_t>(bound.size))
        grid.fail(site, formatv("goes outside its memref, to index {0} of a "
                                "dimension of size {1}",
                                static_cast<int64_t>(index), bound.size));
    }
}

static bool isWanted(const Worker &worker, uint32_t site, Range range) {
  if (site >= worker.wanted.size())
    return false;
  const auto &wanted = worker.wanted[site];
  const Range *after =
      llvm::upper_bound(wanted, Range{range.first, UINT64_MAX});
  return after != wanted.begin() && range.second <= std::prev(after)->second;
}

[[noreturn]] static void failAccess(Grid &grid, uint32_t site, uint32_t flags,
                                    Range range, llvm::StringRef problem) {
  llvm::StringRef verb = flags & kWrites ? "writes" : "reads";
  grid.fail(site, formatv("{0} {1} bytes at {2}, {3}",
                          flags & kPrefetches ? "prefetches" : verb,
                          range.second - range.first,
                          grid.job.memory.describe(range.first), problem));
}

/// Returns where the thread's own bytes start. Those before are its
/// neighbour's.
static uint64_t checkWanted(Grid &grid, uint32_t site, uint32_t flags,
                            Range range) {
  const Thread &thread = grid.getThread();
  // The lane before waits for a joint store, so its request is still current.
  const Worker *before =
      flags & kJoint && thread.getLane() ? (&thread - 1)->worker : nullptr;
  Range own = range;
  while (before && own.first + 1 < own.second &&
         isWanted(*before, site, {own.first, own.first + 1}))
    ++own.first;
  if (!isWanted(*thread.worker, site, own))
    failAccess(grid, site, flags, range,
               "which the source op did not ask for; this is a bug in gmem");
  return own.first;
}

void emulator::gmemEmuRequest(uint32_t site, const Request *request) {
  Grid &grid = Grid::get();
  const Memory &memory = grid.job.memory;
  Thread &thread = grid.getThread();
  int64_t count = request->condition
                      ? std::clamp<int64_t>(request->valid, 0,
                                            request->length * request->lanes)
                      : 0;
  llvm::ArrayRef<int64_t> mask = getMask(*request);
  if (request->lanes > 1 &&
      (request->isBlock ? checkBlockAgreement
                        : checkTileAgreement)(grid, site, *request, count))
    mask = {};
  if (grid.job.report)
    ++thread.block->trace.turns[{thread.index, site}];

  const auto *sizes = reinterpret_cast<const int64_t *>(request + 1);
  Footprint footprint(*request, sizes, sizes + request->rank);
  thread.worker->wanted.resize(
      std::max<size_t>(thread.worker->wanted.size(), site + 1));
  auto &wanted = thread.worker->wanted[site];
  wanted.clear();
  // The host's addresses of shared memory differ from run to run.
  auto describe = [&](uint64_t address) -> std::string {
    if (!request->isShared)
      return memory.describe(address);
    return formatv("byte {0} of the memref",
                   static_cast<int64_t>(address - request->start));
  };
  auto check = [&](uint64_t run, Range range) {
    if (std::optional<uint64_t> outside = footprint.findOutside(range))
      grid.fail(site, "goes outside its memref, at " + describe(*outside));
    if (request->isShared) {
      if (!grid.isShared(range.first, range.second - range.first))
        grid.fail(site, "goes outside shared memory");
    } else if (!isGlobal(grid, range)) {
      while (isGlobal(grid, {range.first, range.first + 1}) &&
             range.first + 1 < range.second)
        ++range.first;
      grid.fail(site, "goes outside every live allocation, at " +
                          memory.describe(range.first));
    }
    checkBounds(grid, site, *request, range);
    if (run % request->alignment)
      grid.fail(site, formatv("promises alignment {0}, which is false for {1}",
                              request->alignment, describe(run)));
    wanted.push_back(range);
  };
  forEachWanted(*request, count, thread.index % request->lanes, mask, check);

  llvm::sort(wanted);
  size_t kept = 0;
  for (Range range : wanted) {
    if (kept && range.first <= wanted[kept - 1].second)
      wanted[kept - 1].second = std::max(wanted[kept - 1].second, range.second);
    else
      wanted[kept++] = range;
  }
  wanted.resize(kept);

  auto &prefetched = thread.worker->prefetched;
  if (auto early = prefetched.find(site); early != prefetched.end()) {
    checkWanted(grid, site, kPrefetches, early->second);
    prefetched.erase(early);
  }
}

static void checkLive(Grid &grid, uint32_t site, uint32_t flags, Range range) {
  if (flags & kSharedOnly &&
      !grid.isShared(range.first, range.second - range.first))
    failAccess(grid, site, flags, range, "which is outside shared memory");
  if (!(flags & kAnySpace &&
        grid.isLocal(range.first, range.second - range.first)) &&
      !isGlobal(grid, range))
    failAccess(grid, site, flags, range,
               "which is outside every live allocation");
}

/// Checks that what must stay unchanged does.
static void checkUnchanged(Grid &grid, uint32_t site, uint32_t flags,
                           Range range) {
  const Code &code = grid.job.code;
  uint64_t bytes = range.second - range.first;
  bool isWrite = flags & kWrites;
  if (isWrite && code.constants.contains(range.first, 1))
    grid.fail(site, "writes to a constant");
  if (!code.hasReadOnlyLoads || !(flags & (kWrites | kReadOnly)) ||
      grid.isLocal(range.first, bytes))
    return;
  if (std::optional<uint32_t> other =
          grid.readOnly.add(isWrite, site, range.first, bytes))
    failAccess(grid, site, flags, range,
               (isWrite ? "which the kernel loads as read-only at "
                        : "as read-only, but the kernel writes them at ") +
                   code.sites[*other].location + "; leave out read_only");
}

/// Checks an access that `thread` is about to make against those of others.
static void checkOrder(Grid &grid, Thread &thread, uint32_t site,
                       uint32_t flags, Range range) {
  uint64_t bytes = range.second - range.first;
  Block *owner =
      flags & kAnySpace ? grid.findOwner(range.first, bytes) : nullptr;
  if (owner) {
    grid.checkVisit(site, *owner);
    checkArrived(grid, site, flags, range, *owner);
  } else if (flags & kWrites && !grid.sources.empty()) {
    checkNotCopied(grid, site, range);
  }
  if (grid.races && !(flags & (kPrefetches | kReadOnly)) &&
      !thread.worker->fiber->isOnStack(range.first, bytes))
    grid.races->check(thread, site, range.first, bytes, flags, owner);
}

/// Judges the last write by what it stored, before the next changes memory.
static void settleRaces(Grid &grid, uint32_t flags) {
  if (grid.races && flags & kWrites)
    if (std::optional<std::string> race = grid.races->settle())
      grid.stop(*race);
}

void emulator::gmemEmuAccessRange(uint32_t site, uint64_t address,
                                  uint64_t bytes, uint32_t flags) {
  if (bytes == 0)
    return;
  Grid &grid = Grid::get();
  settleRaces(grid, flags);
  checkLive(grid, site, flags | kAnySpace, {address, address + bytes});
  checkUnchanged(grid, site, flags, {address, address + bytes});
  checkOrder(grid, grid.getThread(), site, flags | kAnySpace,
             {address, address + bytes});
}

void emulator::gmemEmuAccess(uint32_t site, uint32_t instruction,
                             uint64_t address, uint32_t bytes,
                             uint32_t alignment, uint32_t flags) {
  if (bytes == 0)
    return;
  Grid &grid = Grid::get();
  Thread &thread = grid.getThread();
  Range range{address, address + bytes};
  settleRaces(grid, flags);
  if (address & (alignment - 1))
    failAccess(grid, site, flags, range, "which is misaligned");

  uint64_t own = address;
  if (flags & kAhead) {
    thread.worker->prefetched[site] = range;
  } else if (flags & kRequested) {
    own = checkWanted(grid, site, flags, range);
    if (grid.job.report && !(flags & (kPrefetches | kSharedOnly)))
      thread.block->trace.entries.push_back(
          {site, thread.index / kWarpSize,
           thread.block->trace.turns[{thread.index, site}], instruction,
           address, bytes});
  } else {
    checkLive(grid, site, flags, range);
  }
  checkUnchanged(grid, site, flags, range);
  if (const Block *owner =
          grid.job.report ? grid.findOwner(address, bytes) : nullptr)
    thread.block->trace.addShared(thread.index, site, instruction,
                                  address - owner->getSharedStart(), bytes,
                                  alignment, flags & kWrites);
  if (flags & kPolls)
    grid.poll(site, range);
  else if (flags & kWrites && !thread.worker->fiber->isOnStack(address, bytes))
    grid.noteProgress();

  if (own == address)
    return checkOrder(grid, thread, site, flags, range);
  // The neighbour's bytes came by a shuffle, so they follow all that it did.
  checkOrder(grid, *(&thread - 1), site, flags, {address, own});
  checkOrder(grid, thread, site, flags, {own, range.second});
}
