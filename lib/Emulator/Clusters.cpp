//===- Clusters.cpp - Blocks that work together ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The blocks of a *cluster* start together, and can use each other's shared
// memory. They have one barrier, in two halves. A thread first *arrives*, and
// may then do other work. Its *wait* ends when all threads have arrived:
//
//   thread A    write x, arrive . . . . . . wait
//   thread B                    arrive, wait, read x
//
// A block's memory may be used by another only between two such barriers: the
// first shows that it has started, and the second keeps it from ending.
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

void Grid::releaseCluster(Cluster &cluster) {
  if (!cluster.numArrived || cluster.numArrived < cluster.numAlive)
    return;
  cluster.numArrived = 0;
  ++cluster.numBarriers;
  cluster.passed = std::exchange(cluster.arriving, {});
  cluster.lastBrought = cluster.lastWaiter = {};
  cluster.lastJoined = cluster.passed;
  cluster.missedLast = cluster.exited;
  llvm::append_range(ready, std::exchange(cluster.waiting, {}));
}

void Grid::arriveAtCluster(uint32_t site, bool releases) {
  Cluster &cluster = *current->block->cluster;
  if (current->clusterBarrier)
    fail(site, "arrives at the cluster's barrier again before it has waited");
  current->clusterBarrier = cluster.numBarriers + 1;
  if (races && releases) {
    cluster.arriving.join(Races::releaseOwn(*current));
    if (!cluster.lastBrought.isCopyOf(current->knowledge.clock))
      cluster.arriving.join(cluster.lastBrought = current->knowledge.clock);
  }
  ++cluster.numArrived;
  releaseCluster(cluster);
}

void Grid::waitForCluster(uint32_t site, bool needsAll) {
  Cluster &cluster = *current->block->cluster;
  if (!current->clusterBarrier)
    fail(site, "waits at the cluster's barrier before it has arrived");
  current->site = site;
  if (cluster.numBarriers < current->clusterBarrier) {
    cluster.waiting.push_back(current);
    current->worker->fiber->suspend();
  }
  if (needsAll && cluster.missedLast)
    fail(site, "needs every thread of its cluster, but " +
                   describeThread(*cluster.missedLast) + " has exited");
  current->clusterBarrier = 0;
  current->block->hasMetCluster = true;
  Clock &known = current->knowledge.clock;
  if (!cluster.lastWaiter.isCopyOf(known)) {
    cluster.lastWaiter = cluster.lastJoined = known;
    cluster.lastJoined.join(cluster.passed);
  }
  known = cluster.lastJoined;
}

void Grid::leaveCluster(Thread &thread) {
  Block &block = *thread.block;
  Cluster &cluster = *block.cluster;
  --cluster.numAlive;
  cluster.numArrived -= thread.clusterBarrier > cluster.numBarriers;
  if (!cluster.exited && thread.clusterBarrier <= cluster.numBarriers)
    cluster.exited = thread.getNumber();
  releaseCluster(cluster);
  if (!races || cluster.blocks.size() == 1)
    return;
  block.knownAtExit.join(thread.knowledge.clock);
  if (block.numAlive)
    return;
  for (const auto &[visitor, access] : block.visits)
    if (!fault && !Races::includes(block.knownAtExit, access))
      fault = describe(visitor, access.site,
                       "uses the shared memory of block " +
                           Launch::format(block.id) +
                           ", which exits without waiting for that; put a "
                           "cluster sync before the end of the kernel");
}

void Grid::checkVisit(uint32_t site, const Block &owner) {
  if (&owner == current->block)
    return;
  std::string what = "uses the shared memory of block ";
  if (!owner.numAlive)
    fail(site, what + Launch::format(owner.id) +
                   ", which has exited; put a cluster sync before the end of "
                   "the kernel");
  if (!current->block->hasMetCluster)
    fail(site, what + Launch::format(owner.id) +
                   ", which may not have started; put a cluster sync first");
}

void emulator::gmemEmuClusterArrive(uint32_t site, uint32_t releases) {
  Grid::get().arriveAtCluster(site, releases);
}

void emulator::gmemEmuClusterWait(uint32_t site, uint32_t needsAll) {
  Grid::get().waitForCluster(site, needsAll);
}

uint64_t emulator::gmemEmuMapShared(uint32_t site, uint64_t address,
                                    uint32_t rank) {
  Grid &grid = Grid::get();
  std::vector<Block> &blocks = grid.getThread().block->cluster->blocks;
  const Block *owner = grid.findOwner(address, 0);
  if (!owner)
    grid.fail(site, "needs an address in shared memory");
  if (rank >= blocks.size())
    grid.fail(site, llvm::formatv("names block {0} of a cluster of {1}",
                                  static_cast<int32_t>(rank), blocks.size()));
  return address - owner->getSharedStart() + blocks[rank].getSharedStart();
}
