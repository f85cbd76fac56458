//===- AddFastPaths.cpp - A copy for the usual case -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// FastPathPlan.cpp says what the usual case of some code is. This file builds
// the test for that case, and a copy of the code that assumes it. The original
// stays, and serves every other case.
//
//   a segment                     a long loop
//
//   if (test) copy                if (test of the first turn)
//   else      original              do copy while (test of the next turn)
//                                 the same for the edge, if it has a copy
//                                 the original, from the turn that is left
//
//===----------------------------------------------------------------------===//

#include "Copier.h"
#include "FewTurns.h"
#include "NarrowAccesses.h"
#include "UnstoredWork.h"
#include "Versions.h"
#include "gmem/Analysis/Overlap.h"
#include "gmem/Analysis/Registers.h"
#include "gmem/Dialect/GMem/Transforms/DisjointTest.h"
#include "gmem/Dialect/GMem/Transforms/Loops.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Support/Division.h"
#include "gmem/Support/Words.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMADDFASTPATHSPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Marks the original accesses whose usual case `path` takes.
static void markEdges(const FastPath &path, ArrayRef<Operation *> originals,
                      const NarrowMarker &marker) {
  for (Operation *top : originals)
    top->walk([&](AccessOpInterface op) {
      if (path.assumed.contains(op))
        marker.markEdge(op);
    });
}

/// Whether `holds` in all lanes that are here. A warp that took both copies
/// would do its arithmetic twice.
static Int voteOn(Int holds) {
  ImplicitLocOpBuilder &builder = holds.getBuilder();
  if (holds.getConstant())
    return holds;
  return {builder,
          warp::VoteOp::create(builder, warp::Quantifier::All, holds.get(),
                               warp::ActiveMaskOp::create(builder), kWarpSize)};
}

static void addToSegment(const FastPath &path, int number,
                         const NarrowMarker &marker) {
  Segment segment = isolateSegment(path.first, path.last);
  ImplicitLocOpBuilder builder(path.first->getLoc(), segment.front());
  IRMapping tested;
  Copier test(builder, path, tested, /*isTest=*/true);
  for (Operation *op : segment)
    test.copy(op);
  auto disjoint = path.assumesDisjoint ? DisjointTest(segment) : DisjointTest();
  Int holds = path.isUnanimous ? voteOn(test.getHolds()) : test.getHolds();
  addVersion(segment, holds & disjoint.build(builder), [&](IRMapping &copies) {
    Copier copier(builder, path, copies, /*isTest=*/false);
    for (Operation *op : segment)
      copier.copy(op);
    disjoint.mark(*builder.getBlock(), number);
    markEdges(path, segment, marker);
  });
}

namespace {
/// Says whether the copy of a long loop may take the turn at a counter.
class TurnTest {
public:
  /// Builds the test of the first turn.
  TurnTest(ImplicitLocOpBuilder &builder, const FastPath &path, bool isEdge);

  Int build(Int counter) const;

  Int enters;

private:
  /// Whether the loop has so many turns left as the copy takes.
  Int isInside(Int counter) const;
  /// Whether a lane that `passes` the test may go on, given the others that are
  /// `inside` the loop.
  Int join(Int inside, Int passes) const;

  const FastPath &path;
  bool isEdge;
  /// Whether the lanes that are there must all pass.
  bool votes;
  mutable scf::ForOp loop;
  Int end;
  /// From the first of those turns to the last.
  Int span;
  /// In a counted loop, the highest counter that passes.
  Int last;
};
} // namespace

TurnTest::TurnTest(ImplicitLocOpBuilder &builder, const FastPath &path,
                   bool isEdge)
    : path(path), isEdge(isEdge),
      votes(!isEdge && (path.isUnanimous || !path.steady.empty())),
      loop(cast<scf::ForOp>(path.first)), end(builder, loop.getUpperBound()),
      span(Int(builder, loop.getStep()) * (path.turns - 1)) {
  Int start(builder, loop.getLowerBound());
  if (!path.isCounted) {
    enters = build(start);
    // The first vote has sent the warps that have an edge to its copy.
    votes &= path.steady.empty();
    return;
  }
  IRMapping tested;
  Copier test(builder, path, tested, /*isTest=*/true);
  test.copyTurns(loop, start, path.turns, loop.getInitArgs());
  Int inside = isInside(start);
  enters = join(inside, inside & test.getHolds());
  // Where the distance to the end overflows, the original does the rest.
  Int reach = test.getSpare();
  if (!path.endsWithCount)
    reach = reach.min((end - start - span - 1).max(0));
  last = start + reach;
}

Int TurnTest::join(Int inside, Int passes) const {
  return votes ? inside & voteOn(passes | ~inside) : passes;
}

Int TurnTest::isInside(Int counter) const {
  Int hasTurn = counter < end;
  return span.isFalse() ? hasTurn : hasTurn & (end - counter > span);
}

Int TurnTest::build(Int counter) const {
  if (path.isCounted)
    return join(counter < end, counter <= last);
  IRMapping tested;
  Copier test(counter.getBuilder(), path, tested, /*isTest=*/true, isEdge);
  test.copyTurns(loop, counter, path.turns, loop.getInitArgs());
  Int inside = isInside(counter);
  return join(inside, inside & test.getHolds());
}

/// Lets a copy take the loop's turns for as long as it may.
static void addLoopCopy(const FastPath &path, int number, bool isEdge,
                        std::optional<APInt> turns) {
  auto loop = cast<scf::ForOp>(path.first);
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  TurnTest test(builder, path, isEdge);
  auto disjoint =
      path.assumesDisjoint ? DisjointTest(path.first) : DisjointTest();
  auto buildTurn = [&](ValueRange values) {
    Int counter(builder, values.front());
    Turn turn{{counter + Int(builder, loop.getStep()) * path.turns}, {}};
    expectAdvance(counter, turn.next[0]);
    IRMapping copies;
    llvm::append_range(
        turn.next,
        toInts(builder, Copier(builder, path, copies, /*isTest=*/false, isEdge)
                            .copyTurns(loop, counter, path.turns,
                                       llvm::to_vector(values.drop_front()))));
    disjoint.mark(*builder.getBlock(), number);
    turn.goesOn = test.build(turn.next[0]);
    return turn;
  };

  SmallVector<Value> inits{loop.getLowerBound()};
  llvm::append_range(inits, loop.getInitArgs());
  auto reached = llvm::to_vector_of<Value>(buildIf(
      test.enters & disjoint.build(builder),
      [&] {
        scf::WhileOp copy = buildDoWhile(builder, inits, buildTurn);
        if (turns)
          copy->setAttr(GMemDialect::kTurnsAttrName,
                        builder.getI64IntegerAttr(
                            turns->getLimitedValue(INT64_MAX) / path.turns));
        return toInts(builder, copy.getResults());
      },
      [&] { return toInts(builder, inits); }));
  loop.setLowerBound(reached[0]);
  loop.getInitArgsMutable().assign(ArrayRef(reached).drop_front());
}

static void addToLoop(const FastPath &path, int number,
                      const NarrowMarker &marker) {
  std::optional<APInt> turns =
      cast<scf::ForOp>(path.first).getStaticTripCount();
  if (path.isCounted && path.storesElements)
    addFewTurns(path);
  addLoopCopy(path, number, /*isEdge=*/false, turns);
  if (!path.steady.empty())
    addLoopCopy(path, number, /*isEdge=*/true, turns);
  markEdges(path, path.first, marker);
  path.first->setAttr(GMemDialect::kRemainderAttrName,
                      UnitAttr::get(path.first->getContext()));
}

/// Lets the elements of a vector that is divided by a scalar share its
/// reciprocal.
static void shareDivisor(arith::DivFOp op) {
  auto type = dyn_cast<VectorType>(op.getType());
  auto divisor = op.getRhs().getDefiningOp<vector::BroadcastOp>();
  if (!divisor || !divisor.getSourceType().isF32() || !isExactF32(op) ||
      type.getRank() != 1 || type.isScalable() || type.getNumElements() < 3)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.replaceAllUsesWith(fromElements(
      builder, type,
      divideByScalar(getElements(builder, op.getLhs()), divisor.getSource())));
  op.erase();
}

namespace {
struct AddFastPathsPass
    : gmem::impl::GMemAddFastPathsPassBase<AddFastPathsPass> {
  void runOnOperation() override {
    FailureOr<Chip> chip = Chip::of(getOperation());
    if (failed(chip))
      return signalPassFailure();
    for (auto function : getOperation().getOps<FunctionOpInterface>()) {
      if (!hasRewritableAccess(function))
        continue;
      dropLastBarrier(function);
      NarrowMarker marker(function);
      marker.markShort();
      if (marker.doThreadsMeet())
        skipUnstoredWork(function);
      SmallVector<FastPath, 0> paths =
          planFastPaths(function, RegisterBudget(function, *chip).getLimit(),
                        marker.doThreadsMeet());
      // Later paths go first, as an earlier one replaces values that they use.
      for (auto number = static_cast<int>(paths.size()); number--;)
        (paths[number].turns ? addToLoop : addToSegment)(paths[number], number,
                                                         marker);
      if (!paths.empty())
        tidyCopies(function);
      function.walk(shareDivisor);
    }
  }
};
} // namespace
