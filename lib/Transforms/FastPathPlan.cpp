//===- FastPathPlan.cpp - What a fast path assumes ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Code that a compiler has tiled is written for the ragged edge: its loops end
// at an `affine.min`, and its accesses have guards. Nearly all threads are far
// from that edge. This file finds what such a thread may assume:
//
//   in the source                        assumed               gained
//   for j to min(4, n - i) { x[i + j] }  it has 4 turns        neighbours merge
//   if (i + j < n) { x[i + j] }          it is taken           neighbours merge
//   load x[i] valid %n                   all is valid          no narrow path
//   store y[i], then load x[i + 1]       x and y are apart     loads move up
//
// A loop with such a bound is *short*, and any other is *long*. A block is cut
// into segments at each long loop, barrier and collective. A segment or a long
// loop gets a fast path if it gains something, and if the registers allow it.
//
//===----------------------------------------------------------------------===//

#include "FastPathPlan.h"

#include "Contains.h"
#include "Versions.h"
#include "gmem/Analysis/Overlap.h"
#include "gmem/Analysis/Registers.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/Loops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::gmem;

static constexpr int64_t kChunkBytes = Hardware::kAccess128Bytes;

/// Whether `condition` is made of comparisons of order, as a bounds check is.
static bool isBoundsCheck(Value condition, unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 4;
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return depth < kMaxDepth && isBoundsCheck(both.getLhs(), depth + 1) &&
           isBoundsCheck(both.getRhs(), depth + 1);
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  return compare && compare.getPredicate() != arith::CmpIPredicate::eq &&
         compare.getPredicate() != arith::CmpIPredicate::ne;
}

/// Whether `count`, if any, is the end of `loop` less its counter.
static bool isDistanceToEnd(Value count, scf::ForOp loop) {
  auto difference = count ? count.getDefiningOp<arith::SubIOp>() : nullptr;
  if (!difference || difference.getRhs() != loop.getInductionVar())
    return false;
  Value end = loop.getUpperBound();
  auto own = difference.getLhs().getDefiningOp<memref::DimOp>();
  auto other = end.getDefiningOp<memref::DimOp>();
  return difference.getLhs() == end ||
         (own && other && own.getSource() == other.getSource() &&
          isEqualConstantIntOrValue(own.getIndex(), other.getIndex()));
}

namespace {
/// How much code a copy has, with its short loops unrolled.
struct Size {
  int64_t ops = 0;
  int64_t accesses = 0;
  int64_t loadedBytes = 0;

  void add(const Size &other, int64_t times = 1) {
    ops += times * other.ops;
    accesses += times * other.accesses;
    loadedBytes += times * other.loadedBytes;
  }
};

class Planner {
public:
  Planner(unsigned registers, bool threadsMeet)
      : registers(registers), threadsMeet(threadsMeet) {}
  void visit(Block &block);

  SmallVector<FastPath, 0> paths;

private:
  bool fits(const Size &size) const;
  bool isEarly(Value value) const { return !path.late.contains(value); }
  void findLateValues(Operation *root);
  /// The accesses in `loop` whose next turn takes the next elements.
  SmallVector<MemoryAccess> findWalkers(scf::ForOp loop);

  /// Each of these plans its op as part of `path`, unless it has a long loop.
  std::optional<Size> plan(Operation *op);
  std::optional<Size> plan(Block &block);
  std::optional<Size> planShortLoop(scf::ForOp loop);
  void planGuards(Operation *op);

  bool extendSegment(Operation *op);
  void finishSegment();
  bool planLongLoop(scf::ForOp loop);
  bool hasNeighbour(const MemoryAccess &access) const;
  bool needsDisjointTest(bool isRepeated) const;
  bool dropsGuards() const;
  /// Whether a loop gains by dropping the counts of its narrow accesses.
  bool dropsNarrowGuards() const;
  bool canCount(scf::ForOp loop);
  void planEdge(scf::ForOp loop);
  void reset();

  unsigned registers;
  bool threadsMeet;
  OverlapAnalysis overlap;
  FastPath path;
  Size total;
  /// The accesses of `path`.
  SmallVector<MemoryAccess, 0> accesses;
};
} // namespace

bool Planner::fits(const Size &size) const {
  constexpr int64_t kMostOps = 8192;
  constexpr int64_t kMostAccesses = 512;
  // At worst, as in a transpose, all that is loaded is needed at once.
  constexpr int64_t kSpareRegisters = int64_t{3} * RegisterEstimate::kBase;
  return size.ops <= kMostOps && size.accesses <= kMostAccesses &&
         size.loadedBytes / 4 + kSpareRegisters <= registers;
}

void Planner::findLateValues(Operation *root) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isSpeculatableLeaf(op) ||
        !llvm::all_of(op->getOperands(), [&](Value v) { return isEarly(v); }))
      path.late.insert_range(op->getResults());
    if (auto loop = dyn_cast<scf::ForOp>(op))
      path.late.insert_range(loop.getRegionIterArgs());
  });
}

SmallVector<MemoryAccess> Planner::findWalkers(scf::ForOp loop) {
  SmallVector<MemoryAccess> walkers;
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  if (!step || *step < 1 || *step > kMaxElements ||
      getElementBits(loop.getStep().getType()) < 32)
    return walkers;
  for (const MemoryAccess &access : overlap.getUse(loop).accesses) {
    if (!access.canWiden() ||
        access.length * access.getElementBytes() >= kChunkBytes)
      continue;
    std::optional<int64_t> slope = overlap.positions.guessStep(
        access.base, access.indices, loop.getInductionVar());
    if (slope && std::abs(*slope) * *step == access.length)
      walkers.push_back(access);
  }
  return walkers;
}

void Planner::planGuards(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    auto mask = select.getCondition().getDefiningOp<vector::CreateMaskOp>();
    if (mask && isEarly(mask) && !mask.getType().isScalable() &&
        mask.getType().getRank())
      path.assumed.insert(op);
    return;
  }
  std::optional<MemoryAccess> access = overlap.getAccess(op);
  if (!access || !access->isRewritable() || !access->isGuarded())
    return;
  auto [condition, valid, mask] = access->guards;
  if (!mask && (!valid || isEarly(valid)) &&
      (!condition || (isEarly(condition) && isBoundsCheck(condition))))
    path.assumed.insert(op);
}

std::optional<Size> Planner::plan(Block &block) {
  Size size;
  for (Operation &op : block.without_terminator()) {
    std::optional<Size> own = plan(&op);
    if (!own)
      return std::nullopt;
    size.add(*own);
  }
  return size;
}

std::optional<Size> Planner::planShortLoop(scf::ForOp loop) {
  constexpr int64_t kMostTrips = 32;
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (!getRotatableBody(loop) || step < 1 || step > kMaxElements ||
      getElementBits(loop.getStep().getType()) < 32 ||
      !isEarly(loop.getLowerBound()) || !isEarly(loop.getUpperBound()))
    return std::nullopt;
  int64_t distance =
      overlap.positions
          .guessDistance(loop.getLowerBound(), loop.getUpperBound())
          .value_or(0);
  if (distance < 1 || distance > kMostTrips * step)
    return std::nullopt;
  size_t numShort = path.trips.size();
  std::optional<Size> body = plan(*loop.getBody());
  if (!body || (path.trips.size() == numShort && findWalkers(loop).empty()))
    return std::nullopt;
  // Its last turn would cut an inner loop short, and so always fail the test.
  if (distance % step && contains(loop.getOperation(), [&](Operation *op) {
        return path.trips.contains(op) &&
               !isInvariant(cast<scf::ForOp>(op).getUpperBound(), loop);
      }))
    return std::nullopt;
  int64_t trips = llvm::divideCeilSigned(distance, step);
  Size size;
  size.add(*body, trips);
  path.trips[loop] = trips;
  return fits(size) ? std::optional(size) : std::nullopt;
}

std::optional<Size> Planner::plan(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return planShortLoop(loop);
  if (auto branch = dyn_cast<scf::IfOp>(op);
      branch && isEarly(branch.getCondition()) &&
      isBoundsCheck(branch.getCondition()) &&
      !overlap.getUse(op).accesses.empty() &&
      (!branch.elseBlock() ||
       llvm::all_of(*branch.elseBlock(),
                    [](auto &other) { return isMemoryEffectFree(&other); }))) {
    path.assumed.insert(op);
    return plan(*branch.thenBlock());
  }
  planGuards(op);
  Size size;
  WalkResult walked = op->walk([&](Operation *inner) {
    ++size.ops;
    if (std::optional<MemoryAccess> access = overlap.getAccess(inner)) {
      ++size.accesses;
      if (!access->isWrite)
        size.loadedBytes += access->length * access->getElementBytes();
    }
    return WalkResult(failure(isa<scf::ForOp>(inner)));
  });
  return walked.wasInterrupted() ? std::nullopt : std::optional(size);
}

bool Planner::hasNeighbour(const MemoryAccess &access) const {
  return access.canWiden() &&
         access.length * access.getElementBytes() < kChunkBytes &&
         llvm::any_of(
             accesses,
             [&](const MemoryAccess &other) {
               return other.canWiden() && other.isWrite == access.isWrite &&
                      other.position->family == access.position->family &&
                      std::abs(other.position->offset -
                               access.position->offset) == access.length;
             });
}

bool Planner::needsDisjointTest(bool isRepeated) const {
  for (auto [i, store] : llvm::enumerate(accesses))
    if (store.isWrite)
      for (const MemoryAccess &other :
           ArrayRef(accesses).drop_front(isRepeated ? 0 : i))
        if (other.origin == MemoryOrigin::Global && conflict(store, other) &&
            getOwner(store.base) != getOwner(other.base))
          return true;
  return false;
}

bool Planner::dropsGuards() const {
  return llvm::any_of(accesses, [&](const MemoryAccess &access) {
    return access.length > 1 && path.assumed.contains(access.op) &&
           !access.op->hasAttr(GMemDialect::kNarrowAttrName);
  });
}

bool Planner::dropsNarrowGuards() const {
  // Between barriers, loops have few turns to repay a test in each. Only stores
  // of halves do so: L1 merges those if no tests stand between them.
  return llvm::any_of(accesses, [&](const MemoryAccess &access) {
    return access.length > 1 && path.assumed.contains(access.op) &&
           (!threadsMeet || path.isCounted ||
            (access.isWrite && access.getElementBytes() == 2 &&
             access.length > 2));
  });
}

bool Planner::canCount(scf::ForOp loop) {
  return path.trips.empty() && !path.assumed.empty() &&
         llvm::all_of(path.assumed, [&](Operation *op) {
           auto access = dyn_cast<AccessOpInterface>(op);
           return access && !access.getCondition() &&
                  overlap.positions.countsDown(access.getValid(), loop);
         });
}

void Planner::planEdge(scf::ForOp loop) {
  auto canGuard = [&](Operation *op) {
    if (std::optional<MemoryAccess> access = overlap.getAccess(op))
      return access->canWiden() && (isa<AccessOpInterface>(op) ||
                                    isa<memref::LoadOp, memref::StoreOp>(op));
    return isSpeculatableLeaf(op) || isa<scf::YieldOp>(op) ||
           (!op->getNumResults() &&
            (path.trips.contains(op) || path.assumed.contains(op)));
  };
  loop.getBody()->walk([&](Operation *op) {
    if (!path.trips.contains(op) && !path.assumed.contains(op))
      return;
    auto add = [&](Value guard) {
      if (guard && !getConstantIntValue(guard) && isInvariant(guard, loop))
        path.steady.insert({op, guard});
    };
    if (auto access = dyn_cast<AccessOpInterface>(op)) {
      add(access.getCondition());
      add(access.getValid());
    }
    if (contains(op, std::not_fn(canGuard)))
      return;
    if (auto branch = dyn_cast<scf::IfOp>(op))
      add(branch.getCondition());
    if (auto inner = dyn_cast<scf::ForOp>(op))
      add(inner.getUpperBound());
  });
}

void Planner::reset() {
  path = FastPath();
  total = {};
  accesses.clear();
}

bool Planner::extendSegment(Operation *op) {
  // A branch round more than a few scalars gets fast paths inside instead.
  constexpr size_t kFewAccesses = 4;
  MemoryUse use = overlap.getUse(op);
  if (op->getNumRegions() && !isa<scf::ForOp>(op) &&
      (use.accesses.size() > kFewAccesses ||
       llvm::any_of(use.accesses, [&](const MemoryAccess &access) {
         return access.length > 1 || access.op->getParentOp() != op;
       })))
    return false;
  if (!path.first && use.empty())
    return true;
  findLateValues(op);
  size_t numShort = path.trips.size();
  std::optional<Size> size = plan(op);
  Size longer = total;
  longer.add(size.value_or(Size()));
  // Guards that wait for a load can be tested at the start of the next segment.
  bool waits = path.first && !use.empty() && !op->getNumRegions() &&
               use.accesses[0].guards.valid &&
               !isEarly(use.accesses[0].guards.valid);
  if (!size || waits || (path.first && !fits(longer))) {
    if (path.trips.size() != numShort)
      op->walk([&](scf::ForOp loop) { path.trips.erase(loop); });
    return false;
  }
  total = longer;
  if (use.empty())
    return true;
  llvm::append_range(accesses, use.accesses);
  path.first = path.first ? path.first : op;
  path.last = op;
  return true;
}

void Planner::finishSegment() {
  bool merges = !path.trips.empty();
  DenseSet<Operation *> worthTaking;
  for (const MemoryAccess &access : accesses)
    if (hasNeighbour(access)) {
      merges = true;
      worthTaking.insert(access.op->getParentOp());
    }
  // A branch outside the loops is assumed only for the sake of a merge.
  bool assumesBranch = false;
  for (Operation *op = path.first; op && op != path.last->getNextNode();
       op = op->getNextNode())
    if (isa<scf::IfOp>(op)) {
      if (!worthTaking.contains(op))
        path.assumed.erase(op);
      assumesBranch |= path.assumed.contains(op);
    }
  if (!merges && dropsGuards()) {
    // Lanes past the end of a row are common, and need no narrow path.
    path.assumed.clear();
    for (const MemoryAccess &access : accesses)
      if (access.guards.valid &&
          access.op->getBlock() == path.first->getBlock())
        planGuards(access.op);
    path.keepsConditions = path.isUnanimous = true;
    if (dropsGuards())
      paths.push_back(std::move(path));
    return reset();
  }
  path.assumesDisjoint = needsDisjointTest(!path.trips.empty());
  bool movesLoads = merges || llvm::any_of(accesses, [](const auto &access) {
                      return access.isRewritable() && access.length > 1 &&
                             !access.isGuarded();
                    });
  if (!path.trips.empty() || assumesBranch || dropsGuards() ||
      (path.assumesDisjoint && movesLoads))
    paths.push_back(std::move(path));
  reset();
}

bool Planner::planLongLoop(scf::ForOp loop) {
  findLateValues(loop);
  std::optional<Size> size =
      getRotatableBody(loop) ? plan(*loop.getBody()) : std::nullopt;
  if (!size || !fits(*size)) {
    reset();
    return false;
  }
  llvm::append_range(accesses, overlap.getUse(loop).accesses);
  path.first = path.last = loop;
  path.turns = 1;
  if (path.trips.empty())
    for (const MemoryAccess &access : findWalkers(loop)) {
      int64_t bytes = access.length * access.getElementBytes();
      int64_t turns = kChunkBytes / std::gcd(bytes, kChunkBytes);
      Size longer;
      longer.add(*size, turns);
      if (fits(longer))
        path.turns = std::max(path.turns, turns);
    }
  bool merges = path.turns > 1 || !path.trips.empty() ||
                llvm::any_of(accesses, [&](const MemoryAccess &access) {
                  return hasNeighbour(access);
                });
  bool hoists = llvm::any_of(accesses, [&](const MemoryAccess &access) {
    return access.isRewritable() && !access.isWrite &&
           access.origin == MemoryOrigin::Global &&
           overlap.positions.guessStep(access.base, access.indices,
                                       loop.getInductionVar()) == 0;
  });
  path.assumesDisjoint =
      (merges || hoists) && needsDisjointTest(/*isRepeated=*/true);
  path.isCounted = canCount(loop);
  // The original would wait for memory several times in each turn.
  if (hoists && path.assumesDisjoint && !path.isCounted)
    planEdge(loop);
  // A warp that takes both copies loses less on short vectors than a vote
  // costs.
  path.isUnanimous =
      !merges && dropsGuards() &&
      llvm::any_of(accesses, [](const auto &access) {
        return access.length * access.getElementBytes() > kChunkBytes / 2;
      });
  path.endsWithCount = llvm::any_of(accesses, [&](const MemoryAccess &access) {
    return path.assumed.contains(access.op) &&
           isDistanceToEnd(access.guards.valid, loop);
  });
  bool assumes = path.turns > 1 || !path.trips.empty() || !path.assumed.empty();
  bool gains = (merges && assumes) || dropsGuards() || path.assumesDisjoint;
  // A loop that is bound by its arithmetic cannot spare the shifts.
  path.storesElements = !gains && threadsMeet;
  path.loadsElements = path.storesElements && contains(loop, isSlowArithmetic);
  if (gains || dropsNarrowGuards())
    paths.push_back(std::move(path));
  reset();
  return true;
}

void Planner::visit(Block &block) {
  for (Operation &op : block) {
    bool canCopy = canDuplicate(&op);
    if (canCopy && extendSegment(&op))
      continue;
    finishSegment();
    if (canCopy && extendSegment(&op))
      continue;
    reset();
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && canCopy && planLongLoop(loop))
      continue;
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        visit(inner);
  }
  finishSegment();
}

SmallVector<FastPath, 0> gmem::planFastPaths(FunctionOpInterface function,
                                             unsigned registers,
                                             bool threadsMeet) {
  Planner planner(registers, threadsMeet);
  for (Block &block : function.getFunctionBody())
    planner.visit(block);
  return std::move(planner.paths);
}
