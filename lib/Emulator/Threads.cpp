//===- Threads.cpp - What a thread's code calls ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "gmem/Target/Chip.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

uint32_t emulator::gmemEmuRegister(uint32_t which) {
  const Grid &grid = Grid::get();
  const Thread &thread = grid.getThread();
  const Launch::Extent &cluster = grid.job.shape.cluster;
  switch (which / 3) {
  case 0:
    return grid.getThreadId(thread)[which];
  case 1:
    return grid.job.shape.block[which % 3];
  case 2:
    return thread.block->id[which % 3];
  case 3:
    return grid.job.shape.grid[which % 3];
  case 4:
    return std::array{thread.getLane(), thread.index / kWarpSize,
                      kWarpSize}[which % 3];
  case 5:
    return thread.block->id[which % 3] / cluster[which % 3];
  case 6:
    return grid.job.shape.grid[which % 3] / cluster[which % 3];
  case 7:
    return thread.block->id[which % 3] % cluster[which % 3];
  case 8:
    return cluster[which % 3];
  default:
    return which % 3 ? grid.job.shape.getClusterBlocks()
                     : thread.block - thread.block->cluster->blocks.data();
  }
}

void *emulator::gmemEmuShared() {
  return Grid::get().getThread().block->shared.data();
}

uint32_t emulator::gmemEmuActiveMask(uint32_t site) {
  return Grid::get().findActiveLanes(site);
}

void emulator::gmemEmuBarrier(uint32_t site) {
  Grid::get().barrier(site, /*needsAll=*/false);
}

void emulator::gmemEmuFullBarrier(uint32_t site) {
  Grid::get().barrier(site, /*needsAll=*/true);
}

void emulator::gmemEmuFence(uint32_t flags) {
  if (Grid &grid = Grid::get(); grid.races)
    Races::fence(grid.getThread(), flags);
}

float emulator::gmemEmuAtomicAdd(uint64_t address, float value) {
  bool flushes = !Grid::get().isLocal(address, sizeof(float));
  auto flush = [&](float x) {
    return flushes && std::fpclassify(x) == FP_SUBNORMAL
               ? std::copysign(0.0F, x)
               : x;
  };
  // A launch on another of the host's threads may share the element.
  auto *element = reinterpret_cast<float *>(address);
  float old = *element;
  float sum = 0;
  do
    sum = flush(flush(old) + flush(value));
  while (!__atomic_compare_exchange(element, &old, &sum, /*weak=*/false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
  return old;
}

void emulator::gmemEmuTrap(uint32_t site, const char *message) {
  Grid::get().fail(
      site, message ? std::string("fails the assertion: ") + message : "traps");
}

void emulator::gmemEmuExpect(uint32_t site, uint32_t holds, int64_t first,
                             int64_t second) {
  if (holds)
    return;
  Grid &grid = Grid::get();
  std::string message = grid.job.code.sites[site].opName;
  for (auto [field, value] : {std::pair("{0}", first), {"{1}", second}})
    if (size_t at = message.find(field); at != std::string::npos)
      message.replace(at, 3, std::to_string(value));
  grid.failPlainly(site, message);
}

void emulator::gmemEmuSendOrigin(uint32_t taint) {
  Grid::get().getThread().sentTaint = taint;
}

uint32_t emulator::gmemEmuReceiveOrigin() {
  return Grid::get().getThread().receivedTaint;
}

void emulator::gmemEmuPassOrigin(uint32_t slot, uint32_t taint) {
  std::vector<uint32_t> &passed = Grid::get().getThread().passedTaints;
  passed.resize(std::max<size_t>(passed.size(), slot + 1));
  passed[slot] = taint;
}

uint32_t emulator::gmemEmuTakeOrigin(uint32_t slot) {
  std::vector<uint32_t> &passed = Grid::get().getThread().passedTaints;
  return slot < passed.size() ? std::exchange(passed[slot], 0) : 0;
}

void emulator::gmemEmuUse(uint32_t site, uint32_t taint) {
  if (!taint)
    return;
  Grid &grid = Grid::get();
  grid.fail(
      taint / kWarpSize - 1,
      llvm::formatv("reads from lane {0}, which has exited, does not exist "
                    "or is not a member, and the result is used at {1}; "
                    "let every lane take part, or use `valid`",
                    taint % kWarpSize, grid.job.code.sites[site].location));
}

void emulator::gmemEmuTick() { Grid::get().tick(); }

uint64_t emulator::gmemEmuGrowStack(uint32_t site, uint64_t bytes) {
  Grid &grid = Grid::get();
  Thread &thread = grid.getThread();
  // The kernel's own frame and the innermost call's are not counted.
  constexpr uint64_t kUncountedBytes = 64;
  if (bytes > Chip::kStackBytes - kUncountedBytes - thread.stackBytes)
    grid.fail(site,
              llvm::formatv("overflows the stack: a GPU gives a thread {0} "
                            "bytes for recursion and for buffers of "
                            "run-time size; use a loop, or a fixed size",
                            Chip::kStackBytes));
  if (thread.worker->fiber->getRoom() <
      bytes + grid.job.code.frameBytes + kRuntimeStackBytes)
    grid.fail(site, "overflows the stack; use a loop");
  grid.tick();
  return std::exchange(thread.stackBytes, thread.stackBytes + bytes);
}

void emulator::gmemEmuRestoreStack(uint64_t taken) {
  Grid::get().getThread().stackBytes = taken;
}
