//===- Congruence.h - The low bits of an address --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_CONGRUENCE_H
#define GMEM_SUPPORT_CONGRUENCE_H

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cstdint>

namespace mlir::gmem {

/// Says that an address is `residue` modulo `modulus`, a power of two.
struct Congruence {
  uint64_t residue = 0;
  uint64_t modulus = 1;

  /// What holds `bytes` further on.
  Congruence operator+(int64_t bytes) const {
    return {(residue + bytes) & (modulus - 1), modulus};
  }

  /// What holds an unknown multiple of `stride` further on.
  Congruence afterStrides(uint64_t stride) const {
    uint64_t common = llvm::MinAlign(modulus, stride);
    return {residue & (common - 1), common};
  }

  /// The largest power of two that is known to divide the address.
  uint64_t getAlignment() const { return llvm::MinAlign(modulus, residue); }

  bool operator==(const Congruence &other) const {
    return residue == other.residue && modulus == other.modulus;
  }
};

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_CONGRUENCE_H
