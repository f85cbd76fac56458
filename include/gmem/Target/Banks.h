//===- Banks.h - Bank conflicts in shared memory ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Shared memory's 32-bit words lie in 32 *banks*, in turn. In one *pass* each
// bank serves one word, to all lanes that want it. Each further pass that an
// instruction needs is a *conflict*:
//
//   word         0  1  2 .. 31 | 32 33 ..
//   bank         0  1  2 .. 31 |  0  1 ..     words 0 and 32 take two passes
//
// Accesses of 8 bytes are served half a warp at a time, and those of 16 bytes a
// quarter.
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_BANKS_H
#define GMEM_TARGET_BANKS_H

#include "gmem/Target/Hardware.h"

#include "llvm/ADT/ArrayRef.h"

#include <algorithm>

namespace mlir::gmem {

struct LaneAddress {
  uint32_t lane, address;
};

struct BankPasses {
  unsigned taken = 0, fewest = 0;
};

/// The passes of one instruction, in which each of `lanes` moves `bytes`
/// aligned bytes. The lanes may come in any order.
inline BankPasses countBankPasses(llvm::ArrayRef<LaneAddress> lanes,
                                  unsigned bytes) {
  // Wide accesses are aligned, so their first words decide.
  unsigned words = std::max(bytes / Hardware::kBankBytes, 1U);
  BankPasses passes;
  for (unsigned group = 0; group < words; ++group) {
    std::array<uint32_t, kWarpSize> seen;
    std::array<unsigned, Hardware::kBanks> load = {};
    auto *end = seen.data();
    for (auto [lane, address] : lanes) {
      uint32_t word = address / Hardware::kBankBytes;
      if (lane * words / kWarpSize != group ||
          std::find(seen.data(), end, word) != end)
        continue;
      *end++ = word;
      ++load[word % Hardware::kBanks];
    }
    passes.taken += *std::max_element(load.begin(), load.end());
    passes.fewest += end != seen.data();
  }
  return passes;
}

} // namespace mlir::gmem

#endif // GMEM_TARGET_BANKS_H
