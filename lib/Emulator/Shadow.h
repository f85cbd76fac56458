//===- Shadow.h - The recent accesses to each byte --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_SHADOW_H
#define GMEM_EMULATOR_SHADOW_H

#include "Clock.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <memory>

namespace mlir::gmem::emulator {

/// The threads with which an access is atomic, from the fewest to the most.
enum class Reach : uint8_t { Block, Cluster, Device, None };

struct Access {
  /// See `Thread::getNumber`.
  uint64_t thread;
  /// The time of the thread's block.
  uint64_t time : 37;
  uint64_t site : 24;
  uint64_t writes : 1;
  Reach reach : 2;
};

/// What the race detector remembers of global memory, or of one block's shared
/// memory.
class Shadow {
public:
  using History = llvm::SmallVector<Access, 8>;

  /// Lets `edit` change the history of each run of bytes that share one.
  void
  update(uint64_t address, uint64_t bytes,
         llvm::function_ref<void(uint64_t address, uint64_t bytes, History &)>
             edit);

  /// What has been released at each 32-bit word, and for which group of
  /// threads.
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, Clock> released;

private:
  static constexpr uint64_t kPageBytes = 256;

  /// The position in `links` of each byte's history, or zero.
  using Page = std::array<uint32_t, kPageBytes>;

  struct Link {
    Access access;
    uint32_t next;
    /// In the first link of a history: the number of bytes that have it.
    uint32_t bytes;
  };

  Page &getPage(uint64_t number);
  /// Gives a history to `bytes` bytes, or takes it away from them.
  uint32_t add(const History &history, uint32_t bytes);
  void remove(uint32_t first, uint32_t bytes, History &history);

  llvm::DenseMap<uint64_t, std::unique_ptr<Page>> pages;
  llvm::SmallVector<Link, 1> links{Link()};
  uint32_t firstFree = 0;
};

} // namespace mlir::gmem::emulator

#endif // GMEM_EMULATOR_SHADOW_H
