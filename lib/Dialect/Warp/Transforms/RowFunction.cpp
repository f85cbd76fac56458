//===- RowFunction.cpp - What the region of warp.rows needs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The threads go along a row once for each level, and once more for the
// results. Each such trip is a *sweep*. For a softmax:
//
//   sweep 0    v                     top = max(v)
//   sweep 1    e = exp(v - top)      total = sum(e)       v has waited
//   sweep 2    e / total                                  e has waited
//
//===----------------------------------------------------------------------===//

#include "RowFunction.h"

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;

static unsigned getBytes(Type type) {
  Type element = getElementTypeOrSelf(type);
  unsigned bits =
      element.isIntOrIndexOrFloat() ? gmem::getElementBits(element) : 64;
  return llvm::divideCeil(bits, 8) * gmem::countElements(type);
}

RowFunction::RowFunction(RowsOp op, bool hasParts)
    : op(op), body(op.getRegion().front()), memrefs(op.getMemRefs()),
      isRow(op.findRowMemRefs()) {
  for (auto [argument, isOwn] : llvm::zip(body.getArguments(), isRow))
    if (isOwn)
      varyingValues.insert(argument);
  DenseMap<Value, unsigned> levelOf;
  SmallVector<Value> lastRoots;
  for (Operation &inner : body) {
    llvm::SmallSetVector<Value, 4> used;
    inner.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (operand.getParentBlock() == &body)
          used.insert(operand);
    });
    inputs[&inner].assign(used.begin(), used.end());
    if (isa<RowScanOp, RowPositionOp>(inner) ||
        (!isRowOp(&inner) &&
         llvm::any_of(used, [&](Value value) { return varies(value); }))) {
      varyingOps.insert(&inner);
      varyingValues.insert_range(inner.getResults());
    }

    unsigned level = 0;
    for (Value value : used)
      level = std::max(level, levelOf.lookup(value));
    auto scan = dyn_cast<RowScanOp>(inner);
    if (isa<RowReduceOp, RowElementOp>(inner) || (scan && hasParts)) {
      levels.resize(std::max<size_t>(levels.size(), level + 1));
      levels[level++].push_back(&inner);
    }
    for (Value result : inner.getResults())
      levelOf[result] = level;
    if (scan)
      scans.push_back(scan);
    isElementwise &= !isRowOp(&inner);
    if (inner.hasTrait<OpTrait::IsTerminator>() ||
        wouldOpBeTriviallyDead(&inner))
      continue;
    effects.push_back(&inner);
    if (varies(&inner))
      llvm::append_range(lastRoots, used);
  }
  for (auto [value, isOwn] :
       llvm::zip(body.getTerminator()->getOperands(),
                 ArrayRef(isRow).drop_front(body.getNumArguments())))
    if (isOwn)
      lastRoots.push_back(value);
  for (ArrayRef<Operation *> level : levels) {
    SmallVector<Value> &roots = sweeps.emplace_back();
    for (Operation *combining : level)
      if (!isa<RowElementOp>(combining))
        roots.push_back(combining->getOperand(0));
  }
  sweeps.push_back(lastRoots);

  // With runs as long as the widest type allows, every access is coalesced.
  unsigned widest = 0;
  for (bool wantsFull : {true, false})
    for (auto [i, memref] : llvm::enumerate(memrefs))
      if (wantsFull ? isFull(i) : isRow[i] && !widest)
        widest = std::max(widest, getBytes(memref.getType().getElementType()));
  run = kChunkBytes / widest;
}

bool RowFunction::isPerRow(size_t memref) const {
  if (memref >= body.getNumArguments())
    return true;
  MemRefType type = memrefs[memref].getType();
  ArrayRef<int64_t> all = memrefs.back().getType().getShape();
  return type.getRank() == op.getRank() &&
         llvm::none_of(llvm::seq(type.getRank() - 1), [&](int64_t dim) {
           return type.getDimSize(dim) == 1 && all[dim] != 1;
         });
}

bool RowFunction::isCommon(size_t memref) const {
  ArrayRef<int64_t> shape = memrefs[memref].getType().getShape();
  return !isPerRow(memref) &&
         (shape.empty() ||
          llvm::all_of(shape.drop_back(), [](int64_t n) { return n == 1; }));
}

Int RowFunction::countRows(ImplicitLocOpBuilder &builder) const {
  Int rows = Int::constant(builder, builder.getIndexType(), 1);
  for (int64_t dim = 0; dim + 1 < op.getRank(); ++dim)
    rows = rows * Int(builder,
                      builder.createOrFold<memref::DimOp>(memrefs.back(), dim));
  return rows;
}

Int RowFunction::getLength(ImplicitLocOpBuilder &builder) const {
  TypedValue<MemRefType> row = memrefs[llvm::find(isRow, true) - isRow.begin()];
  return {builder, builder.createOrFold<memref::DimOp>(
                       row, row.getType().getRank() - 1)};
}

RowFunction::Slice
RowFunction::getSlice(ValueRange roots,
                      function_ref<bool(Value)> isKnown) const {
  Slice slice;
  DenseSet<const void *> seen;
  for (SmallVector<Value> pending(roots); !pending.empty();) {
    Value value = pending.pop_back_val();
    Operation *source = value.getDefiningOp();
    if (value.getParentBlock() != &body || isKnown(value) ||
        !seen.insert(source ? source : value.getAsOpaquePointer()).second)
      continue;
    if (!source) {
      slice.arguments.push_back(cast<BlockArgument>(value));
      continue;
    }
    slice.ops.push_back(source);
    llvm::append_range(pending, getInputs(source));
  }
  llvm::sort(slice.arguments, [](BlockArgument a, BlockArgument b) {
    return a.getArgNumber() < b.getArgNumber();
  });
  llvm::sort(slice.ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return slice;
}

SmallVector<Value> RowFunction::getAllRoots() const {
  SmallVector<Value> roots;
  for (ValueRange own : sweeps)
    llvm::append_range(roots, own);
  return roots;
}

SmallVector<unsigned> RowFunction::findFullInputs() const {
  SmallVector<unsigned> numbers;
  for (BlockArgument input : findRowsRead(getAllRoots()))
    if (isFull(input.getArgNumber()))
      numbers.push_back(input.getArgNumber());
  return numbers;
}

static RowBounds getBounds(const RowFunction &function) {
  RowsOp op = function.op;
  RowBounds bounds{
      static_cast<int64_t>(op.getMinLength().value_or(0)),
      static_cast<int64_t>(op.getMaxLength().value_or(RowBounds::kAny)),
      static_cast<int64_t>(op.getMaxRows().value_or(RowBounds::kAny))};
  for (auto [memref, isRow] : llvm::zip(function.memrefs, function.isRow))
    if (ArrayRef<int64_t> shape = memref.getType().getShape();
        isRow && ShapedType::isStatic(shape.back()))
      bounds.minLength = bounds.maxLength = shape.back();
  ArrayRef<int64_t> leading =
      function.memrefs.back().getType().getShape().take_front(op.getRank() - 1);
  if (ShapedType::isStaticShape(leading))
    bounds.maxRows =
        std::min(bounds.maxRows, ShapedType::getNumElements(leading));
  return bounds;
}

RowCosts RowFunction::getCosts() const {
  RowCosts costs{getBounds(*this), run};
  costs.levels = levels.size();
  costs.hasWorkspace = static_cast<bool>(op.getWorkspace());
  // The first and the last sweep that need each value, if it is kept.
  DenseMap<Value, std::pair<size_t, size_t>> lives;
  for (auto [i, memref] : llvm::enumerate(memrefs)) {
    bool isInput = i < body.getNumArguments();
    if (!isFull(i) && isRow[i])
      costs.commonBytes += getBytes(memref.getType().getElementType());
    if (!isFull(i))
      continue;
    (isInput ? costs.inputBytes : costs.outputBytes) +=
        getBytes(memref.getType().getElementType());
    costs.numInputs += isInput;
    if (isInput)
      lives[body.getArgument(i)] = {};
  }

  costs.sweeps = 0;
  for (auto [sweep, roots] : llvm::enumerate(sweeps)) {
    costs.sweeps += !roots.empty();
    getSlice(roots, [&, sweep = sweep](Value value) {
      if (!varies(value))
        return true;
      auto [life, isNew] = lives.try_emplace(value, sweep, sweep);
      life->second.second = sweep;
      return !isNew;
    });
  }
  SmallVector<int64_t> changes(levels.size() + 1);
  for (auto [value, life] : lives) {
    // A position is cheaper to compute again than to keep.
    int64_t bytes =
        value.getDefiningOp<RowPositionOp>() ? 0 : getBytes(value.getType());
    changes[life.first] += bytes;
    changes[life.second] -= bytes;
  }
  int64_t live = 0;
  for (int64_t change : changes)
    costs.liveBytes = std::max<int64_t>(costs.liveBytes, live += change);
  return costs;
}
