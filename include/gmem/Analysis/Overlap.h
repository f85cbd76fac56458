//===- Overlap.h - Which accesses may touch the same bytes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_OVERLAP_H
#define GMEM_ANALYSIS_OVERLAP_H

#include "gmem/Analysis/MemoryOrigin.h"
#include "gmem/Analysis/Positions.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"

namespace mlir::gmem {

/// A load or store with no ordering, of upstream's or of gmem's.
struct MemoryAccess {
  Operation *op;
  Value base;
  SmallVector<Value, 2> indices;
  Guards guards;
  /// What is loaded or stored.
  Value value;
  bool isWrite;
  /// Where its `length` elements start, if they follow each other.
  std::optional<Position> position = {};
  int64_t length = 1;

  MemoryOrigin origin = MemoryOrigin::Unknown;
  /// The kernel's argument that it goes to, if that is known.
  BlockArgument argument = {};
  /// Whether it loads memory that nothing writes while the kernel runs.
  bool isReadOnly = false;

  bool isGuarded() const {
    return guards.condition || guards.valid || guards.mask;
  }
  /// Whether it is upstream's or raised. What users write in gmem's own ops is
  /// never merged or removed.
  bool isRewritable() const;
  /// Whether it is rewritable, and a `gmem.load` or `gmem.store` of several
  /// elements could take its place.
  bool canWiden() const;
  unsigned getElementBytes() const;
  /// Whether `other` has the same elements, type and guards.
  bool isSameAs(const MemoryAccess &other) const;
};

/// What an op and all ops inside it do to memory.
struct MemoryUse {
  SmallVector<MemoryAccess, 1> accesses;
  /// Whether they do more than the accesses say, as a barrier or a call does.
  bool isOpaque = false;

  bool empty() const { return !isOpaque && accesses.empty(); }
  /// Whether `access` may not change places with them.
  bool conflictsWith(const MemoryAccess &access) const;
};

/// Whether the two may touch the same byte, and one of them writes it.
bool conflict(const MemoryAccess &a, const MemoryAccess &b);

/// The memref whose elements include all those of `view`.
Value getOwner(Value view);

/// Describes the accesses of a function. It must not outlive the ops that it
/// has seen.
class OverlapAnalysis {
public:
  std::optional<MemoryAccess> getAccess(Operation *op);
  MemoryUse getUse(Operation *root);

  PositionAnalysis positions;

private:
  DenseMap<Value, MemoryOrigin> origins;
  DenseMap<Value, bool> readOnlyArguments;
};

/// Whether `root` has a rewritable access to global memory.
bool hasRewritableAccess(Operation *root);

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_OVERLAP_H
