//===- MergeAccesses.cpp - Neighbouring accesses into one -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Accesses whose elements follow each other in memory form a *run*, and become
// one vector access. They may be scalars, or the rows of a vector of several
// dimensions:
//
//   memory      r g b r g b r g b r g b          four rows of a memref<?x3xi8>
//   before      a a a b b b c c c d d d          4 accesses, 8 instructions
//   after       a a a a a a a a a a a a          1 access, 3 instructions
//
// A run of loads moves up to its first member, and a run of stores down to its
// last. So a group of candidates ends at an access that conflicts with that
// move.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Overlap.h"
#include "gmem/Dialect/GMem/Transforms/AccessPlan.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "gmem/Support/Words.h"
#include "gmem/Target/Hardware.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMMERGEACCESSESPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Accesses of one kind and family.
using Group = SmallVector<MemoryAccess, 0>;

/// Bound the time that a long block takes.
static constexpr size_t kMostMembers = 512;
static constexpr size_t kMostGroups = 64;

/// One with a hint or a promised alignment would lose it.
static bool canMerge(const MemoryAccess &access) {
  auto raised = dyn_cast<AccessOpInterface>(access.op);
  return access.canWiden() && !access.isGuarded() &&
         (raised ? !raised.getProvenAttr() &&
                       !cast<HintedOpInterface>(access.op).getHints().cache
                 : !access.op->getAttr("alignment"));
}

namespace {
/// Finds the runs of loads, or those of stores.
class RunFinder {
public:
  explicit RunFinder(bool findsStores) : findsStores(findsStores) {}
  void visit(Block &block);

  /// The members of each follow each other in memory.
  SmallVector<Group, 0> runs;

private:
  struct OpenGroup {
    Group members;
    /// For loads, the writes since the first member.
    MemoryUse passed;
  };

  /// Whether the group must end before `use`.
  bool isEndedBy(OpenGroup &group, const MemoryUse &use) const;
  void close(Group members);
  bool isWorthMerging(const Group &run);

  bool findsStores;
  OverlapAnalysis overlap;
};
} // namespace

bool RunFinder::isWorthMerging(const Group &run) {
  const MemoryAccess &first = run.front();
  unsigned bytes = first.getElementBytes();
  int64_t length =
      run.back().position->offset + run.back().length - first.position->offset;
  std::optional<int64_t> step =
      overlap.positions.guessStep(first.base, first.indices, Value());
  unsigned size = length * bytes;
  if (getLaneAlignment(size, bytes, step) > bytes)
    return true;
  // Narrow elements move as words at any address. But where the lanes' runs
  // overlap, as in a stencil, each scalar load is already dense.
  return bytes < 4 && size >= 8 && size % 4 == 0 &&
         (!step || std::abs(*step) >= length);
}

/// The end of the run that starts at `first`. One that is too long is cut where
/// the rest stays best aligned.
static MemoryAccess *findEnd(MemoryAccess *first, MemoryAccess *last) {
  constexpr int64_t kMostBytes = 64;
  unsigned element = first->getElementBytes();
  MemoryAccess *end = first;
  MemoryAccess *cut = nullptr;
  uint64_t best = 0;
  for (int64_t length = 0;;) {
    length += end++->length;
    uint64_t own = llvm::MinAlign(length * element, Hardware::kSectorBytes);
    if (own >= best) {
      best = own;
      cut = end;
    }
    if (end == last ||
        end->position->offset != first->position->offset + length)
      return end;
    if ((length + end->length) * element > kMostBytes)
      return cut;
  }
}

void RunFinder::close(Group members) {
  llvm::sort(members, [](const MemoryAccess &a, const MemoryAccess &b) {
    return a.position->offset != b.position->offset
               ? a.position->offset < b.position->offset
               : a.op != b.op && a.op->isBeforeInBlock(b.op);
  });
  for (auto *first = members.begin(), *end = first; first != members.end();
       first = end) {
    end = findEnd(first, members.end());
    if (Group run(first, end); run.size() > 1 && isWorthMerging(run))
      runs.push_back(std::move(run));
  }
}

bool RunFinder::isEndedBy(OpenGroup &group, const MemoryUse &use) const {
  if (use.isOpaque || group.members.size() == kMostMembers)
    return true;
  if (findsStores)
    return llvm::any_of(group.members, [&](const MemoryAccess &store) {
      return use.conflictsWith(store);
    });
  for (const MemoryAccess &access : use.accesses) {
    if (access.isWrite)
      group.passed.accesses.push_back(access);
    else if (access.position &&
             access.position->family == group.members[0].position->family &&
             group.passed.conflictsWith(access))
      return true;
  }
  return group.passed.accesses.size() > kMostMembers;
}

void RunFinder::visit(Block &block) {
  SmallVector<OpenGroup, 0> groups;
  for (Operation &op : block) {
    MemoryUse use = overlap.getUse(&op);
    if (use.empty())
      continue;
    for (auto *group = groups.begin(); group != groups.end();) {
      if (groups.size() < kMostGroups && !isEndedBy(*group, use)) {
        ++group;
        continue;
      }
      close(std::move(group->members));
      group = groups.erase(group);
    }
    std::optional<MemoryAccess> access = overlap.getAccess(&op);
    if (!access || access->isWrite != findsStores || !canMerge(*access))
      continue;
    auto *group = llvm::find_if(groups, [&](const OpenGroup &open) {
      return open.members[0].position->family == access->position->family;
    });
    (group == groups.end() ? groups.emplace_back() : *group)
        .members.push_back(*access);
  }
  for (OpenGroup &group : groups)
    close(std::move(group.members));
}

/// Replaces the members of `run` by one access.
static void merge(const Group &run) {
  bool isWrite = run.front().isWrite;
  const MemoryAccess *found =
      llvm::max_element(run, [&](const MemoryAccess &a, const MemoryAccess &b) {
        return a.op != b.op && a.op->isBeforeInBlock(b.op) == isWrite;
      });
  // An earlier merge may have replaced the operands, so they are read again.
  OverlapAnalysis overlap;
  MemoryAccess anchor = *overlap.getAccess(found->op);
  ImplicitLocOpBuilder builder(anchor.op->getLoc(), anchor.op);
  SmallVector<Value, 2> indices = anchor.indices;
  indices.back() = Int(builder, indices.back()) +
                   (run.front().position->offset - found->position->offset);
  int64_t length = 0;
  for (const MemoryAccess &member : run)
    length += member.length;
  auto type = VectorType::get(length, getElementTypeOrSelf(anchor.value));

  AccessOpInterface merged;
  if (isWrite) {
    SmallVector<Int> elements;
    for (const MemoryAccess &member : run)
      llvm::append_range(elements,
                         getElements(builder, member.op->getOperand(0)));
    merged = StoreOp::create(builder, fromElements(builder, type, elements),
                             anchor.base, indices);
  } else {
    merged = LoadOp::create(builder, type, anchor.base, indices);
    SmallVector<Int> elements = getElements(builder, merged->getResult(0));
    ArrayRef<Int> rest = elements;
    for (const MemoryAccess &member : run) {
      member.op->getResult(0).replaceAllUsesWith(fromElements(
          builder, member.value.getType(), rest.take_front(member.length)));
      rest = rest.drop_front(member.length);
    }
  }

  merged->setAttr(GMemDialect::kRaisedAttrName, builder.getUnitAttr());
  Attribute disjoint = anchor.op->getAttr(GMemDialect::kDisjointAttrName);
  bool sharesView = true;
  bool sharesRow = true;
  for (const MemoryAccess &member : run) {
    sharesView &= member.base == found->base;
    sharesRow &= !member.op->hasAttr(GMemDialect::kCrossesRowsAttrName) &&
                 ArrayRef(member.indices).drop_back() ==
                     ArrayRef(found->indices).drop_back();
    member.op->erase();
  }
  if (disjoint)
    merged->setAttr(GMemDialect::kDisjointAttrName, disjoint);
  if (!sharesView || !sharesRow)
    merged->setAttr(GMemDialect::kCrossesRowsAttrName, builder.getUnitAttr());
  if (!sharesView)
    foldViews(merged);
}

/// Records on each raised access what the later passes need to know.
static void annotate(FunctionOpInterface function) {
  OverlapAnalysis overlap;
  Builder builder(function.getContext());
  function.walk([&](AccessOpInterface op) {
    std::optional<MemoryAccess> access = overlap.getAccess(op);
    if (!access || !access->isRewritable())
      return;
    if (std::optional<int64_t> step =
            overlap.positions.guessStep(access->base, access->indices, Value()))
      op->setAttr(GMemDialect::kLaneStepAttrName,
                  builder.getI64IntegerAttr(*step));
    if (access->isReadOnly)
      cast<LoadOp>(*op).setReadOnly(true);
  });
}

namespace {
struct MergeAccessesPass
    : gmem::impl::GMemMergeAccessesPassBase<MergeAccessesPass> {
  void runOnOperation() override {
    getOperation()->walk([](FunctionOpInterface function) {
      if (!hasRewritableAccess(function))
        return;
      // The stores must see where the loads have moved to.
      for (bool findsStores : {false, true}) {
        RunFinder finder(findsStores);
        function.walk([&](Block *block) { finder.visit(*block); });
        llvm::for_each(finder.runs, merge);
      }
      annotate(function);
    });
  }
};
} // namespace
