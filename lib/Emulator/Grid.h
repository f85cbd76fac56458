//===- Grid.h - The threads of one launch ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_GRID_H
#define GMEM_EMULATOR_GRID_H

#include "Races.h"
#include "ReadOnly.h"
#include "Report.h"
#include "gmem/Support/Fiber.h"
#include "gmem/Target/Host/EmulatorInterface.h"

#include <deque>
#include <list>
#include <map>

namespace mlir::gmem::emulator {

struct Block;
struct Cluster;
struct Warp;

/// The bytes from `first` up to `second`.
using Range = std::pair<uint64_t, uint64_t>;

/// What a thread needs only between its start and its exit. Workers are reused,
/// so threads that never wait can all share one.
struct Worker {
  explicit Worker(std::unique_ptr<Fiber> fiber) : fiber(std::move(fiber)) {}

  std::unique_ptr<Fiber> fiber;
  /// For each site, the sorted ranges that its last request asked for.
  std::vector<llvm::SmallVector<Range, 1>> wanted;
  /// For each site of a store, what was prefetched ahead of its next request.
  llvm::SmallDenseMap<uint32_t, Range> prefetched;
};

/// Bits of a collective's result: its predicate, and for a tile, that some
/// lane's mask leaves an item out.
constexpr uint64_t kPredicateBit = uint64_t{1} << 32;
constexpr uint64_t kMaskedBit = uint64_t{1} << 33;

/// The *taint* of a value that the shuffle at `site` read from an absent
/// `lane`. It is never zero, which is the taint of a defined value.
/// EmulatorInterface.h calls it the origin.
inline uint32_t makeTaint(uint32_t site, unsigned lane) {
  return (site + 1) * kWarpSize + lane;
}

/// The host's stack that the emulator's own functions may take.
constexpr uint64_t kRuntimeStackBytes = uint64_t{64} * 1024;

/// The operands with which a lane arrives at a collective.
struct Arrival {
  uint32_t site = 0;
  Collective collective = Collective::Sync;
  uint32_t mask = 0;
  uint64_t value = 0;
  uint32_t lane = 0, control = 0;
};

/// An asynchronous copy that has not been waited for.
struct Copy {
  uint32_t site;
  uint64_t target, source;
  uint32_t bytes, sourceBytes;
  /// That of a bulk copy, or else zero and the number of its group.
  uint64_t barrier, group;
};

struct Thread {
  Block *block;
  unsigned index;
  Worker *worker = nullptr;
  Arrival arrival = {};
  uint64_t result = 0;
  /// The site that it last polled or waited at.
  uint32_t site = 0;
  /// The taints of what it sends to a shuffle and gets from it.
  uint32_t sentTaint = 0, receivedTaint = 0;
  std::vector<uint32_t> passedTaints = {};
  /// What it has taken of the stack that a GPU would give it.
  uint64_t stackBytes = 0;
  Knowledge knowledge = {};
  std::vector<Copy> copies = {};
  uint64_t numCopyGroups = 0;
  /// The number of the cluster's barrier that it has yet to wait for, or zero.
  uint64_t clusterBarrier = 0;

  unsigned getLane() const { return index % kWarpSize; }
  Warp &getWarp() const;
  /// Its cluster's number in the launch, its block's rank there, and its index,
  /// as the digits of one number.
  uint64_t getNumber() const;
};

/// A bit for each lane.
struct Warp {
  uint32_t alive = 0;
  uint32_t waiting = 0;
  /// Those that have asked for the active lanes, and have no answer yet.
  uint32_t asking = 0;
  /// The block's time at the last sync of the whole warp.
  uint64_t syncTime = 0;
};

/// The tiles of a block at one site that some threads have yet to come to.
struct OpenTiles {
  struct Tile {
    uint64_t address;
    int64_t count;
    unsigned firstThread, numThreads;
  };
  std::deque<Tile> tiles;
  /// How many tiles all have come to, and how many each thread has.
  uint64_t numClosed = 0;
  std::vector<uint64_t> turns;
};

/// The words that other blocks send to a block.
struct Mailbox {
  uint32_t numMissing;
  /// Where those lie that have been sent, until the last one has.
  std::vector<uint64_t> targets = {};
  std::vector<Thread *> waiting = {};
};

struct Block {
  Cluster *cluster = nullptr;
  uint64_t firstThread = 0;
  Launch::Extent id;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  unsigned numAlive = 0;
  std::vector<Thread *> atBarrier;
  /// A thread there whose barrier needs the whole block.
  const Thread *needsAll = nullptr;
  struct alignas(256) Line {
    uint8_t bytes[256];
  };
  std::vector<Line> shared;
  /// For each byte of that, one more than the site of a copy to it that is
  /// under way, or zero.
  std::vector<uint32_t> arriving;
  Trace trace;
  std::map<uint32_t, OpenTiles> openTiles;
  /// Whether it has passed a barrier of its cluster.
  bool hasMetCluster = false;
  /// By their offsets in shared memory.
  std::map<uint64_t, Mailbox> mailboxes;

  // The rest is the race detector's.
  uint64_t time = 0, barrierTime = 0;
  Shadow shadow;
  /// The last access of each thread of another block to the shared memory.
  std::map<uint64_t, Access> visits;
  Clock knownAtExit;

  uint64_t getSharedStart() const {
    return reinterpret_cast<uint64_t>(shared.data());
  }
};

inline Warp &Thread::getWarp() const { return block->warps[index / kWarpSize]; }
inline uint64_t Thread::getNumber() const { return block->firstThread + index; }

/// Blocks that run at the same time. By default each is a cluster of its own.
struct Cluster {
  std::vector<Block> blocks;
  /// Its threads that have not exited, and those of them at its barrier.
  unsigned numAlive = 0, numArrived = 0;
  std::vector<Thread *> waiting;
  uint64_t numBarriers = 0;
  /// What threads have released for the next barrier, and for the last.
  Clock arriving, passed;
  /// Most threads have copies of one clock, and joining it costs as much as the
  /// cluster is large. So these are the clocks of the last thread to arrive and
  /// the last to wait, and the latter joined with `passed`.
  Clock lastBrought, lastWaiter, lastJoined;
  /// A thread that misses the next barrier, and one that missed the last.
  std::optional<uint64_t> exited, missedLast;
};

/// What the kernels of one module share.
struct Code {
  std::vector<Site> sites;
  /// The module's own variables and constants, and the constants alone.
  Memory globals, constants;
  uint64_t staticSharedBytes = 0, maxSharedBytes = 0;
  /// A bound on the host's stack that its functions take between two calls.
  uint64_t frameBytes = 0;
  bool hasReadOnlyLoads = false, checksRaces = false;
};

/// Runs the threads of a launch one at a time, in a fixed order. A cluster
/// starts when the last has ended, or when those under way seem to be waiting
/// for it.
class Grid {
public:
  struct Job {
    void (*kernel)(void **);
    void **arguments;
    Launch shape;
    uint64_t sharedBytes;
    const Code &code;
    const Memory &memory;
    Report *report;
  };

  explicit Grid(const Job &job) : job(job) {
    if (job.code.checksRaces)
      races.emplace(*this);
  }
  /// Runs for a moment, and says whether the launch has ended.
  llvm::Expected<bool> advance();
  uint64_t getNumPolls() const { return numPolls; }

  /// The grid whose thread is running.
  static Grid &get();

  // The rest is called by the running thread.

  Thread &getThread() const { return *current; }
  Launch::Extent getThreadId(const Thread &thread) const;

  /// Ends the launch.
  [[noreturn]] void fail(uint32_t site, const llvm::Twine &message);
  /// The same, with a message that does not follow the op's name.
  [[noreturn]] void failPlainly(uint32_t site, const llvm::Twine &message);
  /// The same, with a whole message.
  [[noreturn]] void stop(std::string message);

  /// Lets `advance` return if its time is up. No other thread runs in between.
  void tick();

  /// Lets other threads run before a volatile, ordered or atomic access.
  void poll(uint32_t site, Range range);
  /// Notes that memory changes, so threads that poll it are not stuck.
  void noteProgress() { idlePolls = 0; }

  /// Waits until all members have arrived at the same collective, and returns
  /// this lane's result.
  uint64_t arriveAndWait(const Arrival &arrival);
  /// Gives each other thread a turn, and returns the lanes of the warp that
  /// have come to `site` by then.
  uint32_t findActiveLanes(uint32_t site);
  void barrier(uint32_t site, bool needsAll);
  // These are in Clusters.cpp.
  void arriveAtCluster(uint32_t site, bool releases);
  void waitForCluster(uint32_t site, bool needsAll);
  /// Checks that the thread may use the shared memory of `owner`.
  void checkVisit(uint32_t site, const Block &owner);
  // These are in Mailboxes.cpp. Addresses are those of the thread's own block.
  void send(uint32_t site, uint32_t word, uint64_t target, uint32_t rank,
            uint64_t barrier);
  void receive(uint32_t site, uint64_t barrier);

  /// The block of the thread's cluster whose shared memory holds a range.
  Block *findOwner(uint64_t address, uint64_t bytes) const;

  /// Whether a range is in shared memory or on the thread's stack.
  bool isLocal(uint64_t address, uint64_t bytes) const;
  bool isShared(uint64_t address, uint64_t bytes) const {
    return findOwner(address, bytes);
  }
  /// Whether it is in an allocation or in one of the module's globals.
  bool isGlobal(uint64_t address, uint64_t bytes) const {
    return job.memory.contains(address, bytes) ||
           job.code.globals.contains(address, bytes);
  }

  // These name a thread by its number.
  std::string describe(uint64_t thread, uint32_t site,
                       const llvm::Twine &message) const;
  std::string describeThread(uint64_t thread) const;
  /// `owner` is the block in whose shared memory it lies, or null.
  std::string describeAddress(uint64_t address, const Block *owner) const;

  const Job job;
  ReadOnlyLedger readOnly;
  std::optional<Races> races;
  /// The copies under way, by where their source starts, and the longest so
  /// far.
  std::multimap<uint64_t, Copy> sources;
  uint64_t longestSource = 0;

private:
  bool admitCluster();
  void startBlock(Block &block);
  Launch::Extent getBlockId(uint64_t thread) const;
  void work();
  void retire(Thread &thread);
  void endBlock(Block &block);
  void leaveCluster(Thread &thread);
  void releaseCluster(Cluster &cluster);
  llvm::Error runThreads();
  /// Notes progress if the last poll changed memory.
  void checkPolled();
  void releaseBarrier(Block &block);
  void checkBarrier(const Block &block);
  /// Completes the collective that `thread` waits at, if all lanes are there.
  void tryCompleteCollective(Thread &thread);
  std::string locate(uint64_t thread, uint32_t site) const;
  std::optional<std::string> findStuckLane(const Block &block) const;
  std::string describeDeadlock();

  std::list<Cluster> clusters;
  int64_t numAdmitted = 0;
  std::deque<Thread *> ready;
  Thread *current = nullptr;
  std::deque<Worker> workers;
  std::vector<Worker *> idleWorkers;
  std::optional<std::string> fault;

  /// The polls since a thread last ended or a block began, and those since
  /// memory last changed.
  uint64_t pollsSinceTurnover = 0, idlePolls = 0;
  uint64_t numPolls = 0;
  /// The turns of threads and of loops that `advance` may still take.
  int64_t budget = 0;
  /// The count of all grids' progress, when this one last ran.
  uint64_t seenProgress = 0;
  /// What the last poll was about to access, and the bytes there before it.
  const void *polled = nullptr;
  llvm::SmallVector<uint8_t, 32> polledBytes;
};

/// What `lane` gets from a collective whose members are the bits of `present`.
/// `warp` points to the thread of lane 0. A shuffle also sets the lane's
/// `receivedTaint`.
uint64_t getCollectiveResult(Thread *warp, uint32_t present, unsigned lane);

/// Checks that no copy to a range of `owner`'s shared memory is under way.
void checkArrived(Grid &grid, uint32_t site, uint32_t flags, Range range,
                  const Block &owner);

/// Checks that no copy from a range that is about to be written is under way.
void checkNotCopied(Grid &grid, uint32_t site, Range range);

/// Takes a copy out of `grid.sources`.
void forgetSource(Grid &grid, const Copy &copy);

/// CUDA's `vprintf`.
int printFromDevice(const char *format, const char *arguments);

} // namespace mlir::gmem::emulator

#endif // GMEM_EMULATOR_GRID_H
