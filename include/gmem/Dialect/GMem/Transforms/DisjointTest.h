//===- DisjointTest.h - Memrefs that share no byte ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_DISJOINTTEST_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_DISJOINTTEST_H

#include "gmem/Analysis/Overlap.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::gmem {

/// The run-time test that the global memrefs of some ops share no byte that the
/// ops write. It compares the spans from each memref's first element to its
/// last, so memrefs that interleave fail it.
class DisjointTest {
public:
  /// The test that always passes, and covers nothing.
  DisjointTest() = default;
  /// Covers the memrefs that are defined before `ops`, unless they are too
  /// many.
  explicit DisjointTest(ArrayRef<Operation *> ops);
  /// Covers these strided memrefs, of which each says whether it is written.
  explicit DisjointTest(llvm::MapVector<Value, bool> owners)
      : owners(std::move(owners)) {}

  /// The test grows with the square of the number of memrefs.
  static constexpr size_t kMostOwners = 8;

  /// Whether the two accesses cannot conflict once the test has passed.
  bool separates(const MemoryAccess &a, const MemoryAccess &b) const;

  Int build(ImplicitLocOpBuilder &builder) const;

  /// Gives `gmem.disjoint` to the accesses in `block`, which runs only if the
  /// test passes. No other test of the function may have this `number`.
  void mark(Block &block, int number) const;

private:
  /// Each memref, and whether it is written.
  llvm::MapVector<Value, bool> owners;
};

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_DISJOINTTEST_H
