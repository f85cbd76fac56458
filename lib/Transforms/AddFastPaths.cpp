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
//                                 the original, from the turn that is left
//
//===----------------------------------------------------------------------===//

#include "FastPathPlan.h"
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
#include "mlir/IR/Matchers.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMADDFASTPATHSPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

namespace {
/// Copies ops under the assumptions of a fast path. For a test, it copies only
/// what needs no load, and collects the assumptions in `holds`.
class Copier {
public:
  Copier(ImplicitLocOpBuilder &builder, const FastPath &path, IRMapping &copies,
         bool isTest)
      : builder(builder), path(path), copies(copies), isTest(isTest),
        holds(Int::i1(builder, true)) {}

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
  void require(Operation *assumed);
  void dropGuards(Operation *original, AccessOpInterface access);

  ImplicitLocOpBuilder &builder;
  const FastPath &path;
  IRMapping &copies;
  bool isTest;
  Int holds;
  /// In a counted loop, the least count of the accesses of each length.
  llvm::MapVector<int64_t, Int> least;
};
} // namespace

SmallVector<Value> Copier::copyBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    copy(&op);
  return get(block.getTerminator()->getOperands());
}

SmallVector<Value> Copier::copyTurns(scf::ForOp loop, Int counter,
                                     int64_t count, SmallVector<Value> values) {
  for (int64_t turn = 0; turn < count; ++turn) {
    copies.map(loop.getInductionVar(),
               (counter + get(loop.getStep()) * turn).get());
    copies.map(loop.getRegionIterArgs(), values);
    values = copyBlock(*loop.getBody());
  }
  return values;
}

Int Copier::getHolds() const {
  Int all = holds;
  for (auto [length, count] : least)
    all = all & (count >= length);
  return all;
}

Int Copier::getSpare() const {
  Int spare;
  for (auto [length, count] : least)
    spare = spare.isNull() ? count - length : spare.min(count - length);
  return spare;
}

void Copier::require(Operation *assumed) {
  if (auto branch = dyn_cast<scf::IfOp>(assumed)) {
    holds = holds & get(branch.getCondition());
  } else if (auto loop = dyn_cast<scf::ForOp>(assumed)) {
    int64_t step = *getConstantIntValue(loop.getStep());
    int64_t most = path.trips.at(loop) * step;
    Int start = get(loop.getLowerBound());
    Int end = get(loop.getUpperBound());
    holds = holds & (start < end) & (end - start > most - step) &
            (end - start <= most);
  } else if (auto access = dyn_cast<AccessOpInterface>(assumed)) {
    if (access.getCondition() && !path.keepsConditions)
      holds = holds & get(access.getCondition());
    if (!access.getValid())
      return;
    Int valid = get(access.getValid());
    if (path.isCounted) {
      Int &known = least[access.getLength()];
      known = known.isNull() ? valid : known.min(valid);
      return;
    }
    Int isWhole = valid >= access.getLength();
    holds = holds & (path.keepsConditions ? isWhole | (valid <= 0) : isWhole);
  } else {
    auto mask = assumed->getOperand(0).getDefiningOp<vector::CreateMaskOp>();
    for (auto [bound, size] :
         llvm::zip(mask.getOperands(), mask.getType().getShape()))
      holds = holds & (get(bound) >= size);
  }
}

void Copier::copy(Operation *op) {
  bool isAssumed = path.assumed.contains(op) || path.trips.contains(op);
  if (isAssumed && isTest)
    require(op);
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    copies.map(loop.getResults(),
               copyTurns(loop, get(loop.getLowerBound()), path.trips.at(op),
                         get(loop.getInitArgs())));
  } else if (auto branch = dyn_cast<scf::IfOp>(op); branch && isAssumed) {
    copies.map(branch.getResults(), copyBlock(*branch.thenBlock()));
  } else if (auto select = dyn_cast<arith::SelectOp>(op);
             select && isAssumed && path.late.contains(select)) {
    copies.map(select.getResult(), get(select.getTrueValue()).get());
  } else if (!isTest || (isSpeculatableLeaf(op) &&
                         !path.late.contains(op->getResult(0)))) {
    auto access = dyn_cast<AccessOpInterface>(builder.clone(*op, copies));
    if (access && isAssumed)
      dropGuards(op, access);
  }
}

void Copier::dropGuards(Operation *original, AccessOpInterface access) {
  Int isOn;
  if (path.keepsConditions) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(access);
    isOn = Int(builder, access.getValid()) > 0;
    if (access.getCondition())
      isOn = isOn & Int(builder, access.getCondition());
  }
  access.getConditionMutable().clear();
  access.getValidMutable().clear();
  if ((access.isRead() ? path.loadsElements : path.storesElements) &&
      !access.getAlignment())
    access->setAttr("alignment",
                    builder.getI64IntegerAttr(access.getElementBytes()));
  if (!isOn.isNull())
    access.getConditionMutable().assign(isOn.get());
  auto load = dyn_cast<LoadOp>(*access);
  Value fill = load ? load.getFill() : Value();
  if (!fill || (!isOn.isNull() && access.getElementBytes() >= 4))
    return;
  // The shifts of a misaligned load would move a fill too.
  load.getFillMutable().clear();
  if (!isOn.isNull() && !matchPattern(fill, m_Zero()) &&
      !matchPattern(fill, m_PosZeroFloat()))
    copies.map(original->getResult(0), isOn.select(load, fill).get());
}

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
  TurnTest(ImplicitLocOpBuilder &builder, const FastPath &path);

  Int build(Int counter) const;

  Int enters;

private:
  /// Whether the loop has so many turns left as the copy takes.
  Int isInside(Int counter) const;
  /// Whether a lane that `passes` the test may go on, given the others that are
  /// `inside` the loop.
  Int join(Int inside, Int passes) const;

  const FastPath &path;
  mutable scf::ForOp loop;
  Int end;
  /// From the first of those turns to the last.
  Int span;
  /// In a counted loop, the highest counter that passes.
  Int last;
};
} // namespace

TurnTest::TurnTest(ImplicitLocOpBuilder &builder, const FastPath &path)
    : path(path), loop(cast<scf::ForOp>(path.first)),
      end(builder, loop.getUpperBound()),
      span(Int(builder, loop.getStep()) * (path.turns - 1)) {
  Int start(builder, loop.getLowerBound());
  if (!path.isCounted) {
    enters = build(start);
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
  return path.isUnanimous ? inside & voteOn(passes | ~inside) : passes;
}

Int TurnTest::isInside(Int counter) const {
  Int hasTurn = counter < end;
  return span.isFalse() ? hasTurn : hasTurn & (end - counter > span);
}

Int TurnTest::build(Int counter) const {
  if (path.isCounted)
    return join(counter < end, counter <= last);
  IRMapping tested;
  Copier test(counter.getBuilder(), path, tested, /*isTest=*/true);
  test.copyTurns(loop, counter, path.turns, loop.getInitArgs());
  Int inside = isInside(counter);
  return join(inside, inside & test.getHolds());
}

static void addToLoop(const FastPath &path, int number,
                      const NarrowMarker &marker) {
  auto loop = cast<scf::ForOp>(path.first);
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  TurnTest test(builder, path);
  auto wrap = [&](ValueRange values) {
    return llvm::map_to_vector(values,
                               [&](Value v) { return Int(builder, v); });
  };
  auto disjoint =
      path.assumesDisjoint ? DisjointTest(path.first) : DisjointTest();
  auto buildTurn = [&](ValueRange values) {
    Int counter(builder, values.front());
    Turn turn{{counter + Int(builder, loop.getStep()) * path.turns}, {}};
    expectAdvance(counter, turn.next[0]);
    IRMapping copies;
    llvm::append_range(
        turn.next, wrap(Copier(builder, path, copies, /*isTest=*/false)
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
        return wrap(buildDoWhile(builder, inits, buildTurn).getResults());
      },
      [&] { return wrap(inits); }));
  markEdges(path, path.first, marker);
  loop.setLowerBound(reached[0]);
  loop.getInitArgsMutable().assign(ArrayRef(reached).drop_front());
  loop->setAttr(GMemDialect::kRemainderAttrName, builder.getUnitAttr());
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
