//===- RowBuilder.cpp - The code for one row ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The region is written for one element. Here it is copied for each run that a
// thread has, on vectors, and once for the scalars. An op is built when a sweep
// first needs its value. Held runs remember their values, and a loop forgets
// them:
//
//                 held                          in loops
//   sweep 0       v = load    max(v)            v = load    max(v)
//   sweep 1       e = exp     sum(e)            v = load    e = exp    sum(e)
//   sweep 2       store e / total               v = load    e = exp    store
//
//===----------------------------------------------------------------------===//

#include "RowBuilder.h"

#include "gmem/Support/Division.h"
#include "gmem/Support/Words.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::warp;

Combiner warp::getCombiner(Operation *op) {
  if (auto scan = dyn_cast<RowScanOp>(op))
    return {scan.getKind(), nullptr};
  auto reduce = dyn_cast<RowReduceOp>(op);
  return {reduce ? reduce.getKind() : Kind::Or, nullptr};
}

static bool ignoresNaN(Operation *op) {
  return llvm::is_contained({Kind::MinNumF, Kind::MaxNumF},
                            *getCombiner(op).kind);
}

RowBuilder::RowBuilder(const RowFunction &function, Team team, unsigned items)
    : function(function), builder(team.rank.getBuilder()), team(team),
      items(items) {}

Value RowBuilder::getNeutral(Operation *op) const {
  Type type = op->getResult(0).getType();
  if (!ignoresNaN(op))
    return getCombiner(op).getIdentity(builder, type);
  return arith::ConstantOp::create(
      builder,
      FloatAttr::get(
          type, APFloat::getQNaN(cast<FloatType>(type).getFloatSemantics())));
}

/// A misaligned store costs more than a misaligned load, so an output leads.
PeeledRow RowBuilder::peel(ValueRange roots, bool stores) const {
  SmallVector<int> used;
  for (size_t i = function.body.getNumArguments();
       stores && i < function.memrefs.size(); ++i)
    used.push_back(static_cast<int>(i));
  for (BlockArgument argument : function.findRowsRead(roots))
    used.push_back(static_cast<int>(argument.getArgNumber()));
  auto *full = llvm::find_if(used, [&](int i) { return function.isFull(i); });
  int lead = full != used.end()
                 ? *full
                 : static_cast<int>(llvm::find(function.isRow, true) -
                                    function.isRow.begin());
  return {team, part.memory[lead], lead, function.run, part.count, part.least};
}

void RowBuilder::hold(ArrayRef<Run> runs) {
  for (const Run &run : runs)
    held.emplace_back(run);
}

void RowBuilder::hold(const RowPart &row) {
  part = row;
  PeeledRow peeled = peel(function.getAllRoots(), /*stores=*/true);
  bool inOrder = !function.scans.empty();
  hold(peeled.getHead(inOrder));
  hold(peeled.getBody(items / function.run));
  hold(peeled.getTail(inOrder));
}

void RowBuilder::load(MutableArrayRef<Piece> pieces, BlockArgument argument) {
  auto number = static_cast<int>(argument.getArgNumber());
  for (Piece &piece : pieces)
    if (!piece.vectors.contains(argument))
      piece.vectors[argument] = part.memory[number].load(
          piece.run, piece.run.isAlignedIn(number), part.isRow);
}

void RowBuilder::loadCommon(const RowPart &anyRow) {
  part = anyRow;
  for (auto [i, argument] : llvm::enumerate(function.body.getArguments()))
    if (function.isRow[i] && function.isCommon(i) && !argument.use_empty())
      load(held, argument);
}

void RowBuilder::start(const RowPart &row) {
  part = row;
  if (kept.empty())
    for (unsigned input : function.findFullInputs())
      load(held, function.body.getArgument(input));
  // A scalar that only scalar results need is left to the thread that stores
  // those, and so may be one of them.
  SmallVector<Value> roots = function.getAllRoots();
  for (ArrayRef<Operation *> level : function.levels)
    for (Operation *op : level)
      llvm::append_range(roots, op->getOperands());
  for (BlockArgument argument :
       function.getSlice(roots, [](Value) { return false; }).arguments)
    if (!function.varies(argument))
      computeScalars(argument);
}

void RowBuilder::computeScalars(ValueRange roots) {
  RowFunction::Slice slice = function.getSlice(
      roots, [&](Value value) { return scalars.contains(value); });
  Run first{part.length.like(0), 0, 1, Int::i1(builder, true)};
  for (BlockArgument argument : slice.arguments)
    if (!function.varies(argument))
      scalars.map(argument, part.memory[argument.getArgNumber()].load(
                                first, /*isAligned=*/false, part.isRow));
  for (Operation *op : slice.ops)
    if (!function.varies(op))
      cloneIf(part.isRow, op, scalars);
}

Value RowBuilder::getVector(Piece &piece, Value value) {
  if (Value known = piece.vectors.lookup(value))
    return known;
  Type type = piece.run.getType(value.getType());
  if (function.varies(value))
    return piece.vectors[value] =
               gmem::fromElements(builder, type, piece.items[value]);
  Value scalar = scalars.lookupOrDefault(value);
  return piece.run.length == 1
             ? scalar
             : builder.createOrFold<vector::BroadcastOp>(type, scalar);
}

SmallVector<Int> RowBuilder::getItems(Piece &piece, Value value) {
  if (!function.varies(value))
    return {piece.run.length, Int(builder, scalars.lookupOrDefault(value))};
  SmallVector<Int> &known = piece.items[value];
  if (known.empty())
    known = gmem::getElements(builder, piece.vectors.at(value));
  return known;
}

void RowBuilder::computeScan(Piece &piece, RowScanOp op) {
  Combiner combiner = getCombiner(op);
  SmallVector<Int> own = getItems(piece, op.getValue());
  for (size_t i = 1; i < own.size(); ++i)
    own[i] = {builder, combiner.apply(builder, own[i - 1], own[i])};
  Value &carry = carries[op];
  auto [before, total] =
      team.scan(piece.run.isThere.select(own.back(), getNeutral(op)),
                op.getKind(), carry);
  for (Int &item : own)
    item = {builder, combiner.apply(builder, before, item)};
  carry = combiner.apply(builder, carry, total);
  piece.items[op] = own;
}

/// Whether `op` does on vectors what it does on each element.
static bool takesVectors(Operation *op) {
  auto isNumber = [](Type type) { return type.isIntOrIndexOrFloat(); };
  return (op->hasTrait<OpTrait::Vectorizable>() || isa<gmem::SaturateOp>(op)) &&
         !op->getNumRegions() && isMemoryEffectFree(op) &&
         llvm::all_of(op->getOperandTypes(), isNumber) &&
         llvm::all_of(op->getResultTypes(), isNumber);
}

void RowBuilder::compute(Piece &piece, Operation *op) {
  const Run &run = piece.run;
  if (auto scan = dyn_cast<RowScanOp>(op))
    return computeScan(piece, scan);
  if (auto position = dyn_cast<RowPositionOp>(op)) {
    for (unsigned i = 0; i < run.length; ++i)
      piece.items[position].push_back(part.begin + run.first +
                                      (run.distance + i));
    return;
  }
  if (auto division = dyn_cast<arith::DivFOp>(op);
      division && run.length > 2 && gmem::isExactF32(division) &&
      !function.varies(division.getRhs())) {
    SmallVector<Int> dividends = getItems(piece, division.getLhs());
    piece.items[division] = gmem::divideByScalar(
        dividends, scalars.lookupOrDefault(division.getRhs()));
    return;
  }
  if (takesVectors(op)) {
    SmallVector<Value> operands =
        llvm::map_to_vector(op->getOperands(), [&](Value value) {
          return getVector(piece, value);
        });
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    for (auto [old, result] : llvm::zip(op->getResults(), copy->getResults())) {
      result.setType(run.getType(old.getType()));
      piece.vectors[old] = result;
    }
    return;
  }
  for (unsigned i = 0; i < run.length; ++i) {
    IRMapping mapping;
    for (Value input : function.getInputs(op))
      mapping.map(input, getItems(piece, input)[i].get());
    cloneIf(run.isThere & part.isRow, op, mapping);
    for (Value result : op->getResults())
      piece.items[result].emplace_back(builder, mapping.lookup(result));
  }
}

void RowBuilder::compute(MutableArrayRef<Piece> pieces, ValueRange roots) {
  if (pieces.empty())
    return;
  RowFunction::Slice slice = function.getSlice(roots, [&](Value value) {
    return !function.varies(value) || pieces.back().vectors.contains(value) ||
           pieces.back().items.contains(value);
  });
  for (BlockArgument argument : slice.arguments)
    load(pieces, argument);
  for (Piece &piece : pieces)
    for (Operation *op : slice.ops)
      compute(piece, op);
}

void RowBuilder::sweep(size_t number, MutableArrayRef<Value> carried,
                       function_ref<void(MutableArrayRef<Piece>)> visit) {
  ValueRange roots = function.sweeps[number];
  bool isLast = number == function.levels.size();
  if (roots.empty())
    return;
  for (RowScanOp scan : function.scans)
    carries[scan] = prefixes.lookup_or(scan, getNeutral(scan));
  auto visitAll = [&](MutableArrayRef<Piece> pieces) {
    compute(pieces, roots);
    visit(pieces);
  };
  if (!kept.empty()) {
    for (Piece piece : kept)
      visitAll(piece);
    return;
  }
  if (!held.empty())
    return visitAll(held);

  auto visitRuns = [&](ArrayRef<Run> runs) {
    SmallVector<Piece> pieces(runs.begin(), runs.end());
    visitAll(pieces);
  };
  SmallVector<Value *> state(llvm::make_pointer_range(carried));
  for (RowScanOp scan : function.scans)
    state.push_back(&carries[scan]);
  auto get = [&] {
    return llvm::map_to_vector(state, [](Value *value) { return *value; });
  };
  auto set = [&](ValueRange values) {
    for (auto [place, value] : llvm::zip(state, values))
      *place = value;
  };
  PeeledRow peeled = peel(roots, isLast);
  bool inOrder = !function.scans.empty();
  visitRuns(peeled.getHead(inOrder));
  set(scf::ForOp::create(
          builder, peeled.body.like(0).get(), peeled.body.get(),
          peeled.body.like(int64_t{team.lanes} * items).get(), get(),
          [&](OpBuilder &, Location, Value done, ValueRange values) {
            set(values);
            visitRuns(peeled.getBody(items / function.run, {builder, done}));
            scf::YieldOp::create(builder, get());
          })
          .getResults());
  visitRuns(peeled.getTail(inOrder));
}

void RowBuilder::prepare(size_t sweep) {
  computeScalars(function.sweeps[sweep]);
  if (sweep < function.levels.size())
    for (Operation *op : function.levels[sweep])
      computeScalars(op->getOperands());
}

Value RowBuilder::pickElement(RowElementOp op) {
  Int position =
      Int(builder, scalars.lookupOrDefault(op.getPosition())) - part.begin;
  Piece piece{
      {position, 0, 1,
       (team.rank == 0) & (position >= 0) & (position < part.count.toIndex())}};
  compute(piece, op.getValue());
  return piece.run.isThere.select(getVector(piece, op.getValue()),
                                  getNeutral(op));
}

/// Halves stay vectors, so that 16-bit floats are combined two at a time.
static Value fold(ImplicitLocOpBuilder &builder, Combiner combiner, Value run) {
  for (int64_t half = gmem::countElements(run.getType()) / 2; half > 1;
       half /= 2) {
    auto take = [&](int64_t first) {
      return vector::ShuffleOp::create(
          builder, run, run, llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value low = take(0);
    run = combiner.apply(builder, low, take(half));
  }
  SmallVector<Int> last = gmem::getElements(builder, run);
  return last.size() == 1 ? run : combiner.apply(builder, last[0], last[1]);
}

Value RowBuilder::combineRun(Piece &piece, Operation *op) {
  Value terms = op->getOperand(0);
  auto product = terms.getDefiningOp<arith::MulFOp>();
  if (!product || !isa<RowReduceOp>(op) || getCombiner(op).kind != Kind::Add ||
      !function.varies(terms) || terms.getType().getIntOrFloatBitWidth() < 32 ||
      !bitEnumContainsAll(product.getFastmath(),
                          arith::FastMathFlags::contract))
    return fold(builder, getCombiner(op), getVector(piece, terms));
  SmallVector<Int> lhs = getItems(piece, product.getLhs());
  SmallVector<Int> rhs = getItems(piece, product.getRhs());
  Value sum = arith::MulFOp::create(builder, lhs[0].get(), rhs[0].get());
  for (size_t i = 1; i < lhs.size(); ++i)
    sum = math::FmaOp::create(builder, lhs[i].get(), rhs[i].get(), sum);
  return sum;
}

SmallVector<Value> RowBuilder::gather(size_t level) {
  ArrayRef<Operation *> ops = function.levels[level];
  SmallVector<Value> shares = llvm::map_to_vector(ops, [&](Operation *op) {
    auto element = dyn_cast<RowElementOp>(op);
    return element ? pickElement(element) : getNeutral(op);
  });
  sweep(level, shares, [&](MutableArrayRef<Piece> pieces) {
    for (Piece &piece : pieces)
      for (auto [op, share] : llvm::zip(ops, shares))
        if (Combiner combiner = getCombiner(op); !isa<RowElementOp>(op))
          share = combiner.applyIf(piece.run.isThere, share,
                                   combineRun(piece, op), {builder, share});
  });
  return shares;
}

SmallVector<Value> RowBuilder::combine(size_t level, ValueRange shares,
                                       unsigned blocks) const {
  ArrayRef<Operation *> ops = function.levels[level];
  SmallVector<Value> results(ops.size());
  // Those of one kind and type go as a vector, and so wait at one barrier.
  llvm::MapVector<std::pair<Kind, Type>, SmallVector<size_t>> batches;
  for (auto [i, op] : llvm::enumerate(ops)) {
    Kind kind = *getCombiner(op).kind;
    if (!isa<RowScanOp>(op) || blocks == 1) {
      batches[{kind, shares[i].getType()}].push_back(i);
      continue;
    }
    Value neutral = getNeutral(op);
    Value own = team.reduce(shares[i], kind);
    results[i] = team.scan((team.rank == team.lanes - 1).select(own, neutral),
                           kind, neutral, blocks)
                     .first;
  }
  for (auto &[key, members] : batches) {
    Type type = members.size() == 1
                    ? key.second
                    : VectorType::get(llvm::size(members), key.second);
    Value all = gmem::fromElements(builder, type,
                                   llvm::map_to_vector(members, [&](size_t i) {
                                     return Int(builder, shares[i]);
                                   }));
    for (auto [i, total] : llvm::zip(
             members,
             gmem::getElements(builder, team.reduce(all, key.first, blocks))))
      results[i] = total;
  }
  return results;
}

void RowBuilder::accept(size_t level, ValueRange results) {
  for (auto [op, result] : llvm::zip(function.levels[level], results)) {
    Value total = result;
    if (isa<RowScanOp>(op)) {
      prefixes[op] = total;
      continue;
    }
    if (ignoresNaN(op) && !function.op.getMinLength().value_or(0))
      total = (part.length == 0)
                  .select(getCombiner(op).getIdentity(builder, total.getType()),
                          total);
    scalars.map(op->getResult(0), total);
  }
}

void RowBuilder::storeResults() {
  size_t first = function.body.getNumArguments();
  ValueRange results = function.body.getTerminator()->getOperands();
  // A result may overwrite the element that another lane has picked.
  if (team.lanes > 1 && team.lanes <= kWarpSize &&
      !function.body.getOps<RowElementOp>().empty())
    SyncOp::create(builder, Value(), kWarpSize);
  sweep(function.levels.size(), {}, [&](MutableArrayRef<Piece> pieces) {
    for (Operation *op : function.effects)
      for (Piece &piece : pieces)
        if (function.varies(op) &&
            (!op->getNumResults() || !piece.items.contains(op->getResult(0))))
          compute(piece, op);
    for (auto [i, result] : llvm::enumerate(results)) {
      auto number = static_cast<int>(first + i);
      if (!function.isRow[number])
        continue;
      // Stores that follow each other share one test of their address.
      SmallVector<Value> values;
      for (Piece &piece : pieces)
        values.push_back(getVector(piece, result));
      for (auto [piece, value] : llvm::zip(pieces, values))
        part.memory[number].store(value, piece.run,
                                  piece.run.isAlignedIn(number), part.isRow);
    }
  });

  auto isScalar = [&](Operation *op) { return !function.varies(op); };
  if (llvm::none_of(function.effects, isScalar) &&
      !llvm::is_contained(ArrayRef(function.isRow).drop_front(first), false))
    return;
  gmem::buildIf(part.isRow & part.isFirst & (team.rank == 0), [&] {
    part.isRow = Int::i1(builder, true);
    for (Operation *op : llvm::make_filter_range(function.effects, isScalar))
      if (!scalars.contains(op)) {
        computeScalars(function.getInputs(op));
        builder.clone(*op, scalars);
      }
    for (auto [i, result] : llvm::enumerate(results))
      if (!function.isRow[first + i])
        computeScalars(result);
    for (auto [i, result] : llvm::enumerate(results))
      if (!function.isRow[first + i])
        part.memory[first + i].store(scalars.lookupOrDefault(result),
                                     {part.length.like(0), 0, 1, part.isRow},
                                     /*isAligned=*/false, part.isRow);
  });
}

void RowBuilder::finish(unsigned blocks) {
  for (size_t level = 0; level < function.levels.size(); ++level) {
    prepare(level);
    accept(level, combine(level, gather(level), blocks));
  }
  prepare(function.levels.size());
  storeResults();
}

void RowBuilder::finishEachRun() {
  prepare(0);
  for (const Piece &piece : std::exchange(held, {}))
    gmem::buildIf(piece.run.isThere, [&] {
      RowBuilder one = *this;
      one.held.push_back(piece);
      one.held[0].run.isThere = Int::i1(builder, true);
      one.storeResults();
    });
}
