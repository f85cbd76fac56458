//===- ActiveLanes.cpp - The lanes that run a block together --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A subgroup op of the `gpu` dialect works on whichever lanes come to it, but a
// PTX collective must be given those lanes as its *member mask*. This file
// computes the mask of each block from that of the block around it, by a ballot
// of the condition that leads there:
//
//   lane                        0 1 2 3
//   kernel                      1 1 1 1
//     scf.if lane < 3           1 1 1 0
//       scf.for 0 to lane
//         first iteration       0 1 1 0
//         second iteration      0 0 1 0
//
// A function gets its mask from its callers, as an added argument.
//
//===----------------------------------------------------------------------===//

#include "Raise.h"

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;

static Value ballot(ImplicitLocOpBuilder &builder, Value predicate,
                    Value mask) {
  return BallotOp::create(builder, predicate, mask, kWarpSize);
}

/// All lanes that exist and have not exited.
static Value getLiveLanes(ImplicitLocOpBuilder &builder, bool noneHasExited) {
  Int all = Int::i32(builder, -1);
  std::optional<int64_t> threads =
      getKnownBlockThreads(builder.getBlock()->getParentOp());
  if (noneHasExited && threads && *threads % kWarpSize == 0)
    return all;
  return ballot(builder, Int::i1(builder, true), all);
}

LogicalResult ActiveLanes::prepare(gpu::GPUModuleOp module) {
  auto findCalls = [&] {
    calls.clear();
    module.walk([&](func::CallOp call) {
      calls[call.getCalleeAttr().getAttr()].push_back(call);
    });
  };
  // A function that needs a mask gets it from its callers, so they need one
  // too.
  findCalls();
  SetVector<Operation *> needingMask;
  auto add = [&](Operation *op) {
    if (auto function = op->getParentOfType<FunctionOpInterface>())
      needingMask.insert(function);
  };
  module.walk([&](Operation *op) {
    if (needsActiveLanes(op))
      add(op);
  });
  DenseSet<StringAttr> names;
  for (size_t i = 0; i < needingMask.size(); ++i) {
    StringAttr name = SymbolTable::getSymbolName(needingMask[i]);
    names.insert(name);
    llvm::for_each(calls.lookup(name), add);
  }
  auto isUser = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    return call ? names.contains(call.getCalleeAttr().getAttr())
                : needsActiveLanes(op);
  };
  for (Operation *function : needingMask)
    if (failed(structure(cast<FunctionOpInterface>(function), isUser)))
      return failure();
  findCalls();
  return success();
}

Int ActiveLanes::get(ImplicitLocOpBuilder &builder, Operation *op,
                     bool isUniform) {
  return {builder, isUniform ? getLiveLanes(builder, /*noneHasExited=*/true)
                             : getInBlock(op->getBlock())};
}

Value ActiveLanes::getInBlock(Block *block) {
  if (Value known = masks.lookup(block))
    return known;
  // The callers of a recursive function may include this block, so they are
  // seen to before its mask is begun.
  Block *entry = &block->front().getParentOfType<FunctionOpInterface>().front();
  if (block != entry && isa<func::FuncOp>(entry->getParentOp()) &&
      !masks.contains(entry)) {
    getInBlock(entry);
    return getInBlock(block);
  }
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(block->getParentOp()->getLoc(), block);
  Value mask = compute(builder, block);
  return masks[block] = mask;
}

Value ActiveLanes::passFromCallers(func::FuncOp function) {
  (void)function.insertArgument(function.getNumArguments(),
                                IntegerType::get(function.getContext(), 32), {},
                                function.getLoc());
  // Noted first, as the function may be among its own callers.
  Value mask = masks[&function.front()] = function.getArguments().back();
  for (func::CallOp call : calls.lookup(function.getNameAttr()))
    call.getOperandsMutable().append(getInBlock(call->getBlock()));
  return mask;
}

/// Whether a lane takes the case of `op` that `block` is.
static Int takesCase(ImplicitLocOpBuilder &builder, scf::IndexSwitchOp op,
                     Block *block) {
  Int key(builder, op.getArg());
  Int takesNone = Int::i1(builder, true);
  for (auto [number, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    if (block->getParent() == &region)
      return key == number;
    takesNone = takesNone & (key != number);
  }
  return takesNone;
}

Value ActiveLanes::compute(ImplicitLocOpBuilder &builder, Block *block) {
  Operation *parent = block->getParentOp();
  if (auto function = dyn_cast<func::FuncOp>(parent);
      function && block->isEntryBlock() &&
      calls.contains(function.getNameAttr()))
    return passFromCallers(function);
  if (isa<FunctionOpInterface>(parent) || !block->isEntryBlock()) {
    auto kernel = dyn_cast<gpu::GPUFuncOp>(parent);
    return getLiveLanes(builder, kernel && block->isEntryBlock());
  }

  Value outer = getInBlock(parent->getBlock());
  builder.setInsertionPoint(parent);
  if (auto branch = dyn_cast<scf::IfOp>(parent)) {
    Int taken(builder, branch.getCondition());
    return ballot(builder, block == branch.thenBlock() ? taken : ~taken, outer);
  }
  if (auto branch = dyn_cast<scf::IndexSwitchOp>(parent))
    return ballot(builder, takesCase(builder, branch, block), outer);
  return isa<scf::ForOp, scf::WhileOp>(parent)
             ? followLoop(builder, block, outer)
             : outer;
}

Value ActiveLanes::followLoop(ImplicitLocOpBuilder &builder, Block *block,
                              Value outer) {
  Operation *parent = block->getParentOp();
  // The lanes of each iteration vote on which of them run the next. A variable
  // on the stack carries the mask, which spares rebuilding the loop, and LLVM
  // keeps it in a register.
  builder.setInsertionPointToStart(
      &parent->getParentOfType<FunctionOpInterface>().front());
  Value variable = memref::AllocaOp::create(
      builder, MemRefType::get({}, builder.getI32Type()));
  auto set = [&](Value mask) {
    memref::StoreOp::create(builder, mask, variable);
  };
  for (Region &region : parent->getRegions()) {
    builder.setInsertionPointToStart(&region.front());
    masks[&region.front()] = memref::LoadOp::create(builder, variable);
  }
  builder.setInsertionPoint(parent);
  if (auto loop = dyn_cast<scf::WhileOp>(parent)) {
    set(outer);
    builder.setInsertionPoint(loop.getConditionOp());
    set(ballot(builder, loop.getConditionOp().getCondition(),
               masks[loop.getBeforeBody()]));
    return masks[block];
  }
  auto loop = cast<scf::ForOp>(parent);
  auto goesOn = [&](Value index) -> Value {
    return arith::CmpIOp::create(builder,
                                 loop.getUnsignedCmp()
                                     ? arith::CmpIPredicate::ult
                                     : arith::CmpIPredicate::slt,
                                 index, loop.getUpperBound());
  };
  set(ballot(builder, goesOn(loop.getLowerBound()), outer));
  builder.setInsertionPoint(block->getTerminator());
  Value next =
      arith::AddIOp::create(builder, loop.getInductionVar(), loop.getStep());
  set(ballot(builder, goesOn(next), masks[block]));
  return masks[block];
}
