//===- StageSlots.cpp - Which staged copies are in use --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A copy is *live* while it may still be waited for, or its memref be used.
// Each `warp.stage` takes the first slot that no live copy has. Which one that
// is may change from turn to turn of a loop, so it is found at run time. Here
// only the live copies are found, and so the number of slots:
//
//   next = stage                     slot 0
//   loop:  view = wait next          slot 0   slot 1   slot 0
//          next = stage              slot 1   slot 0   slot 1    `view` is live
//          read view
//
//===----------------------------------------------------------------------===//

#include "StageSlots.h"
#include "Steps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace mlir::warp;

/// Adds the ops that use the memref of `wait`, or views of it.
static LogicalResult findReaders(WaitOp wait,
                                 SmallVectorImpl<Operation *> &readers) {
  for (SmallVector<Value> views{wait}; !views.empty();)
    for (Operation *user : views.pop_back_val().getUsers()) {
      readers.push_back(user);
      if (auto view = dyn_cast<ViewLikeOpInterface>(user))
        views.push_back(view.getViewDest());
      else if (user->hasTrait<OpTrait::IsTerminator>() ||
               isa<RegionBranchOpInterface>(user) ||
               llvm::any_of(user->getResultTypes(),
                            llvm::IsaPred<BaseMemRefType>))
        return user->emitOpError(
            "hands on the memref of a 'warp.wait'; hand on "
            "the staged value, and wait for it again");
    }
  return success();
}

/// Whether `use` may run after `op`, before `value` is defined anew.
static bool mayFollow(Operation *op, Operation *use, Value value) {
  for (;; op = op->getParentOp()) {
    Block *block = op->getBlock();
    Operation *sibling = block->findAncestorOpInBlock(*use);
    if (sibling ? op->isBeforeInBlock(sibling)
                : block->getParent()->findAncestorOpInRegion(*use) != nullptr)
      return true;
    if (block == value.getParentBlock())
      return false;
    auto branch = dyn_cast<RegionBranchOpInterface>(op->getParentOp());
    bool repeats = !block->isEntryBlock() || !branch || branch.hasLoop();
    if (repeats && op->getParentOp()->isProperAncestor(use))
      return true;
    if (block->getParent() == value.getParentRegion())
      return false;
  }
}

/// Whether a barrier lies between `op` and all earlier `readers`.
static bool followsBarrier(Operation *op,
                           const DenseSet<Operation *> &readers) {
  constexpr unsigned kMaxDistance = 256;
  op = op->getPrevNode();
  for (unsigned i = 0; op && i < kMaxDistance; ++i, op = op->getPrevNode()) {
    if (isa<WaitOp, gpu::BarrierOp>(op))
      return true;
    if (op->getNumRegions() || (readers.contains(op) && !isPure(op)))
      return false;
  }
  return false;
}

FailureOr<llvm::MapVector<StagedType, StagePool>>
warp::findStagePools(FunctionOpInterface function) {
  llvm::MapVector<StagedType, StagePool> pools;
  DenseMap<Value, SmallVector<Operation *>> uses;
  DenseSet<Operation *> allReaders;
  auto note = [&](ValueRange values) {
    for (Value value : values)
      if (auto type = dyn_cast<StagedType>(value.getType())) {
        pools[type].values.push_back(value);
        llvm::append_range(uses[value], value.getUsers());
      }
  };
  function.walk([&](Block *block) { note(block->getArguments()); });
  function.walk([&](Operation *op) { note(op->getResults()); });
  auto hasStaged = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<StagedType>);
  };
  WalkResult walked = function.walk([&](Operation *op) -> WalkResult {
    if (op == function
            ? hasStaged(function.getArgumentTypes()) ||
                  hasStaged(function.getResultTypes())
            : isa<CallOpInterface>(op) && (hasStaged(op->getOperandTypes()) ||
                                           hasStaged(op->getResultTypes())))
      return op->emitOpError("passes a staged copy between functions that are "
                             "not inlined; keep it in one");
    if (auto stage = dyn_cast<StageOp>(op))
      pools[stage.getType()].stages.push_back({stage, {}, false, false});
    auto wait = dyn_cast<WaitOp>(op);
    if (!wait)
      return WalkResult::advance();
    pools[wait.getStaged().getType()].waits.push_back(wait);
    SmallVector<Operation *> readers;
    if (failed(findReaders(wait, readers)))
      return WalkResult::interrupt();
    allReaders.insert_range(readers);
    llvm::append_range(uses[wait.getStaged()], readers);
    return WalkResult::advance();
  });
  if (walked.wasInterrupted())
    return failure();

  DominanceInfo dominance(function);
  for (StagePool &pool : llvm::make_second_range(pools))
    for (auto [number, stage] : llvm::enumerate(pool.stages)) {
      Operation *op = stage.op;
      size_t numFresh = 0;
      for (Value value : pool.values) {
        Operation *source = value.getDefiningOp();
        if ((source && source->isAncestor(op)) ||
            !dominance.properlyDominates(value, op) ||
            llvm::none_of(uses[value], [&](Operation *use) {
              return mayFollow(op, use, value);
            }))
          continue;
        stage.live.push_back(value);
        numFresh += isa_and_present<StageOp>(source);
      }
      if (stage.live.size() >= kMaxSlots)
        return op->emitOpError("would make more than ")
               << kMaxSlots << " copies of one type in use at once";
      pool.numSlots = std::max<unsigned>(pool.numSlots, stage.live.size() + 1);
      stage.mayReuse = !runsInOrder(op) || numFresh < number;
      stage.needsBarrier = stage.mayReuse && !followsBarrier(op, allReaders);
    }
  return pools;
}
