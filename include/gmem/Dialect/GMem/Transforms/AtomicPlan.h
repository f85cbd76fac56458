//===- AtomicPlan.h - Which atomics a chip has ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_ATOMICPLAN_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_ATOMICPLAN_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Target/Chip.h"

namespace mlir::gmem {

/// An atomic update, apart from its address and its size.
struct Update {
  AtomicKind kind;
  Type element;
  bool isShared = false;

  /// Whether some chip has one instruction that updates `bytes` bytes.
  bool isInstruction(unsigned bytes) const;
  /// What that instruction needs, if not every chip has it.
  std::optional<Feature> getFeature(unsigned bytes) const;

  /// Whether `chip` updates `bytes` bytes with one instruction. If not, it
  /// takes a compare-and-swap loop.
  bool isNative(unsigned bytes, const Chip &chip) const;
  /// The most bytes that `chip` updates at once, in either way.
  unsigned getWidest(const Chip &chip) const;
};

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_ATOMICPLAN_H
