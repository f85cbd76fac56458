//===- Mailboxes.cpp - Words that blocks send to each other ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A word that is sent counts as a copy under way (see Copies.cpp), so nothing
// may touch it until a thread of its block has received all words of the
// mailbox. Receiving orders no other access, so the race detector ignores it.
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include <cstring>

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

static constexpr uint64_t kWordBytes = 4, kBarrierBytes = 8;

static uint64_t getOffset(Grid &grid, uint32_t site, uint64_t address,
                          uint64_t bytes) {
  Block *block = grid.getThread().block;
  if (address % bytes || grid.findOwner(address, bytes) != block)
    grid.fail(site, "needs an aligned address in its block's shared memory");
  return address - block->getSharedStart();
}

static Mailbox &findMailbox(Grid &grid, uint32_t site, Block &owner,
                            uint64_t barrier) {
  auto found =
      owner.mailboxes.find(getOffset(grid, site, barrier, kBarrierBytes));
  if (found == owner.mailboxes.end())
    grid.fail(site, "needs a mailbox in block " + Launch::format(owner.id));
  return found->second;
}

void Grid::send(uint32_t site, uint32_t word, uint64_t target, uint32_t rank,
                uint64_t barrier) {
  uint64_t offset = getOffset(*this, site, target, kWordBytes);
  uint64_t address = gmemEmuMapShared(site, target, rank);
  Block &owner = current->block->cluster->blocks[rank];
  checkVisit(site, owner);
  Mailbox &box = findMailbox(*this, site, owner, barrier);
  if (!box.numMissing)
    fail(site, "sends more words than its mailbox is for");
  checkArrived(*this, site, kWrites, {address, address + kWordBytes}, owner);
  std::memcpy(reinterpret_cast<void *>(address), &word, kWordBytes);
  owner.arriving.resize(job.sharedBytes);
  std::fill_n(&owner.arriving[offset], kWordBytes, site + 1);
  box.targets.push_back(offset);
  if (!--box.numMissing)
    llvm::append_range(ready, std::exchange(box.waiting, {}));
}

void Grid::receive(uint32_t site, uint64_t barrier) {
  Block &block = *current->block;
  Mailbox &box = findMailbox(*this, site, block, barrier);
  current->site = site;
  if (box.numMissing) {
    box.waiting.push_back(current);
    current->worker->fiber->suspend();
  }
  for (uint64_t offset : std::exchange(box.targets, {}))
    std::fill_n(&block.arriving[offset], kWordBytes, 0);
}

void emulator::gmemEmuOpenMailbox(uint32_t site, uint64_t barrier,
                                  uint32_t words) {
  Grid &grid = Grid::get();
  uint64_t offset = getOffset(grid, site, barrier, kBarrierBytes);
  if (!grid.getThread().block->mailboxes.insert({offset, {words}}).second)
    grid.fail(site, "opens a mailbox twice");
}

void emulator::gmemEmuSend(uint32_t site, uint32_t word, uint64_t target,
                           uint32_t rank, uint64_t barrier) {
  Grid::get().send(site, word, target, rank, barrier);
}

void emulator::gmemEmuReceive(uint32_t site, uint64_t barrier) {
  Grid::get().receive(site, barrier);
}
