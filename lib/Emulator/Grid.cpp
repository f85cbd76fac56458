//===- Grid.cpp - The threads of one launch -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each GPU thread is a fiber, and one runs at a time. It runs until it exits or
// needs other threads, and then the first of the `ready` queue takes over. At a
// collective, a lane *arrives* and waits. The last member to arrive computes
// the results of all, and queues them again:
//
//   lane 0    run, arrive . . . . . . . . . . . . . . run on
//   lane 1                run, arrive . . . . . . . . . . . . run on
//   lane 2                            run, arrive
//
// A barrier works in the same way for a block. To *poll* is to make a volatile,
// ordered or atomic access, with which a thread may be waiting for another. So
// it goes to the back of the queue first. If threads keep polling and none
// exits, a further block is started, as they may be waiting for that.
//
// There is a deadlock if the queue is empty while threads wait, or if threads
// poll for very long and no memory changes.
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <atomic>
#include <cstring>

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

/// About what a small GPU holds at once.
static constexpr size_t kMaxResidentBlocks = 64;
static constexpr size_t kMaxResidentThreads = 16384;
/// Allows a warp to poll a million times over and then give up by itself.
static constexpr uint64_t kMaxIdlePolls = uint64_t{1} << 26;

/// What a thread's stack holds beside the frames of the module's functions.
static constexpr uint64_t kSpareStackBytes = uint64_t{576} * 1024;

/// Counts the times that any grid has done more than poll. Another stream's or
/// thread's launch may be what this one is waiting for.
static std::atomic<uint64_t> allProgress;

static thread_local Grid *running = nullptr;

Grid &Grid::get() { return *running; }

static Launch::Extent delinearize(int64_t index, const Launch::Extent &sizes) {
  return {index % sizes[0], index / sizes[0] % sizes[1],
          index / sizes[0] / sizes[1]};
}

Launch::Extent Grid::getThreadId(const Thread &thread) const {
  return delinearize(thread.index, job.shape.block);
}

static Launch::Extent countClusters(const Launch &shape) {
  return {shape.grid[0] / shape.cluster[0], shape.grid[1] / shape.cluster[1],
          shape.grid[2] / shape.cluster[2]};
}

Launch::Extent Grid::getBlockId(uint64_t thread) const {
  auto number = static_cast<int64_t>(thread / Hardware::kMaxThreads);
  Launch::Extent id = delinearize(number / Hardware::kMaxClusterBlocks,
                                  countClusters(job.shape));
  Launch::Extent inner =
      delinearize(number % Hardware::kMaxClusterBlocks, job.shape.cluster);
  for (int axis = 0; axis < 3; ++axis)
    id[axis] = id[axis] * job.shape.cluster[axis] + inner[axis];
  return id;
}

void Grid::startBlock(Block &block) {
  unsigned size = job.shape.getBlockThreads();
  block.id = getBlockId(block.firstThread);
  block.numAlive = size;
  block.warps.resize(llvm::divideCeil(size, kWarpSize));
  block.shared.resize(llvm::divideCeil(job.sharedBytes, sizeof(Block::Line)));
  for (Block::Line &line : block.shared)
    llvm::fill(line.bytes, kPoisonByte);
  block.threads.reserve(size);
  for (unsigned index = 0; index < size; ++index) {
    block.warps[index / kWarpSize].alive |= 1U << (index % kWarpSize);
    ready.push_back(&block.threads.emplace_back(Thread{&block, index}));
  }
}

bool Grid::admitCluster() {
  Launch::Extent counts = countClusters(job.shape);
  size_t size = job.shape.getClusterBlocks();
  size_t numBlocks = (clusters.size() + 1) * size;
  if (delinearize(numAdmitted, counts)[2] == counts[2] ||
      numBlocks > kMaxResidentBlocks ||
      numBlocks * job.shape.getBlockThreads() > kMaxResidentThreads)
    return false;
  pollsSinceTurnover = 0;

  Cluster &cluster = clusters.emplace_back();
  cluster.numAlive = size * job.shape.getBlockThreads();
  cluster.blocks = std::vector<Block>(size);
  for (auto [rank, block] : llvm::enumerate(cluster.blocks)) {
    block.cluster = &cluster;
    block.firstThread = (numAdmitted * Hardware::kMaxClusterBlocks + rank) *
                        Hardware::kMaxThreads;
    startBlock(block);
  }
  ++numAdmitted;
  return true;
}

void Grid::work() {
  for (;;) {
    job.kernel(job.arguments);
    Worker *worker = std::exchange(current->worker, nullptr);
    idleWorkers.push_back(worker);
    worker->fiber->suspend();
  }
}

llvm::Expected<bool> Grid::advance() {
  constexpr int64_t kTurns = 1 << 14;
  llvm::SaveAndRestore<Grid *> scope(running, this);
  if (allProgress != seenProgress)
    noteProgress();
  uint64_t pollsBefore = numPolls;
  uint64_t idleBefore = idlePolls;
  budget = kTurns;
  if (llvm::Error error = runThreads())
    return error;
  // The host may free what was polled before this grid runs again.
  checkPolled();
  uint64_t polls = numPolls - pollsBefore;
  bool isWaiting = polls && idlePolls == idleBefore + polls;
  seenProgress = isWaiting ? allProgress.load() : ++allProgress;
  return clusters.empty();
}

llvm::Error Grid::runThreads() {
  while (!fault && (!clusters.empty() || admitCluster()) && budget-- > 0) {
    if (ready.empty())
      return llvm::createStringError(describeDeadlock());
    current = ready.front();
    ready.pop_front();
    if (!current->worker) {
      if (idleWorkers.empty())
        idleWorkers.push_back(&workers.emplace_back(Fiber::create(
            2 * job.code.frameBytes + kSpareStackBytes, [this] { work(); })));
      current->worker = idleWorkers.back();
      idleWorkers.pop_back();
      if (!current->worker->fiber)
        return llvm::createStringError("error: no memory for a thread's stack");
    }
    current->worker->fiber->resume();
    if (!fault && races)
      fault = races->settle();
    if (!fault && !current->worker)
      retire(*current);
  }
  return fault ? llvm::createStringError(*fault) : llvm::Error::success();
}

void Grid::tick() {
  if (--budget > 0)
    return;
  ready.push_front(current);
  current->worker->fiber->suspend();
}

Block *Grid::findOwner(uint64_t address, uint64_t bytes) const {
  for (Block &block : current->block->cluster->blocks) {
    uint64_t offset = address - block.getSharedStart();
    if (offset < job.sharedBytes && bytes <= job.sharedBytes - offset)
      return &block;
  }
  return nullptr;
}

bool Grid::isLocal(uint64_t address, uint64_t bytes) const {
  return isShared(address, bytes) ||
         current->worker->fiber->isOnStack(address, bytes);
}

void Grid::endBlock(Block &block) {
  if (job.report)
    job.report->add(block.trace);
  for (const auto &[site, open] : block.openTiles)
    if (!fault && !open.tiles.empty())
      fault = describe(block.firstThread + open.tiles.front().firstThread, site,
                       "needs every thread of its block, but thread " +
                           Launch::format(getThreadId(
                               block.threads[llvm::min_element(open.turns) -
                                             open.turns.begin()])) +
                           " has exited");
  polled = nullptr;
  if (Cluster *cluster = block.cluster; !cluster->numAlive)
    clusters.remove_if([&](const Cluster &other) { return &other == cluster; });
}

void Grid::retire(Thread &thread) {
  Block &block = *thread.block;
  pollsSinceTurnover = 0;
  noteProgress();
  for (const Copy &copy : thread.copies) {
    forgetSource(*this, copy);
    if (copy.barrier)
      fault = describe(thread.getNumber(), copy.site,
                       "is still under way when its thread exits");
  }
  --block.numAlive;
  leaveCluster(thread);
  if (!block.numAlive)
    return endBlock(block);
  // A lane that has exited counts as arrived.
  Warp &warp = thread.getWarp();
  warp.alive &= ~(1U << thread.getLane());
  for (unsigned lane = 0; warp.waiting && lane < kWarpSize; ++lane)
    if (warp.waiting >> lane & 1)
      tryCompleteCollective(
          block.threads[thread.index - thread.getLane() + lane]);
  releaseBarrier(block);
}

void Grid::checkPolled() {
  if (polled &&
      std::memcmp(polled, polledBytes.data(), polledBytes.size()) != 0)
    noteProgress();
  polled = nullptr;
}

void Grid::poll(uint32_t site, Range range) {
  checkPolled();
  ++numPolls;
  if (++idlePolls > kMaxIdlePolls)
    fail(site,
         llvm::formatv("is in a deadlock: threads have polled {0} times "
                       "and no memory has changed; {1} blocks run at once",
                       kMaxIdlePolls,
                       clusters.size() * job.shape.getClusterBlocks()));
  if (++pollsSinceTurnover > 4 * (ready.size() + 1))
    admitCluster();
  ready.push_back(current);
  current->worker->fiber->suspend();
  const auto *bytes = reinterpret_cast<const uint8_t *>(range.first);
  polled = bytes;
  polledBytes.assign(bytes, bytes + (range.second - range.first));
}

void Grid::barrier(uint32_t site, bool needsAll) {
  current->site = site;
  if (needsAll)
    current->block->needsAll = current;
  current->block->atBarrier.push_back(current);
  releaseBarrier(*current->block);
  current->worker->fiber->suspend();
}

/// Finds a thread that is elsewhere than the barrier needs it to be. Whole
/// warps may wait at different ones, but the lanes of one warp may not.
void Grid::checkBarrier(const Block &block) {
  for (const Thread &thread : block.threads) {
    uint32_t alive = thread.getWarp().alive;
    bool isAlive = alive >> thread.getLane() & 1;
    if (!isAlive && !block.needsAll)
      continue;
    const Thread &leader =
        block.needsAll ? *block.needsAll
                       : (&thread - thread.getLane())[llvm::countr_zero(alive)];
    if (isAlive && thread.site == leader.site)
      continue;
    fault = describe(
        leader.getNumber(), leader.site,
        llvm::formatv("needs every thread of its {0}, but thread {1} {2}",
                      block.needsAll ? "block" : "warp",
                      Launch::format(getThreadId(thread)),
                      isAlive
                          ? "waits at " + job.code.sites[thread.site].location
                          : "has exited"));
    return;
  }
}

void Grid::releaseBarrier(Block &block) {
  if (block.atBarrier.size() != block.numAlive)
    return;
  checkBarrier(block);
  if (races)
    Races::syncBlock(block);
  ++block.trace.phase;
  block.trace.sharedTurns.clear();
  block.needsAll = nullptr;
  llvm::append_range(ready, block.atBarrier);
  block.atBarrier.clear();
}

uint64_t Grid::arriveAndWait(const Arrival &arrival) {
  Thread &thread = *current;
  if (!(arrival.mask >> thread.getLane() & 1))
    fail(arrival.site,
         llvm::formatv(
             "is run by lane {0}, which is not in its member mask {1:x8}",
             thread.getLane(), arrival.mask));
  thread.arrival = arrival;
  thread.getWarp().waiting |= 1U << thread.getLane();
  tryCompleteCollective(thread);
  thread.worker->fiber->suspend();
  thread.sentTaint = 0;
  return thread.result;
}

uint32_t Grid::findActiveLanes(uint32_t site) {
  Thread &thread = *current;
  Warp &warp = thread.getWarp();
  Thread *lanes = &thread - thread.getLane();
  thread.site = site;
  warp.asking |= 1U << thread.getLane();
  ready.push_back(&thread);
  thread.worker->fiber->suspend();
  // The first lane to run again answers for all.
  if (warp.asking >> thread.getLane() & 1) {
    uint32_t found = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      if (warp.asking >> lane & 1 && lanes[lane].site == site)
        found |= 1U << lane;
    for (uint32_t rest = found; rest; rest &= rest - 1)
      lanes[llvm::countr_zero(rest)].result = found;
    warp.asking &= ~found;
  }
  return thread.result;
}

void Grid::tryCompleteCollective(Thread &thread) {
  Warp &warp = thread.getWarp();
  Thread *lanes = &thread - thread.getLane();
  uint32_t present = thread.arrival.mask & warp.alive;
  if (present & ~warp.waiting)
    return;
  for (uint32_t rest = present; rest; rest &= rest - 1) {
    const Arrival &other = lanes[llvm::countr_zero(rest)].arrival;
    if (other.site != thread.arrival.site || other.mask != thread.arrival.mask)
      return;
  }
  warp.waiting &= ~present;
  if (races && thread.arrival.collective == Collective::Sync)
    Races::syncLanes(lanes, present, thread.arrival.mask);
  for (uint32_t rest = present; rest; rest &= rest - 1) {
    unsigned lane = llvm::countr_zero(rest);
    lanes[lane].result = getCollectiveResult(lanes, present, lane);
    ready.push_back(&lanes[lane]);
  }
}

std::string Grid::describeThread(uint64_t thread) const {
  return "block " + Launch::format(getBlockId(thread)) + ", thread " +
         Launch::format(
             delinearize(thread % Hardware::kMaxThreads, job.shape.block));
}

std::string Grid::describeAddress(uint64_t address, const Block *owner) const {
  if (!owner)
    return job.memory.describe(address);
  return llvm::formatv("byte {0} of shared memory",
                       static_cast<int64_t>(address - owner->getSharedStart()));
}

std::string Grid::locate(uint64_t thread, uint32_t site) const {
  return job.code.sites[site].location + ": error: " + describeThread(thread) +
         ": ";
}

std::string Grid::describe(uint64_t thread, uint32_t site,
                           const llvm::Twine &message) const {
  return (locate(thread, site) + "'" + job.code.sites[site].opName + "' " +
          message)
      .str();
}

void Grid::fail(uint32_t site, const llvm::Twine &message) {
  failPlainly(site, "'" + job.code.sites[site].opName + "' " + message);
}

void Grid::failPlainly(uint32_t site, const llvm::Twine &message) {
  stop(locate(current->getNumber(), site) + message.str());
}

void Grid::stop(std::string message) {
  fault = std::move(message);
  current->worker->fiber->suspend();
  llvm_unreachable("a thread ran on after a fault");
}

/// Says why a lane of `block` waits at a collective for one that is elsewhere.
std::optional<std::string> Grid::findStuckLane(const Block &block) const {
  for (const Thread &thread : block.threads) {
    Warp warp = thread.getWarp();
    const Arrival &own = thread.arrival;
    if (!(warp.waiting >> thread.getLane() & 1))
      continue;
    for (uint32_t rest = own.mask & warp.alive; rest; rest &= rest - 1) {
      unsigned lane = llvm::countr_zero(rest);
      const Thread &other = (&thread - thread.getLane())[lane];
      std::string message;
      if (!(warp.waiting >> lane & 1))
        message =
            llvm::formatv("is in a deadlock: it waits for lane {0}, which "
                          "waits at the barrier at {1}",
                          lane, job.code.sites[other.site].location);
      else if (other.arrival.site != own.site)
        message =
            llvm::formatv("is in a deadlock: lanes meet at different "
                          "collectives, as lane {0} waits at {1}",
                          lane, job.code.sites[other.arrival.site].location);
      else if (other.arrival.mask != own.mask)
        message =
            llvm::formatv("is in a deadlock: it has member mask {0:x8}, but "
                          "lane {1} has {2:x8}",
                          own.mask, lane, other.arrival.mask);
      if (!message.empty())
        return describe(thread.getNumber(), own.site, message);
    }
  }
  return std::nullopt;
}

/// Every thread waits, and a barrier that all wait at would have opened. So
/// some wait at a collective or for their cluster, and others elsewhere.
std::string Grid::describeDeadlock() {
  Cluster &cluster = clusters.front();
  for (const Block &block : cluster.blocks)
    if (std::optional<std::string> message = findStuckLane(block))
      return *message;
  for (const Block &block : cluster.blocks)
    for (const Mailbox &box : llvm::make_second_range(block.mailboxes))
      if (!box.waiting.empty())
        return describe(box.waiting[0]->getNumber(), box.waiting[0]->site,
                        "is in a deadlock: it needs every thread of its "
                        "cluster, but some have exited or wait elsewhere");
  for (const Block &block : cluster.blocks)
    for (const Thread *other : block.atBarrier)
      if (other->clusterBarrier <= cluster.numBarriers)
        return describe(cluster.waiting[0]->getNumber(),
                        cluster.waiting[0]->site,
                        "is in a deadlock: it waits for " +
                            describeThread(other->getNumber()) +
                            ", which waits at the barrier at " +
                            job.code.sites[other->site].location);
  llvm_unreachable("a deadlock with no thread to blame");
}
