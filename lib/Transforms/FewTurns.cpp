//===- FewTurns.cpp - A loop that proves to be short ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block that takes a row in one or two turns is bound by instructions, and
// cannot repay the tests of a fast path. Its copy keeps the counts of its
// accesses. They and the counter are small there, so they have 32 bits:
//
//   if (end <= 2 * step, and all are small)
//     up to two turns
//   else
//     the loop
//
//===----------------------------------------------------------------------===//

#include "FewTurns.h"

#include "Copier.h"
#include "Versions.h"

using namespace mlir;
using namespace mlir::gmem;

/// Sums and differences of a few numbers below this fit in 32 bits.
static constexpr int64_t kSmall = 1 << 28;

/// Each access with what its count would be for a counter of 0.
using Counts = SmallVector<std::pair<AccessOpInterface, Int>>;

/// Builds the turn that has the i32 `counter`, and gives the values for the
/// next.
static SmallVector<Int> buildTurn(scf::ForOp loop, const Counts &counts,
                                  Int counter, ArrayRef<Int> values) {
  ImplicitLocOpBuilder &builder = counter.getBuilder();
  IRMapping copies;
  copies.map(loop.getInductionVar(),
             counter.zext(builder.getIndexType()).get());
  for (auto [argument, value] : llvm::zip(loop.getRegionIterArgs(), values))
    copies.map(argument, value.get());
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, copies);
  for (auto [access, count] : counts) {
    auto copy = cast<AccessOpInterface>(copies.lookup(access.getOperation()));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(copy);
    copy.getValidMutable().assign((count.toI32() - counter).toIndex().get());
  }
  return llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) {
    return Int(builder, copies.lookupOrDefault(value));
  });
}

static SmallVector<Int> buildTurns(scf::ForOp loop, const Counts &counts,
                                   Int start, Int end, int64_t step) {
  SmallVector<Int> inits = toInts(start.getBuilder(), loop.getInitArgs());
  auto none = [&] { return inits; };
  auto first = [&] { return buildTurn(loop, counts, start, inits); };
  auto second = [&](ArrayRef<Int> values) {
    return buildTurn(loop, counts, start + step, values);
  };
  // Loads of both turns are in flight together, unless a store is in the way.
  if (llvm::all_of(counts, [](auto count) { return count.first.isRead(); }))
    return buildIf(
        start + step < end, [&] { return second(first()); },
        [&] { return buildIf(start < end, first, none); });
  auto both = [&] {
    SmallVector<Int> values = first();
    return buildIf(
        start + step < end, [&] { return second(values); },
        [&] { return values; });
  };
  return buildIf(start < end, both, none);
}

void gmem::addFewTurns(const FastPath &path) {
  auto loop = cast<scf::ForOp>(path.first);
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (step <= 0 || step >= kSmall || getConstantIntValue(loop.getUpperBound()))
    return;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Int start(builder, loop.getLowerBound());
  Int end(builder, loop.getUpperBound());
  IRMapping atZero;
  Copier(builder, path, atZero, /*isTest=*/true)
      .copyTurns(loop, start.like(0), 1, loop.getInitArgs());
  Counts counts;
  Int bits = end;
  loop.walk([&](AccessOpInterface access) {
    if (!path.assumed.contains(access))
      return;
    Int count(builder, atZero.lookupOrDefault(access.getValid()));
    counts.emplace_back(access, count);
    bits = bits | count;
  });
  Int isFew = (((bits | start) & -kSmall) == 0) & (end.toI32() <= 2 * step);
  addVersion({loop}, isFew, [&](IRMapping &copies) {
    SmallVector<Int> results =
        buildTurns(loop, counts, start.toI32(), end.toI32(), step);
    for (auto [result, value] : llvm::zip(loop.getResults(), results))
      copies.map(result, value.get());
  });
}
