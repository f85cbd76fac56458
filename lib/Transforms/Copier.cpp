//===- Copier.cpp - A fast path's test and copy ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Copier.h"

#include "Versions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::gmem;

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
    if (!keeps(branch, branch.getCondition()))
      holds = holds & get(branch.getCondition());
  } else if (auto loop = dyn_cast<scf::ForOp>(assumed)) {
    int64_t step = *getConstantIntValue(loop.getStep());
    int64_t most = path.trips.at(loop) * step;
    Int start = get(loop.getLowerBound());
    Int end = get(loop.getUpperBound());
    if (keeps(loop, loop.getUpperBound()))
      holds = holds & (start <= end) & (end - start >= 0);
    else
      holds = holds & (start < end) & (end - start > most - step);
    holds = holds & (end - start <= most);
  } else if (auto access = dyn_cast<AccessOpInterface>(assumed)) {
    if (access.getCondition() && !path.keepsConditions &&
        !keeps(access, access.getCondition()))
      holds = holds & get(access.getCondition());
    if (!access.getValid() || keeps(access, access.getValid()))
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

void Copier::copyIf(Int condition, Block &block) {
  llvm::SaveAndRestore inner(isReached, isReached & condition);
  copyBlock(block);
}

void Copier::guard(Operation *original, Operation *copy) {
  if (isReached.isTrue() || isSpeculatableLeaf(copy))
    return;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(copy);
  if (auto access = dyn_cast<AccessOpInterface>(copy)) {
    Value own = access.getCondition();
    access.getConditionMutable().assign(
        (own ? isReached & Int(builder, own) : isReached).get());
    return;
  }
  Operation *raised = nullptr;
  if (auto load = dyn_cast<memref::LoadOp>(copy)) {
    raised = LoadOp::create(builder, load.getType(), load.getMemref(),
                            load.getIndices(), Guards{isReached});
  } else {
    auto store = cast<memref::StoreOp>(copy);
    raised = StoreOp::create(builder, store.getValue(), store.getMemref(),
                             store.getIndices(), Guards{isReached});
  }
  raised->setLoc(copy->getLoc());
  raised->setAttr(GMemDialect::kRaisedAttrName, builder.getUnitAttr());
  copies.map(original->getResults(), raised->getResults());
  copy->erase();
}

void Copier::copy(Operation *op) {
  bool isAssumed = (path.assumed.contains(op) || path.trips.contains(op)) &&
                   !(isEdge && isa<arith::SelectOp>(op));
  if (isAssumed && isTest)
    require(op);
  auto loop = dyn_cast<scf::ForOp>(op);
  auto branch = dyn_cast<scf::IfOp>(op);
  if (loop && keeps(loop, loop.getUpperBound())) {
    Int start = get(loop.getLowerBound());
    for (int64_t turn = 0; turn < path.trips.at(op); ++turn) {
      Int gone = get(loop.getStep()) * turn;
      copies.map(loop.getInductionVar(), (start + gone).get());
      copyIf(gone < get(loop.getUpperBound()) - start, *loop.getBody());
    }
  } else if (branch && isAssumed && keeps(branch, branch.getCondition())) {
    copyIf(get(branch.getCondition()), *branch.thenBlock());
  } else if (loop) {
    copies.map(loop.getResults(),
               copyTurns(loop, get(loop.getLowerBound()), path.trips.at(op),
                         get(loop.getInitArgs())));
  } else if (branch && isAssumed) {
    copies.map(branch.getResults(), copyBlock(*branch.thenBlock()));
  } else if (auto select = dyn_cast<arith::SelectOp>(op);
             select && isAssumed && path.late.contains(select)) {
    copies.map(select.getResult(), get(select.getTrueValue()).get());
  } else if (!isTest || (isSpeculatableLeaf(op) &&
                         !path.late.contains(op->getResult(0)))) {
    Operation *copy = builder.clone(*op, copies);
    if (auto access = dyn_cast<AccessOpInterface>(copy); access && isAssumed)
      dropGuards(op, access);
    guard(op, copy);
  }
}

void Copier::dropGuards(Operation *original, AccessOpInterface access) {
  auto source = cast<AccessOpInterface>(original);
  if (keeps(source, source.getCondition()) ||
      keeps(source, source.getValid())) {
    if (!keeps(source, source.getCondition()))
      access.getConditionMutable().clear();
    if (!keeps(source, source.getValid()))
      access.getValidMutable().clear();
    access->setAttr(GMemDialect::kNarrowAttrName, builder.getUnitAttr());
    return;
  }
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
