//===- UnrollLoads.cpp - More loads in flight in loops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A loop with one load a turn has only that load in flight. This pass issues
// the loads of several turns together. The *front* of a turn is its loads,
// their addresses and the loop's test. The *back* is all that waits for a load.
//
//   do {                        do {
//     front; back                 if (there is a second turn) {
//   } while (again)     =>          front 1; front 2; front 3 if it comes
//                                   back 1; back 2; if (it comes) back 3
//                                 } else {
//                                   front 1; back 1
//                                 }
//                               } while (again)
//
// So a turn that does not come loads nothing and computes nothing. If the loop
// stores, the first branch also needs memrefs that share no byte. Each further
// turn holds its loads in registers, and may take only those that cost the
// kernel no resident block. The exception is a thread that sums by itself: such
// kernels have few threads, and need the loads more than the blocks.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Overlap.h"
#include "gmem/Analysis/Registers.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/DisjointTest.h"
#include "gmem/Dialect/GMem/Transforms/Loops.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMUNROLLLOADSPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Whether `op` asks only the lanes that happen to be there, and so waits for
/// none.
static bool asksActiveLanes(Operation *op) {
  auto vote = dyn_cast<warp::VoteOp>(op);
  return isa<warp::ActiveMaskOp>(op) ||
         (vote && vote.getMask() &&
          vote.getMask().getDefiningOp<warp::ActiveMaskOp>());
}

static bool waitsForLanes(Operation *op) {
  return isa_and_present<warp::WarpDialect>(op->getDialect()) &&
         !asksActiveLanes(op);
}

namespace {
/// The ops of a loop's body that may run ahead of earlier turns, and even for a
/// turn that never comes.
class Front {
public:
  explicit Front(Block &body);

  bool contains(Operation *op) const {
    return (isa<LoadOp>(op) || canRunAhead(op)) &&
           llvm::none_of(op->getOperands(),
                         [&](Value operand) { return late.contains(operand); });
  }
  bool isLate(Value value) const { return late.contains(value); }

private:
  static bool canRunAhead(Operation *op) {
    return !op->getNumRegions() && op->getNumResults() &&
           (isPure(op) || asksActiveLanes(op));
  }

  /// The values that have to wait for a load, or for an op outside the front.
  DenseSet<Value> late;
};
} // namespace

Front::Front(Block &body) {
  // The counter of an `scf.for` is not among the values that it hands on.
  Operation *end = body.getTerminator();
  ValueRange next = end->getOperands().drop_front(isa<scf::ConditionOp>(end));
  for (size_t before = -1; late.size() != before;) {
    before = late.size();
    for (Operation &op : body)
      if (isa<LoadOp>(op) || !contains(&op))
        late.insert_range(op.getResults());
    for (auto [argument, value] :
         llvm::zip(body.getArguments().take_back(next.size()), next))
      if (isLate(value))
        late.insert(argument);
  }
}

namespace {
/// What a loop would issue early.
struct Unrolling {
  Operation *loop = nullptr;
  SmallVector<MemoryAccess, 2> loads;
  bool needsDisjointTest = false;
  /// Whether it is a fast path that only loads, in a thread that waits for no
  /// other.
  bool sumsAlone = false;
  unsigned factor = 1;
};
} // namespace

/// Whether copies of `body` are cheap, and its time is that of its loads.
static bool isLight(Block &body) {
  constexpr unsigned kMostOps = 512;
  unsigned numOps = 0;
  WalkResult walked = body.walk([&](Operation *op) {
    return WalkResult(failure(isSlowArithmetic(op) || waitsForLanes(op) ||
                              ++numOps > kMostOps ||
                              isa<LoopLikeOpInterface>(op)));
  });
  return !walked.wasInterrupted();
}

/// Finds the loads of `loop` that can be issued early, if that pays.
static std::optional<Unrolling> findEarlyLoads(Operation *loop, bool isAlone) {
  Block *body = getRotatableBody(loop);
  if (!body || body->getOps<LoadOp>().empty() || !isLight(*body))
    return std::nullopt;
  MemoryUse use = OverlapAnalysis().getUse(loop);
  Front front(*body);
  auto condition = dyn_cast<scf::ConditionOp>(body->getTerminator());
  if (use.isOpaque || (condition && front.isLate(condition.getCondition())))
    return std::nullopt;

  // Positions compare only within one turn.
  for (MemoryAccess &access : use.accesses)
    access.position.reset();
  DisjointTest disjoint(loop);
  Unrolling plan;
  plan.loop = loop;
  plan.sumsAlone = isAlone && condition &&
                   llvm::all_of(use.accesses, [](const MemoryAccess &access) {
                     return !access.isWrite &&
                            access.op->hasAttr(GMemDialect::kRaisedAttrName);
                   });
  bool pays = plan.sumsAlone;
  for (const MemoryAccess &access : use.accesses) {
    auto load = dyn_cast<LoadOp>(access.op);
    if (!load || load->getBlock() != body || !front.contains(load))
      continue;
    // A fast path has few turns, which ptxas would take two and one at a time.
    bool isCopy = condition && load->hasAttr(GMemDialect::kRaisedAttrName);
    for (const MemoryAccess &other : use.accesses) {
      // LLVM unrolls a loop that tests no address, but it keeps the loads
      // behind the stores. Narrow loads fill the registers with few bytes.
      pays |= access.length > 1 && !staysNarrow(load) &&
              (other.isWrite || isCopy ||
               (!load.getAlignment() && !load.getProvenAttr()));
      if (!conflict(access, other))
        continue;
      if (!load->hasAttr(GMemDialect::kRaisedAttrName) ||
          !disjoint.separates(access, other))
        return std::nullopt;
      plan.needsDisjointTest = true;
    }
    plan.loads.push_back(access);
  }
  return pays && !plan.loads.empty() ? std::optional(plan) : std::nullopt;
}

/// The most turns that load no more than `wantedBytes`, and that `spare`
/// registers allow.
static unsigned pickFactor(ArrayRef<MemoryAccess> loads, unsigned wantedBytes,
                           unsigned spare) {
  // A ragged load of each turn has a narrow path of its own.
  constexpr unsigned kRaggedRegisters = 12;
  constexpr unsigned kLeastBytes = 8;
  unsigned bytes = 0;
  unsigned registers = 0;
  for (const MemoryAccess &load : loads) {
    auto op = cast<AccessOpInterface>(load.op);
    bytes += load.length * load.getElementBytes();
    registers += countLoadRegisters(op);
    if (load.guards.valid || load.guards.mask)
      registers += kRaggedRegisters;
  }
  // The estimate of the registers errs by more than one short load takes.
  constexpr unsigned kFewRegisters = 3;
  if (registers <= kFewRegisters && bytes <= kLeastBytes)
    spare = std::max(spare, registers);
  return std::min(wantedBytes / std::max(bytes, kLeastBytes),
                  1 + spare / registers);
}

/// The turns for a thread that sums by itself, in a loop that has `used` of its
/// `limit` registers.
static unsigned pickLoneFactor(const Unrolling &plan, unsigned used,
                               unsigned limit) {
  constexpr unsigned kWantedBytes = 256;
  auto turns =
      plan.loop->getAttrOfType<IntegerAttr>(GMemDialect::kTurnsAttrName);
  // A loop that proves to be short has only its blocks to hide its waits.
  unsigned budget = std::min(limit, turns ? 128U : 64U);
  unsigned factor =
      pickFactor(plan.loads, kWantedBytes, std::max(budget, used) - used);
  return turns ? std::min<int64_t>(factor, turns.getInt()) : factor;
}

namespace {
/// Builds some turns of a do-while loop as one.
class TurnBuilder {
public:
  TurnBuilder(ImplicitLocOpBuilder &builder, scf::WhileOp loop,
              const Front &front)
      : builder(builder), loop(loop), body(*loop.getBeforeBody()),
        front(front) {}

  /// Whether a turn with these arguments has another after it.
  Int buildTest(ValueRange arguments) {
    addFront(arguments, Int::i1(builder, true), /*loads=*/false);
    return get(0, loop.getConditionOp().getCondition());
  }

  /// Builds `count` turns, of which the first two are known to come. Returns
  /// the values for the next, and then whether there is one.
  SmallVector<Int> build(ValueRange arguments, unsigned count) {
    SmallVector<Value> values = arguments;
    isOn = {Int::i1(builder, true)};
    for (unsigned turn = 0; turn < count; ++turn) {
      addFront(values, isOn.back(), /*loads=*/true);
      values = getNext(turn);
      Int goesOn = get(turn, loop.getConditionOp().getCondition());
      isOn.push_back(turn == 0 && count > 1 ? isOn.back()
                                            : isOn.back() & goesOn);
    }
    SmallVector<Int> results = addBacks(0, arguments);
    results.push_back(isOn.back());
    return results;
  }

private:
  Int get(size_t turn, Value value) {
    return {builder, turns[turn].lookupOrDefault(value)};
  }
  SmallVector<Value> getNext(size_t turn) {
    return llvm::map_to_vector(loop.getConditionOp().getArgs(),
                               [&](Value v) { return get(turn, v).get(); });
  }
  void addFront(ValueRange arguments, Int comes, bool loads);
  SmallVector<Int> addBacks(size_t turn, ValueRange arguments);

  ImplicitLocOpBuilder &builder;
  scf::WhileOp loop;
  Block &body;
  const Front &front;
  /// The copy of each value in each turn.
  SmallVector<IRMapping, 0> turns;
  /// Whether each turn runs, and last, whether the loop goes on.
  SmallVector<Int> isOn;
};
} // namespace

void TurnBuilder::addFront(ValueRange arguments, Int comes, bool loads) {
  IRMapping &copies = turns.emplace_back();
  copies.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator()) {
    auto load = dyn_cast<LoadOp>(op);
    if (!front.contains(&op) || (load && !loads))
      continue;
    Int on = comes;
    if (load && load.getCondition())
      on = on & get(turns.size() - 1, load.getCondition());
    Operation *copy = builder.clone(op, copies);
    if (load && !comes.isTrue())
      cast<LoadOp>(copy).getConditionMutable().assign(on.get());
  }
}

SmallVector<Int> TurnBuilder::addBacks(size_t turn, ValueRange arguments) {
  turns[turn].map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    if (!front.contains(&op))
      builder.clone(op, turns[turn]);
  SmallVector<Value> next = getNext(turn);
  auto stop = [&] { return toInts(builder, next); };
  if (turn + 1 == turns.size())
    return stop();
  return buildIf(
      isOn[turn + 1], [&] { return addBacks(turn + 1, next); }, stop);
}

static void unroll(const Unrolling &plan) {
  scf::WhileOp loop = rotateLoop(plan.loop);
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Front front(*loop.getBeforeBody());
  Int areApart = plan.needsDisjointTest
                     ? DisjointTest(loop.getOperation()).build(builder)
                     : Int::i1(builder, true);
  auto buildTurns = [&](ValueRange values) {
    auto take = [&](unsigned count) {
      return TurnBuilder(builder, loop, front).build(values, count);
    };
    Int hasSecond = TurnBuilder(builder, loop, front).buildTest(values);
    SmallVector<Int> next = buildIf(
        hasSecond & areApart, [&] { return take(plan.factor); },
        [&] {
          SmallVector<Int> one = take(1);
          one.back() = hasSecond;
          return one;
        });
    Int goesOn = next.pop_back_val();
    return Turn{next, goesOn};
  };
  loop->replaceAllUsesWith(buildDoWhile(builder, loop.getInits(), buildTurns));
  loop.erase();
}

static void unrollLoads(FunctionOpInterface function, const Chip &chip) {
  bool hasBarriers = false;
  bool isAlone = true;
  function.walk([&](Operation *op) {
    hasBarriers |= isa<gpu::BarrierOp>(op);
    isAlone &= !hasBarriers && !waitsForLanes(op);
  });
  SmallVector<Unrolling, 0> plans;
  function.walk([&](Operation *op) {
    if (std::optional<Unrolling> plan = findEarlyLoads(op, isAlone))
      plans.push_back(std::move(*plan));
  });
  if (plans.empty())
    return;
  RegisterEstimate estimate(function);
  unsigned peak = estimate.getPeak(function);
  RegisterBudget launch(function, chip);
  unsigned budget = std::max(peak, launch.getFree(peak));
  // A block that shares a row takes few turns. The more registers are free, the
  // fewer threads there are to keep loads in flight.
  constexpr unsigned kManyRegisters = 64;
  unsigned wantedBytes = hasBarriers ? 32 : 64;
  if (budget > kManyRegisters)
    wantedBytes *= 2;
  for (Unrolling &plan : plans) {
    unsigned used = estimate.getPeak(plan.loop);
    plan.factor = pickFactor(plan.loads, wantedBytes, budget - used);
    // Four short loads that may shift take a block with barriers past 32
    // registers.
    if (hasBarriers &&
        countLoadRegisters(cast<AccessOpInterface>(plan.loads[0].op)) == 3)
      plan.factor = std::min(plan.factor, 3U);
    if (plan.sumsAlone)
      plan.factor =
          std::max(plan.factor, pickLoneFactor(plan, used, launch.getLimit()));
  }
  for (const Unrolling &plan : plans)
    if (plan.factor > 1)
      unroll(plan);
}

namespace {
struct UnrollLoadsPass : gmem::impl::GMemUnrollLoadsPassBase<UnrollLoadsPass> {
  void runOnOperation() override {
    getOperation()->walk([&](FunctionOpInterface function) {
      FailureOr<Chip> chip = Chip::of(function);
      if (failed(chip))
        return signalPassFailure();
      unrollLoads(function, *chip);
    });
  }
};
} // namespace
