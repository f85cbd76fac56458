//===- Hardware.h - What all chips have -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_HARDWARE_H
#define GMEM_TARGET_HARDWARE_H

#include <array>
#include <cstdint>

namespace mlir::gmem {

constexpr unsigned kWarpSize = 32;

/// The part of `Chip` that is the same for all. It stands apart since the CUDA
/// runtime library needs it, and has no LLVM.
struct Hardware {
  static constexpr unsigned kMaxThreads = 1024;
  static constexpr std::array<int64_t, 3> kMaxBlock = {1024, 1024, 64};
  static constexpr std::array<int64_t, 3> kMaxGrid = {INT32_MAX, 65535, 65535};
  /// The most blocks of a cluster, and the most without the driver's consent.
  static constexpr unsigned kMaxClusterBlocks = 16;
  static constexpr unsigned kPortableClusterBlocks = 8;
  static constexpr uint64_t kMaxStaticSharedBytes = 49152;
  static constexpr uint64_t kMaxConstantBytes = 65536;
  static constexpr uint64_t kMaxLocalBytes = 524288;
  static constexpr uint64_t kMaxSmallParameterBytes = 4096;
  static constexpr uint64_t kMaxParameterBytes = 32764;
  /// What the driver gives a thread for recursion and run-time allocations.
  static constexpr uint64_t kStackBytes = 1024;
  /// The 32-bit registers of a multiprocessor, and the most of one thread. A
  /// thread gets a multiple of `kRegisterGranule`.
  static constexpr unsigned kRegisters = 65536;
  static constexpr unsigned kMaxThreadRegisters = 255;
  static constexpr unsigned kRegisterGranule = 8;
  /// The unit in which caches are filled.
  static constexpr unsigned kSectorBytes = 32;
  static constexpr unsigned kCacheLineBytes = 128;

  /// Shared memory's words are dealt out in turn to this many banks, and each
  /// serves one word at a time.
  static constexpr unsigned kBanks = 32;
  static constexpr unsigned kBankBytes = 4;
  /// The widest load or store of a thread: on every chip, and on those that
  /// have `Feature::Access256`.
  static constexpr unsigned kAccess128Bytes = 16;
  static constexpr unsigned kAccess256Bytes = 32;
  /// The most shared memory that a block may have on any chip.
  static constexpr uint64_t kLargestSharedBytes = uint64_t{227} * 1024;
};

} // namespace mlir::gmem

#endif // GMEM_TARGET_HARDWARE_H
