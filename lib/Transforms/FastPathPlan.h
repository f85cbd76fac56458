//===- FastPathPlan.h - What a fast path assumes --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_FASTPATHPLAN_H
#define GMEM_LIB_TRANSFORMS_FASTPATHPLAN_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::gmem {

/// A copy of some code for its usual case, and what that case is.
struct FastPath {
  /// The first and the last op that are copied.
  Operation *first = nullptr;
  Operation *last = nullptr;
  /// If they are one long loop, how many of its turns the copy takes at a time.
  /// Otherwise zero.
  int64_t turns = 0;
  /// Whether that loop assumes only counts that fall as its counter grows. It
  /// then finds its last whole turn once, and tests nothing else in a turn.
  bool isCounted = false;
  /// Whether one of those counts runs out no later than the loop.
  bool endsWithCount = false;

  /// The counts, conditions and ends of short loops that a long loop does not
  /// change, each with its op. A thread that fails a test of one would fail it
  /// in every turn. So if there are any, a second copy, for the *edge*, keeps
  /// these as guards.
  DenseSet<std::pair<Operation *, Value>> steady;

  /// The short loops, and how many turns each is assumed to have.
  DenseMap<Operation *, int64_t> trips;
  /// The `scf.if`s that are assumed to be taken, and the accesses and selects
  /// whose guards and masks are assumed to be all on.
  DenseSet<Operation *> assumed;
  /// The values that are known only after a load, and so cannot be tested.
  DenseSet<Value> late;
  /// Whether the memrefs are assumed to share no byte.
  bool assumesDisjoint = false;
  /// Whether an access need only be whole or empty, and so keeps an `if`.
  bool keepsConditions = false;
  /// Whether the lanes of a warp take the copy only if all of them can.
  bool isUnanimous = false;
  /// Whether its loads, and its stores, still go an element at a time, with no
  /// test of their addresses.
  bool loadsElements = false, storesElements = false;
};

/// The fast paths that pay in `function`, in the order of its text. None may
/// need more than `registers`.
SmallVector<FastPath, 0> planFastPaths(FunctionOpInterface function,
                                       unsigned registers, bool threadsMeet);

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_FASTPATHPLAN_H
