//===- Races.cpp - Finds data races ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Two accesses to a byte *race* if one writes, they are not both atomic, and
// neither *happens before* the other. An access happens before another if a
// chain of syncs, barriers, releases and acquires leads from it to the other:
//
//   thread A    write x . . barrier
//   thread B                barrier . . release flag
//   thread C                                  acquire flag . . read x
//
// Each block counts such events, and stamps its accesses with that *time*. A
// thread then only has to know, for other threads, the time up to which their
// accesses happen before its own. For its own block and warp that is the time
// of their last barrier or sync. The rest is in its Clock.
//
// Of each kind of access, a byte keeps the latest, and one other that does not
// happen before it: that of the thread whose number is farthest from its own.
// Logical warps, warps, blocks and clusters nest. So a sync that orders these
// two has also ordered every thread in between.
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

static constexpr uint64_t kMaxThreads = Hardware::kMaxThreads;
static constexpr uint64_t kWordBytes = 4;

//===----------------------------------------------------------------------===//
// What happens before what
//===----------------------------------------------------------------------===//

// A clock has keys for each thread of a block, for each warp, and for all.
static uint64_t getThreadKey(uint64_t thread) {
  return thread / kMaxThreads * 2 * kMaxThreads + thread % kMaxThreads;
}
static uint64_t getWarpKey(uint64_t thread) {
  return getThreadKey(thread & -kMaxThreads) + kMaxThreads +
         thread % kMaxThreads / kWarpSize;
}
static uint64_t getBlockKey(uint64_t thread) {
  return getThreadKey(thread) | (2 * kMaxThreads - 1);
}

bool Races::includes(const Clock &clock, const Access &access) {
  return !clock.isEmpty() &&
         (access.time < clock.get(getBlockKey(access.thread)) ||
          access.time < clock.get(getThreadKey(access.thread)) ||
          access.time < clock.get(getWarpKey(access.thread)));
}

static bool happensBefore(const Access &access, const Thread &thread) {
  uint64_t distance = access.thread ^ thread.getNumber();
  const Knowledge &known = thread.knowledge;
  if (!distance ||
      (distance < kMaxThreads && access.time < thread.block->barrierTime))
    return true;
  if (distance < kWarpSize &&
      (access.time < thread.getWarp().syncTime ||
       (known.more &&
        access.time < known.more->lanes[access.thread % kWarpSize])))
    return true;
  return Races::includes(known.clock, access);
}

Clock Races::releaseOwn(Thread &thread) {
  uint64_t number = thread.getNumber();
  Clock own(getThreadKey(number), ++thread.block->time);
  own.join({getWarpKey(number), thread.getWarp().syncTime});
  own.join({getBlockKey(number), thread.block->barrierTime});
  if (thread.knowledge.more)
    for (auto [lane, time] : llvm::enumerate(thread.knowledge.more->lanes))
      own.join({getThreadKey(number - thread.getLane() + lane), time});
  return own;
}

Clock Races::release(Thread &thread) {
  Clock own = releaseOwn(thread);
  own.join(thread.knowledge.clock);
  return own;
}

/// Lets each of some threads that have met know what the others do.
template <typename Threads>
static void share(Threads &&threads) {
  Knowledge all;
  for (const Thread &thread : threads) {
    all.clock.join(thread.knowledge.clock);
    // A fence has made the thread's accesses arrive, whichever thread says so.
    for (unsigned reach = 0; thread.knowledge.more && reach < 3; ++reach)
      for (auto part : {&Knowledge::More::fenced, &Knowledge::More::observed})
        if (const Clock &own = (*thread.knowledge.more.*part)[reach];
            !own.isEmpty())
          (all.getMore().*part)[reach].join(own);
  }
  if (all.clock.isEmpty() && !all.more)
    return;
  for (Thread &thread : threads) {
    thread.knowledge.clock = all.clock;
    if (!all.more)
      continue;
    thread.knowledge.getMore().fenced = all.more->fenced;
    thread.knowledge.more->observed = all.more->observed;
  }
}

void Races::syncLanes(Thread *warp, uint32_t present, uint32_t mask) {
  uint64_t now = ++warp->block->time;
  llvm::SmallVector<Thread *, kWarpSize> members;
  for (uint32_t rest = present; rest; rest &= rest - 1)
    members.push_back(warp + llvm::countr_zero(rest));
  share(llvm::make_pointee_range(members));
  if (mask == UINT32_MAX) {
    warp->getWarp().syncTime = now;
    return;
  }
  std::array<uint64_t, kWarpSize> lanes = {};
  for (Thread *member : members)
    for (auto [lane, time] : llvm::enumerate(member->knowledge.getMore().lanes))
      lanes[lane] = mask >> lane & 1 ? now : std::max(lanes[lane], time);
  for (Thread *member : members)
    member->knowledge.more->lanes = lanes;
}

void Races::syncBlock(Block &block) {
  block.barrierTime = ++block.time;
  share(block.threads);
}

static Reach getScope(uint32_t flags) {
  if (flags & kBlockScope)
    return Reach::Block;
  return flags & kClusterScope ? Reach::Cluster : Reach::Device;
}

/// Names the block, the cluster or the grid of a thread.
static uint64_t getGroup(uint64_t thread, Reach reach) {
  if (reach == Reach::Device)
    return 0;
  return reach == Reach::Block
             ? 2 * (thread / kMaxThreads) + 1
             : 2 * (thread / kMaxThreads / Hardware::kMaxClusterBlocks) + 2;
}

void Races::fence(Thread &thread, uint32_t flags) {
  Knowledge::More &more = thread.knowledge.getMore();
  unsigned count = static_cast<unsigned>(getScope(flags)) + 1;
  for (unsigned reach = 0; flags & kAcquires && reach < count; ++reach)
    thread.knowledge.clock.join(std::exchange(more.observed[reach], {}));
  Clock all = flags & kReleases ? release(thread) : Clock();
  for (unsigned reach = 0; reach < count; ++reach)
    more.fenced[reach].join(all);
}

/// Calls `visit` for each word of an atomic access and each group in its scope.
template <typename Visit>
static void forEachChannel(const Thread &thread, uint64_t address,
                           uint64_t bytes, uint32_t flags, Visit visit) {
  for (uint64_t word = address / kWordBytes;
       word * kWordBytes < address + bytes; ++word)
    for (unsigned reach = 0; reach <= static_cast<unsigned>(getScope(flags));
         ++reach)
      visit(reach, std::pair(word, getGroup(thread.getNumber(),
                                            static_cast<Reach>(reach))));
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

static bool areAtomic(const Access &a, const Access &b) {
  auto reaches = [](const Access &from, const Access &to) {
    return from.reach != Reach::None &&
           getGroup(from.thread, from.reach) == getGroup(to.thread, from.reach);
  };
  return reaches(a, b) && reaches(b, a);
}

/// Adds `access` to a history, and gives an earlier one that it races with.
static std::optional<Access> record(const Thread &thread, const Access &access,
                                    Shadow::History &history) {
  std::optional<Access> conflict;
  std::optional<Access> farthest;
  size_t kept = 0;
  for (Access earlier : history) {
    bool isOrdered = happensBefore(earlier, thread);
    // A read is the better find, since no value excuses it.
    if (!isOrdered && (earlier.writes || access.writes) &&
        !areAtomic(earlier, access) && (!conflict || conflict->writes))
      conflict = earlier;
    if (earlier.writes != access.writes || earlier.reach != access.reach) {
      if (!isOrdered || !access.writes || access.reach != Reach::None)
        history[kept++] = earlier;
    } else if (!isOrdered &&
               (!farthest || (earlier.thread ^ access.thread) >
                                 (farthest->thread ^ access.thread))) {
      farthest = earlier;
    }
  }
  history.truncate(kept);
  if (farthest)
    history.push_back(*farthest);
  history.push_back(access);
  return conflict;
}

void Races::check(Thread &thread, uint32_t site, uint64_t address,
                  uint64_t bytes, uint32_t flags, Block *owner, bool isCopy) {
  bool writes = flags & kWrites;
  Shadow &shadow = owner ? owner->shadow : global;
  Knowledge &known = thread.knowledge;
  if (flags & kPolls && !shadow.released.empty())
    forEachChannel(thread, address, bytes, flags, [&](unsigned reach, auto at) {
      if (Clock seen = shadow.released.lookup(at); !seen.isEmpty())
        (flags & kAcquires ? known.clock : known.getMore().observed[reach])
            .join(seen);
    });

  Access access{thread.getNumber(), thread.block->time, site, writes,
                flags & kAtomic ? getScope(flags) : Reach::None};
  if (owner && owner != thread.block)
    owner->visits[access.thread] = access;
  shadow.update(
      address, bytes,
      [&](uint64_t start, uint64_t count, Shadow::History &history) {
        std::optional<Access> earlier = record(thread, access, history);
        if (!earlier)
          return;
        Race race{access, *earlier, start, count, owner};
        // An update also reads.
        if (!writes || !earlier->writes || flags & kPolls || isCopy)
          grid.stop(describe(race));
        suspects.emplace_back(
            race, std::string(reinterpret_cast<const char *>(start), count));
      });

  if (!writes || !(flags & kAtomic) || !(flags & kReleases || known.more))
    return;
  Clock all = flags & kReleases ? release(thread) : Clock();
  forEachChannel(thread, address, bytes, flags, [&](unsigned reach, auto at) {
    const Clock &given = flags & kReleases ? all : known.more->fenced[reach];
    // What has just been acquired from here is part of that already.
    if (flags & kAcquires && flags & kReleases)
      shadow.released[at] = given;
    else if (!given.isEmpty())
      shadow.released[at].join(given);
  });
}

std::optional<std::string> Races::settle() {
  for (const auto &[race, before] : suspects)
    if (std::memcmp(reinterpret_cast<const void *>(race.address), before.data(),
                    race.bytes) != 0)
      return describe(race);
  suspects.clear();
  return std::nullopt;
}

static llvm::StringRef advise(const Access &a, const Access &b) {
  if (a.reach != Reach::None && b.reach != Reach::None)
    return "give both a scope that holds the other thread";
  if ((a.thread ^ b.thread) < kWarpSize)
    return "put a warp sync or a barrier between them";
  if ((a.thread ^ b.thread) < kMaxThreads)
    return "put a barrier between them";
  if (getGroup(a.thread, Reach::Cluster) == getGroup(b.thread, Reach::Cluster))
    return "put a cluster sync between them";
  return "make both atomic, or order them by a release and an acquire";
}

std::string Races::describe(const Race &race) const {
  auto getVerb = [](const Access &access) {
    return access.writes ? "writes" : "reads";
  };
  return grid.describe(
      race.later.thread, race.later.site,
      llvm::formatv("is in a data race: it {0} {1} bytes at {2}, which {3} {4} "
                    "at {5}; {6}",
                    getVerb(race.later), race.bytes,
                    grid.describeAddress(race.address, race.owner),
                    grid.describeThread(race.earlier.thread),
                    getVerb(race.earlier),
                    grid.job.code.sites[race.earlier.site].location,
                    advise(race.later, race.earlier)));
}
