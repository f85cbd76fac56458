//===- ReadOnly.h - Bytes that must not change ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_READONLY_H
#define GMEM_EMULATOR_READONLY_H

#include <bitset>
#include <cstdint>
#include <optional>
#include <unordered_map>

namespace mlir::gmem::emulator {

/// A read-only load goes through a cache that stores do not update, and may be
/// moved past them. So no byte may be both loaded so and written in one launch,
/// in either order.
class ReadOnlyLedger {
public:
  /// Notes a write, or else a read-only load. If the other has touched one of
  /// these bytes, returns the site that last did so near them.
  std::optional<uint32_t> add(bool isWrite, uint32_t site, uint64_t address,
                              uint64_t bytes);

private:
  static constexpr uint64_t kPageBytes = 512;
  struct Uses {
    std::bitset<kPageBytes> bytes;
    uint32_t lastSite = 0;
  };

  /// The pages with read-only loads, and those with writes.
  std::unordered_map<uint64_t, Uses> loads, writes;
};

} // namespace mlir::gmem::emulator

#endif // GMEM_EMULATOR_READONLY_H
