//===- Launch.h - What both runtimes share --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_LAUNCH_H
#define GMEM_TARGET_LAUNCH_H

#include "gmem/Target/Hardware.h"

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

namespace mlir::gmem {

struct Launch {
  using Extent = std::array<int64_t, 3>;
  Extent grid, block;
  int64_t dynamicSharedBytes = 0;
  /// The blocks of each cluster.
  Extent cluster = {1, 1, 1};

  int64_t getBlockThreads() const { return block[0] * block[1] * block[2]; }

  int64_t getClusterBlocks() const {
    return cluster[0] * cluster[1] * cluster[2];
  }

  static std::string format(const Extent &extent) {
    return "(" + std::to_string(extent[0]) + ", " + std::to_string(extent[1]) +
           ", " + std::to_string(extent[2]) + ")";
  }

  /// Says why no GPU would take this launch. The driver reads 32 bits of each
  /// size, and calls every such mistake an invalid value.
  std::optional<std::string> findProblem() const {
    auto fits = [](const Extent &extent, const Extent &most) {
      for (int axis = 0; axis < 3; ++axis)
        if (extent[axis] < 1 || extent[axis] > most[axis])
          return false;
      return true;
    };
    if (!fits(grid, Hardware::kMaxGrid))
      return "a grid of " + format(grid) +
             " blocks; each size must be from 1 to " +
             format(Hardware::kMaxGrid);
    if (!fits(block, Hardware::kMaxBlock) ||
        getBlockThreads() > Hardware::kMaxThreads)
      return "a block of " + format(block) +
             " threads; it must have from 1 to " +
             std::to_string(Hardware::kMaxThreads) + ", and at most " +
             std::to_string(Hardware::kMaxBlock[2]) + " along z";
    if (!fits(cluster, Hardware::kMaxBlock) ||
        getClusterBlocks() > Hardware::kMaxClusterBlocks)
      return "a cluster of " + format(cluster) +
             " blocks; it must have from 1 to " +
             std::to_string(Hardware::kMaxClusterBlocks);
    if (grid[0] % cluster[0] || grid[1] % cluster[1] || grid[2] % cluster[2])
      return "a grid of " + format(grid) +
             " blocks; it must be whole clusters of " + format(cluster);
    if (dynamicSharedBytes < 0 || dynamicSharedBytes > INT32_MAX)
      return std::to_string(dynamicSharedBytes) + " bytes of shared memory";
    return std::nullopt;
  }
};

/// The memory that the elements of a ranked memref descriptor span.
struct HostRange {
  HostRange(int64_t rank, const void *descriptor, int64_t elementBytes) {
    const auto *fields = static_cast<const int64_t *>(descriptor);
    int64_t first = fields[2];
    int64_t last = first;
    bool isEmpty = false;
    for (int64_t dim = 0; dim < rank; ++dim) {
      int64_t reach = (fields[3 + dim] - 1) * fields[3 + rank + dim];
      (reach < 0 ? first : last) += reach;
      isEmpty |= fields[3 + dim] == 0;
    }
    start = static_cast<char *const *>(descriptor)[1] + first * elementBytes;
    size = isEmpty ? 0 : (last - first + 1) * elementBytes;
  }

  char *start;
  uint64_t size;
};

/// Ends a host program, whose calls have no way to return an error. Destructors
/// are skipped, since they would call back into a runtime that has failed.
[[noreturn]] inline void exitWithError(const std::string &message) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", message.c_str());
  std::_Exit(EXIT_FAILURE);
}

} // namespace mlir::gmem

#endif // GMEM_TARGET_LAUNCH_H
