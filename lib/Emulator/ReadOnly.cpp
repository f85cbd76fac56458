//===- ReadOnly.cpp - Bytes that must not change --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReadOnly.h"

#include <algorithm>

using namespace mlir::gmem::emulator;

std::optional<uint32_t> ReadOnlyLedger::add(bool isWrite, uint32_t site,
                                            uint64_t address, uint64_t bytes) {
  const auto &others = isWrite ? loads : writes;
  while (bytes) {
    uint64_t page = address / kPageBytes;
    uint64_t count = std::min(bytes, kPageBytes - address % kPageBytes);
    std::bitset<kPageBytes> touched;
    touched = touched.set() >> (kPageBytes - count) << (address % kPageBytes);
    if (auto other = others.find(page);
        other != others.end() && (other->second.bytes & touched).any())
      return other->second.lastSite;
    Uses &own = (isWrite ? writes : loads)[page];
    own.bytes |= touched;
    own.lastSite = site;
    address += count;
    bytes -= count;
  }
  return std::nullopt;
}
