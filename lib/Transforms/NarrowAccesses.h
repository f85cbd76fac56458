//===- NarrowAccesses.h - Where a wide access does not pay ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_NARROWACCESSES_H
#define GMEM_LIB_TRANSFORMS_NARROWACCESSES_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"

namespace mlir::gmem {

/// Marks accesses of one function as `gmem.narrow`.
class NarrowMarker {
public:
  explicit NarrowMarker(Operation *function);

  /// Marks those that are too short for a fast path.
  void markShort() const;
  /// Marks `op`, which a fast path leaves only its ragged cases, if that pays.
  void markEdge(AccessOpInterface op) const;

  /// Whether the function has barriers or collectives.
  bool doThreadsMeet() const { return threadsMeet; }

private:
  bool areAllShort(Block &block) const;

  Operation *function;
  /// Whether its threads wait for each other, so that each instruction of the
  /// slowest warp delays them all.
  bool threadsMeet = false;
};

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_NARROWACCESSES_H
