//===- Memory.h - The emulator's global memory ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_MEMORY_H
#define GMEM_EMULATOR_MEMORY_H

#include "llvm/Support/Error.h"

#include <cstdint>
#include <map>

namespace mlir::gmem::emulator {

/// What fresh memory holds: a NaN or a huge number in every type.
constexpr uint8_t kPoisonByte = 0x7f;

/// The host memory that kernels may touch.
class Memory {
public:
  Memory() = default;
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  ~Memory();

  /// Poisoned, 256-byte aligned, and at an address never used before.
  llvm::Expected<void *> allocate(uint64_t size);
  llvm::Error free(void *pointer);

  /// Lets kernels touch memory that belongs to the host, or stops them.
  void share(const void *pointer, uint64_t size);
  void unshare(const void *pointer);

  bool contains(uint64_t address, uint64_t size) const;

  /// Whether some of the range is an allocation's, but not all of it.
  bool overruns(uint64_t address, uint64_t size) const;

  /// `address`, and where it lies in relation to an allocation near it.
  std::string describe(uint64_t address) const;

private:
  struct Allocation {
    uint64_t size;
    bool isLive = true;
  };

  /// Asking for the same addresses in each run makes messages repeatable.
  static constexpr uint64_t kFirstAddress = uint64_t{1} << 45;

  std::map<uint64_t, Allocation> allocations;
  /// Views of one array may overlap.
  std::multimap<uint64_t, uint64_t> shared;
  uint64_t next = kFirstAddress;
};

} // namespace mlir::gmem::emulator

#endif // GMEM_EMULATOR_MEMORY_H
