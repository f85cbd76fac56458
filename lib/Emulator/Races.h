//===- Races.h - Finds data races -------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_RACES_H
#define GMEM_EMULATOR_RACES_H

#include "Shadow.h"

#include "gmem/Target/Hardware.h"

#include <optional>
#include <string>

namespace mlir::gmem::emulator {

struct Block;
struct Thread;
class Grid;

/// The accesses of other threads that happen before a thread's next one, beyond
/// those that its block's barriers and its whole warp's syncs order.
struct Knowledge {
  Clock clock;

  /// The part that few threads need.
  struct More {
    /// For each lane of the warp, the time before which its accesses are known.
    std::array<uint64_t, kWarpSize> lanes = {};
    /// For each reach: what the last fence would release, and what the next
    /// would acquire.
    std::array<Clock, 3> fenced, observed;
  };
  std::unique_ptr<More> more;

  More &getMore() {
    if (!more)
      more = std::make_unique<More>();
    return *more;
  }
};

/// The race detector of one launch. `flags` are `AccessFlags`.
class Races {
public:
  explicit Races(Grid &grid) : grid(grid) {}

  /// Checks an access that is about to be made. `owner` is the block whose
  /// shared memory it is to, or null. A write that is `isCopy` races with
  /// another even if they have the same value.
  void check(Thread &thread, uint32_t site, uint64_t address, uint64_t bytes,
             uint32_t flags, Block *owner, bool isCopy = false);

  /// Describes the race of the last write, if that changed what another thread
  /// had written. It must be called before memory changes again.
  std::optional<std::string> settle();

  static void fence(Thread &thread, uint32_t flags);
  /// `present` are the lanes that have met at a sync with this member mask.
  static void syncLanes(Thread *warp, uint32_t present, uint32_t mask);
  static void syncBlock(Block &block);

  /// All that happens before the thread's next access, to hand to others.
  static Clock release(Thread &thread);
  /// The same, less what is in the thread's own clock.
  static Clock releaseOwn(Thread &thread);
  static bool includes(const Clock &clock, const Access &access);

private:
  struct Race {
    Access later, earlier;
    uint64_t address, bytes;
    const Block *owner;
  };

  std::string describe(const Race &race) const;

  Grid &grid;
  Shadow global;
  /// Writes that race unless the bytes stay as they are here.
  llvm::SmallVector<std::pair<Race, std::string>, 1> suspects;
};

} // namespace mlir::gmem::emulator

#endif // GMEM_EMULATOR_RACES_H
