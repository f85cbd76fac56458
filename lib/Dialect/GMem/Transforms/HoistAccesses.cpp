//===- HoistAccesses.cpp - Invariant accesses out of loops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `gmem` access becomes inline PTX, which LLVM neither moves nor moves other
// accesses past. So this pass does for loops what LLVM would have done. A load
// of the same elements in every turn goes before the loop. An *accumulator*,
// which every turn loads and stores again, stays in registers:
//
//   for i {                          if (there is a turn) {
//     w = load weight[0]               w = load weight[0]
//     s = load sum[0]          =>      s = load sum[0]
//     store s + w * x[i], sum[0]       do s += w * x[i] while (...)
//   }                                  store s, sum[0]
//                                    }
//
//===----------------------------------------------------------------------===//

#include "Forwarding.h"
#include "gmem/Analysis/Overlap.h"
#include "gmem/Dialect/GMem/Transforms/Loops.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMHOISTACCESSESPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

namespace {
/// What leaves one loop.
struct Hoisting {
  /// The ops that go before it, in order.
  SmallVector<Operation *> ops;
  /// The accumulators: the load, which is among those ops, and the store.
  SmallVector<std::pair<Operation *, Operation *>> accumulators;
  /// What the loads hold in registers for the whole loop.
  int64_t bits = 0;
};
} // namespace

/// The store that makes `load` an accumulator: the loop's only other access to
/// those elements, which follows it in every turn.
static const MemoryAccess *findUpdate(const MemoryAccess &load,
                                      const MemoryUse &use) {
  const MemoryAccess *store = llvm::find_if(use.accesses, [&](auto &other) {
    return other.isWrite && other.isSameAs(load);
  });
  if (use.isOpaque || store == use.accesses.end() || !store->isRewritable() ||
      store->op->getBlock() != load.op->getBlock() ||
      store->op->isBeforeInBlock(load.op) ||
      store->base.getType() != load.base.getType())
    return nullptr;
  bool isShared = llvm::any_of(use.accesses, [&](const MemoryAccess &other) {
    return other.op != load.op && other.op != store->op &&
           conflict(other, *store);
  });
  return isShared ? nullptr : store;
}

static Hoisting planHoisting(Block &body) {
  // Bounds the registers, and the time for a loop of very many accesses.
  constexpr int64_t kMostBits = int64_t{32} * 32;
  constexpr size_t kMostAccesses = 1024;
  OverlapAnalysis overlap;
  MemoryUse use = overlap.getUse(body.getParentOp());
  // LLVM does the same by itself, where it knows as much.
  if (use.accesses.size() > kMostAccesses ||
      llvm::none_of(use.accesses, [](const MemoryAccess &access) {
        return isa<AccessOpInterface>(access.op) ||
               access.op->hasAttr(GMemDialect::kDisjointAttrName);
      }))
    return {};

  Hoisting plan;
  DenseSet<Operation *> hoisted;
  auto isInvariant = [&](Value value) {
    return value.getParentBlock() != &body ||
           hoisted.contains(value.getDefiningOp());
  };
  for (Operation &op : body.without_terminator()) {
    if (op.getNumRegions() || !llvm::all_of(op.getOperands(), isInvariant))
      continue;
    if (!isPure(&op)) {
      std::optional<MemoryAccess> load = overlap.getAccess(&op);
      if (!load || load->isWrite || !load->isRewritable())
        continue;
      int64_t bits = std::max<int64_t>(
          32, 8 * load->length * std::max(load->getElementBytes(), 1U));
      const MemoryAccess *store = findUpdate(*load, use);
      if (plan.bits + bits > kMostBits || (!store && use.conflictsWith(*load)))
        continue;
      plan.bits += bits;
      if (store) {
        plan.accumulators.emplace_back(&op, store->op);
        plan.ops.push_back(&op);
        continue;
      }
    }
    plan.ops.push_back(&op);
    hoisted.insert(&op);
  }
  return plan;
}

/// Carries the accumulators from turn to turn, and stores them once.
static void carry(scf::WhileOp loop, const Hoisting &plan) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  SmallVector<Value> inits = loop.getInits();
  size_t numOld = inits.size();
  for (auto [load, store] : plan.accumulators)
    inits.push_back(load->getResult(0));
  scf::WhileOp wider = buildDoWhile(builder, inits, [&](ValueRange arguments) {
    for (auto [init, argument] :
         llvm::drop_begin(llvm::zip(inits, arguments), numOld))
      init.replaceUsesWithIf(argument, [&](OpOperand &use) {
        return loop->isAncestor(use.getOwner());
      });
    scf::ConditionOp end = loop.getConditionOp();
    Block *body = builder.getBlock();
    IRRewriter(builder).inlineBlockBefore(
        loop.getBeforeBody(), body, body->end(), arguments.take_front(numOld));
    Turn turn{{}, {builder, end.getCondition()}};
    for (Value value : end.getArgs())
      turn.next.emplace_back(builder, value);
    for (auto [load, store] : plan.accumulators)
      turn.next.emplace_back(
          builder, buildForwarded(builder, load, store->getOperand(0)));
    end.erase();
    return turn;
  });

  for (auto [pair, result] :
       llvm::zip(plan.accumulators, wider.getResults().drop_front(numOld))) {
    // The store's own indices may be computed in the loop, unlike the load's.
    auto [load, store] = pair;
    std::optional<MemoryAccess> place = OverlapAnalysis().getAccess(load);
    SmallVector<Value> operands{result, place->base};
    llvm::append_range(operands, place->indices);
    store->moveBefore(loop);
    store->setOperands(0, operands.size(), operands);
    store->setDiscardableAttrs(load->getDiscardableAttrDictionary());
  }
  wider->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  loop->replaceAllUsesWith(wider.getResults().take_front(numOld));
  loop.erase();
}

namespace {
struct HoistAccessesPass
    : gmem::impl::GMemHoistAccessesPassBase<HoistAccessesPass> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      Block *body = getRotatableBody(op);
      Hoisting plan = body ? planHoisting(*body) : Hoisting();
      if (!plan.bits)
        return;
      scf::WhileOp loop = rotateLoop(op);
      for (Operation *invariant : plan.ops)
        invariant->moveBefore(loop);
      if (!plan.accumulators.empty())
        carry(loop, plan);
    });
  }
};
} // namespace
