//===- Copier.h - A fast path's test and copy -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_COPIER_H
#define GMEM_LIB_TRANSFORMS_COPIER_H

#include "FastPathPlan.h"
#include "gmem/Support/Int.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::gmem {

/// Copies ops under the assumptions of a fast path. For a test, it copies only
/// what needs no load, and collects the assumptions in `holds`. For the edge,
/// it assumes nothing of the steady guards.
class Copier {
public:
  Copier(ImplicitLocOpBuilder &builder, const FastPath &path, IRMapping &copies,
         bool isTest, bool isEdge = false)
      : builder(builder), path(path), copies(copies), isTest(isTest),
        isEdge(isEdge), holds(Int::i1(builder, true)), isReached(holds) {}

  void copy(Operation *op);
  /// Copies `count` turns of `loop` from `counter` on, and returns the values
  /// that the last hands on.
  SmallVector<Value> copyTurns(scf::ForOp loop, Int counter, int64_t count,
                               SmallVector<Value> values);
  Int getHolds() const;
  /// If the test holds, the fewest elements that a count has to spare.
  Int getSpare() const;

private:
  Int get(Value value) const {
    return {builder, copies.lookupOrDefault(value)};
  }
  SmallVector<Value> get(ValueRange values) const {
    return llvm::map_to_vector(values, [&](Value v) { return get(v).get(); });
  }
  SmallVector<Value> copyBlock(Block &block);
  bool keeps(Operation *op, Value guard) const {
    return isEdge && path.steady.contains({op, guard});
  }
  /// Copies a block without results that runs only if `condition` holds.
  void copyIf(Int condition, Block &block);
  /// Gives a copied access the condition `isReached`.
  void guard(Operation *original, Operation *copy);
  void require(Operation *assumed);
  void dropGuards(Operation *original, AccessOpInterface access);

  ImplicitLocOpBuilder &builder;
  const FastPath &path;
  IRMapping &copies;
  bool isTest, isEdge;
  Int holds;
  /// At the edge, whether the op that is being copied would have run.
  Int isReached;
  /// In a counted loop, the least count of the accesses of each length.
  llvm::MapVector<int64_t, Int> least;
};

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_COPIER_H
