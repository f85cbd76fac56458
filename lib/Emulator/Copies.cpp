//===- Copies.cpp - Asynchronous copies to shared memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A copy takes effect at once, but its target stays marked as *arriving* until
// the thread has waited for it. Nothing may touch an arriving byte, or write
// the source. To the race detector, the thread makes the copy at both ends of
// that time:
//
//   thread A    copy . . . . . . wait . . barrier
//   thread B             read                       stops: before the wait
//   thread B                            read        stops: a data race
//   thread B                                      barrier, read
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

static void mark(Block &block, const Copy &copy, uint32_t value) {
  std::fill_n(block.arriving.begin() + (copy.target - block.getSharedStart()),
              copy.bytes, value);
}

static void checkRaces(Grid &grid, const Copy &copy) {
  if (!grid.races)
    return;
  Thread &thread = grid.getThread();
  grid.races->check(thread, copy.site, copy.source, copy.sourceBytes, 0,
                    nullptr);
  grid.races->check(thread, copy.site, copy.target, copy.bytes, kWrites,
                    thread.block, /*isCopy=*/true);
}

void emulator::checkArrived(Grid &grid, uint32_t site, uint32_t flags,
                            Range range, const Block &owner) {
  if (owner.arriving.empty())
    return;
  for (uint64_t address = range.first; address < range.second; ++address)
    if (uint32_t mark = owner.arriving[address - owner.getSharedStart()])
      grid.fail(site,
                llvm::formatv("{0} {1} before the wait for its copy at {2}",
                              flags & kWrites ? "writes" : "reads",
                              grid.describeAddress(address, &owner),
                              grid.job.code.sites[mark - 1].location));
}

void emulator::checkNotCopied(Grid &grid, uint32_t site, Range range) {
  for (auto next = grid.sources.upper_bound(range.first - grid.longestSource);
       next != grid.sources.end() && next->first < range.second; ++next)
    if (const Copy &copy = next->second;
        copy.sourceBytes && range.first < copy.source + copy.sourceBytes)
      grid.fail(
          site,
          llvm::formatv(
              "writes {0} before the wait for the copy from there at {1}",
              grid.job.memory.describe(std::max(range.first, copy.source)),
              grid.job.code.sites[copy.site].location));
}

void emulator::forgetSource(Grid &grid, const Copy &copy) {
  auto [first, last] = grid.sources.equal_range(copy.source);
  grid.sources.erase(std::find_if(first, last, [&](const auto &entry) {
    return entry.second.target == copy.target &&
           entry.second.sourceBytes == copy.sourceBytes;
  }));
}

void emulator::gmemEmuCopy(uint32_t site, uint64_t target, uint64_t source,
                           uint32_t bytes, uint32_t sourceBytes,
                           uint32_t alignment, uint64_t barrier) {
  Grid &grid = Grid::get();
  Thread &thread = grid.getThread();
  Block &block = *thread.block;
  Copy copy{
      site, target, source, bytes, sourceBytes, barrier, thread.numCopyGroups};
  if (sourceBytes > bytes)
    grid.fail(site, llvm::formatv("takes {0} bytes for a copy of {1}",
                                  sourceBytes, bytes));
  if (bytes && (target | bytes | (sourceBytes ? source : 0)) % alignment)
    grid.fail(site,
              llvm::formatv("is misaligned: it copies {0} bytes from {1} "
                            "to {2}, in pieces of {3}",
                            bytes, grid.job.memory.describe(source),
                            grid.describeAddress(target, &block), alignment));
  if (sourceBytes && !grid.isGlobal(source, sourceBytes))
    grid.fail(site,
              llvm::formatv("reads {0} bytes at {1}, which is outside "
                            "every live allocation",
                            sourceBytes, grid.job.memory.describe(source)));
  if (grid.findOwner(target, bytes) != &block)
    grid.fail(site, "goes outside its block's shared memory");
  checkArrived(grid, site, kWrites, {target, target + bytes}, block);
  checkRaces(grid, copy);

  auto *start = reinterpret_cast<char *>(target);
  std::fill(
      std::copy_n(reinterpret_cast<const char *>(source), sourceBytes, start),
      start + bytes, 0);
  block.arriving.resize(grid.job.sharedBytes);
  mark(block, copy, site + 1);
  thread.copies.push_back(copy);
  grid.sources.emplace(source, copy);
  grid.longestSource = std::max<uint64_t>(grid.longestSource, sourceBytes);
}

/// Ends the thread's copies that `isDone` picks, and gives their number.
static size_t finish(llvm::function_ref<bool(const Copy &)> isDone) {
  Grid &grid = Grid::get();
  Thread &thread = grid.getThread();
  size_t before = thread.copies.size();
  llvm::erase_if(thread.copies, [&](const Copy &copy) {
    if (!isDone(copy))
      return false;
    mark(*thread.block, copy, 0);
    forgetSource(grid, copy);
    checkRaces(grid, copy);
    return true;
  });
  return before - thread.copies.size();
}

void emulator::gmemEmuCommitCopies() {
  ++Grid::get().getThread().numCopyGroups;
}

void emulator::gmemEmuWaitForCopies(uint32_t pendingGroups) {
  uint64_t groups = Grid::get().getThread().numCopyGroups;
  finish([&](const Copy &copy) {
    return !copy.barrier && copy.group + pendingGroups < groups;
  });
}

void emulator::gmemEmuWaitForBulkCopy(uint32_t site, uint64_t barrier) {
  if (finish([&](const Copy &copy) { return copy.barrier == barrier; }) != 1)
    Grid::get().fail(site, "needs exactly one copy of this thread under way "
                           "at its barrier");
}
