//===- Grid.h - The threads of one launch ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_RUNTIME_EMULATOR_GRID_H
#define GMEM_RUNTIME_EMULATOR_GRID_H

#include "Fiber.h"
#include "Report.h"
#include "gmem/Runtime/Emulator/Interface.h"

#include <deque>
#include <list>

namespace mlir::gmem::emulator {

constexpr unsigned kWarpSize = 32;

struct Block;

/// The bytes from `first` up to `second`.
using Range = std::pair<uint64_t, uint64_t>;

/// What a thread needs only while it is under way, which most need in turn.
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

/// A lane's part in a collective.
struct Meeting {
  uint32_t site = 0;
  Collective collective = Collective::Sync;
  uint32_t mask = 0;
  uint64_t value = 0;
  uint32_t lane = 0, control = 0;
};

struct Thread {
  Block *block;
  unsigned index;
  Worker *worker = nullptr;
  Meeting meeting = {};
  uint64_t result = 0;
  /// The site that it last polled or waited at.
  uint32_t site = 0;

  unsigned getLane() const { return index % kWarpSize; }
};

/// A bit for each lane.
struct Warp {
  uint32_t alive = 0;
  uint32_t waiting = 0;
};

struct Block {
  Launch::Extent id;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  unsigned numAlive = 0;
  std::vector<Thread *> atBarrier;
  struct alignas(256) Line {
    uint8_t bytes[256];
  };
  std::vector<Line> shared;
  Trace trace;
};

/// Runs the threads of a launch one at a time, in a fixed order. A block starts
/// when the last has ended, or when those under way seem to be waiting for it.
class Grid {
public:
  struct Job {
    void (*kernel)(void **);
    void **arguments;
    Launch shape;
    uint64_t sharedBytes;
    llvm::ArrayRef<Site> sites;
    const Memory &memory;
    const Memory &globals;
    Report *report;
  };

  explicit Grid(const Job &job) : job(job) {}
  llvm::Error run();

  /// The grid whose thread is running.
  static Grid &get();

  // The rest is called by the running thread.

  Thread &getThread() const { return *current; }
  Launch::Extent getThreadId(const Thread &thread) const;

  /// Ends the launch.
  [[noreturn]] void fail(uint32_t site, const llvm::Twine &message);

  /// Lets other threads run before a volatile, ordered or atomic access.
  void poll(uint32_t site, Range range);
  /// Notes that memory changes, so threads that poll it are not stuck.
  void noteProgress() { idlePolls = 0; }

  uint64_t meet(const Meeting &meeting);
  void barrier(uint32_t site);

  const Job job;

private:
  bool admitBlock();
  void work();
  void retire(Thread &thread);
  void releaseBarrier(Block &block);
  /// Completes the collective that `thread` waits at, if all lanes are there.
  void tryMeeting(Thread &thread);
  std::string describe(const Thread &thread, uint32_t site,
                       const llvm::Twine &message) const;
  std::string describeDeadlock();

  std::list<Block> blocks;
  int64_t numAdmitted = 0;
  std::deque<Thread *> ready;
  Thread *current = nullptr;
  std::deque<Worker> workers;
  std::vector<Worker *> idleWorkers;
  std::optional<std::string> fault;

  /// Polls since a thread ended or a block began, and since memory changed.
  uint64_t hungryPolls = 0, idlePolls = 0;
  /// What the last poll was about to access, and the bytes there before it.
  const void *polled = nullptr;
  llvm::SmallVector<uint8_t, 32> polledBytes;
};

/// What `lane` gets from a collective whose members are the bits of `present`.
/// `warp` points to the thread of lane 0.
uint64_t getCollectiveResult(const Thread *warp, uint32_t present,
                             unsigned lane);

/// CUDA's `vprintf`.
int printFromDevice(const char *format, const char *arguments);

} // namespace mlir::gmem::emulator

#endif // GMEM_RUNTIME_EMULATOR_GRID_H
