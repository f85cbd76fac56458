//===- ActiveLanes.cpp - The lanes that run a block together --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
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

static bool isStructured(Block *block) {
  while (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(block->getParentOp()))
    block = block->getParentOp()->getBlock();
  auto kernel = dyn_cast<gpu::GPUFuncOp>(block->getParentOp());
  return kernel && block->isEntryBlock();
}

Int ActiveLanes::get(ImplicitLocOpBuilder &builder, Operation *op,
                     bool isUniform) {
  if (isUniform || !isStructured(op->getBlock()))
    return {builder, getLiveLanes(builder, isUniform)};
  return {builder, getInBlock(op->getBlock())};
}

Value ActiveLanes::getInBlock(Block *block) {
  if (Value known = masks.lookup(block))
    return known;
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(block->getParentOp()->getLoc(), block);
  Value mask = compute(builder, block);
  return masks[block] = mask;
}

Value ActiveLanes::compute(ImplicitLocOpBuilder &builder, Block *block) {
  Operation *parent = block->getParentOp();
  if (isa<gpu::GPUFuncOp>(parent))
    return getLiveLanes(builder, /*noneHasExited=*/true);
  Value outer = getInBlock(parent->getBlock());
  if (auto branch = dyn_cast<scf::IfOp>(parent)) {
    builder.setInsertionPoint(parent);
    Int taken(builder, branch.getCondition());
    return ballot(builder, block == branch.thenBlock() ? taken : ~taken, outer);
  }

  // The lanes of one turn find those of the next. A variable carries the mask,
  // which spares rebuilding the loop, and LLVM keeps it in a register.
  builder.setInsertionPointToStart(
      &parent->getParentOfType<gpu::GPUFuncOp>().front());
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
