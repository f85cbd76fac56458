//===- Transpose.cpp - Transposes a 2-D tile ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The threads write the tile to shared memory by rows, wait at a barrier, and
// read it by columns. TransposePlan.cpp picks the padding.
//
// Shared memory is written and read an element at a time, so it can also
// realign rows for nothing. A load that only feeds the transpose is *fused*
// with it: each lane loads an aligned *chunk*, wherever in the row that lies.
// Likewise a store.
//
//   a row of 4 lanes x 4     . a b c|d e f g|h i j k|l m n o|p . . .
//   moved by lane              1 2 3 0 0 0 0 1 1 1 1 2 2 2 2 0
//
// The chunk in which the valid elements end, and the one that wraps round to
// the row's start, are the *edges*. They are moved an element a lane.
// Elementwise ops on the way are built again for each chunk and edge.
//
//===----------------------------------------------------------------------===//

#include "Scratch.h"
#include "SplitGroups.h"
#include "Steps.h"

#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Dialect/Warp/Transforms/TransposePlan.h"
#include "gmem/Support/Addresses.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Remarks.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::warp;

namespace {
/// A chunk or an edge element that a thread moves on a fused side.
struct Move {
  /// Its row is `firstRow + rowStep`. The two have no bit in common.
  Int firstRow;
  unsigned rowStep;
  Int column;
  unsigned length;
  /// Whether it is this thread's at all, and whether the guards also keep it.
  Int isOwn, isKept;
  SmallVector<Value> at;
};

class Transposer {
public:
  Transposer(const GroupSplitter::Transpose &ops, const TransposePlan &plan,
             Value bytes);

  void run();

private:
  void writeItems();
  Value readItems();
  void writeLoaded();
  void readAndStore();

  template <typename Op>
  SmallVector<Move> planMoves(Op op, const TransposeSide &side);

  /// Where the elements of a move lie in the buffer. If this is built outside
  /// any branch, the rows share its arithmetic.
  SmallVector<Value> locate(const Move &move, bool isRead);

  /// Builds `value` anew with `length` items, for `source` replaced by `given`.
  Value recompute(Value value, unsigned length, Value source, Value given);

  GroupSplitter::Transpose ops;
  const TransposePlan &plan;
  ImplicitLocOpBuilder builder;
  Type element;
  Value bytes, buffer;
};
} // namespace

Transposer::Transposer(const GroupSplitter::Transpose &ops,
                       const TransposePlan &plan, Value bytes)
    : ops(ops), plan(plan), builder(GroupSplitter::getBuilder(ops.op)),
      element(this->ops.op.getType().getElementType()), bytes(bytes) {}

void Transposer::writeItems() {
  Int rank = ThreadBlock(builder).rank;
  SmallVector<Int> items = gmem::getElements(builder, ops.op.getValue());
  unsigned columns = plan.from.columns;
  for (unsigned item = 0; item < items.size(); item += plan.writeRun) {
    Int position = ops.from.getPosition(rank, item);
    Int start = plan.locate(position / columns, position % columns);
    for (unsigned done = 0; done < plan.writeRun; done += plan.piece)
      writeShared(
          buffer, start + done,
          gmem::fromElements(builder, VectorType::get(plan.piece, element),
                             ArrayRef(items).slice(item + done, plan.piece)),
          plan.piece * plan.elementBytes);
  }
}

Value Transposer::readItems() {
  Int rank = ThreadBlock(builder).rank;
  SmallVector<Int> items;
  unsigned columns = plan.to.columns;
  for (unsigned item = 0; item < ops.to.getItems(); item += plan.readRun) {
    Int position = ops.to.getPosition(rank, item);
    Int start = plan.locate(position % columns, position / columns);
    for (unsigned done = 0; done < plan.readRun; ++done)
      items.emplace_back(
          builder,
          readShared(buffer, start + plan.locate(done, 0U), element, 1));
  }
  return gmem::fromElements(builder, ops.op.getType(), items);
}

template <typename Op>
SmallVector<Move> Transposer::planMoves(Op op, const TransposeSide &side) {
  ThreadBlock block(builder);
  int64_t chunk = side.chunk;
  int64_t columns = side.columns;
  Int lane = block.rank % side.getLanes();
  Int firstRow = side.getRow(block.rank / side.getLanes());
  auto clamp = [&](Value count, int64_t all) {
    return count ? Int(builder, count).clamp(0, all).toI32() : lane.like(all);
  };
  Int count = clamp(op.getColumns(), columns);
  Int rowsLeft = clamp(op.getRows(), side.rows);
  if (op.getCondition())
    rowsLeft = Int(builder, op.getCondition()).select(rowsLeft, lane.like(0));
  auto getIndices = [&](unsigned rowStep, Int column) {
    SmallVector<Value> at = op.getIndices();
    Type index = builder.getIndexType();
    at.end()[-2] = Int(builder, at.end()[-2]) + firstRow.zext(index) + rowStep;
    at.end()[-1] = Int(builder, at.end()[-1]) + column.zext(index);
    return at;
  };

  SmallVector<Move> moves;
  unsigned perPass = side.layout.getThreads() / side.getLanes();
  for (unsigned place = 0; place < side.rows; place += perPass) {
    unsigned rowStep = side.getRow(place);
    Int isRowKept = firstRow + rowStep < rowsLeft;
    auto add = [&](Int column, unsigned length, Int isOwn, Int isKept) {
      moves.push_back({firstRow, rowStep, column, length, isOwn,
                       isKept & isRowKept, getIndices(rowStep, column)});
    };
    // Rows that are `chunk` apart are aligned alike, and CSE then shares this.
    Int head = lane.like(0);
    if (op.getAlignment().value_or(1) < kChunkBytes)
      head = (-gmem::ElementAddressBuilder(builder)
                   .getElement(op.getBase(), getIndices(rowStep % chunk, head))
                   .getLowBits(kChunkBytes) &
              (kChunkBytes - 1)) /
             (kChunkBytes / chunk);
    Int tail = head + ((count - head).max(0) & -chunk);
    Int last = head + (columns - chunk);
    Int start = head + lane * chunk;
    add(start, chunk, (start != tail) & (start <= columns - chunk),
        start < tail);
    for (int64_t done = 0; done < 2 * chunk; done += side.getLanes()) {
      Int slot = lane + done;
      Int isTail = slot < chunk;
      Int isOwn = isTail.select(tail <= last, (slot < 2 * chunk) & (head != 0) &
                                                  (tail != last));
      Int column =
          isTail.select(tail + slot, last + slot - chunk) & (columns - 1);
      add(column, 1, isOwn, isOwn & (column < count));
    }
  }
  return moves;
}

SmallVector<Value> Transposer::locate(const Move &move, bool isRead) {
  unsigned step =
      isRead ? plan.locate(0U, move.rowStep) : plan.locate(move.rowStep, 0U);
  SmallVector<Value> places;
  for (unsigned i = 0; i < move.length; ++i) {
    Int first = isRead ? plan.locate(move.column + i, move.firstRow)
                       : plan.locate(move.firstRow, move.column + i);
    places.push_back(first.zext(builder.getIndexType()) + step);
  }
  return places;
}

Value Transposer::recompute(Value value, unsigned length, Value source,
                            Value given) {
  IRMapping mapping;
  if (source)
    mapping.map(source, given);
  auto resize = [&](Type type) {
    return VectorType::get(length, getElementTypeOrSelf(type));
  };
  // An op is cloned once all its operands have been.
  for (SmallVector<Value> pending{value}; !pending.empty();) {
    Value next = pending.back();
    Operation *op = next.getDefiningOp();
    if (SplatElementsAttr splat; matchPattern(next, m_Constant(&splat)))
      mapping.map(next,
                  arith::ConstantOp::create(
                      builder, splat.resizeSplat(resize(next.getType()))));
    if (mapping.contains(next)) {
      pending.pop_back();
      continue;
    }
    size_t before = pending.size();
    for (Value operand : op->getOperands())
      if (isa<VectorType>(operand.getType()) && !mapping.contains(operand))
        pending.push_back(operand);
    if (pending.size() == before)
      for (Value result : builder.clone(*op, mapping)->getResults())
        result.setType(resize(result.getType()));
  }
  return mapping.lookup(value);
}

void Transposer::writeLoaded() {
  Load2DOp op = ops.load;
  Location loc = builder.getLoc();
  OpBuilder::InsertPoint point = builder.saveInsertionPoint();
  builder.setInsertionPoint(op);
  builder.setLoc(GroupSplitter::getBuilder(op).getLoc());
  SmallVector<Move> moves = planMoves(op, plan.from);
  SmallVector<Value> loaded;
  for (const Move &move : moves) {
    auto load = gmem::LoadOp::create(
        builder, VectorType::get(move.length, op.getType().getElementType()),
        op.getBase(), move.at, gmem::Guards{move.isKept},
        op.getFill() ? recompute(op.getFill(), move.length, {}, {}) : Value(),
        op.getHints());
    load.setAlignment(move.length * kChunkBytes / plan.from.chunk);
    loaded.push_back(load);
  }
  builder.restoreInsertionPoint(point);
  builder.setLoc(loc);
  for (size_t m = 0; m < moves.size(); ++m) {
    const Move &move = moves[m];
    SmallVector<Value> places = locate(move, /*isRead=*/false);
    gmem::buildIf(move.isOwn, [&] {
      Value items = recompute(ops.op.getValue(), move.length, op, loaded[m]);
      for (auto [place, item] :
           llvm::zip(places, gmem::getElements(builder, items)))
        writeShared(builder, buffer, place, item, 1);
    });
  }
}

void Transposer::readAndStore() {
  Store2DOp op = ops.store;
  for (const Move &move : planMoves(op, plan.to)) {
    SmallVector<Value> places = locate(move, /*isRead=*/true);
    gmem::buildIf(move.isKept, [&] {
      SmallVector<Int> items;
      for (Value place : places)
        items.emplace_back(builder,
                           readShared(builder, buffer, place, element, 1));
      Value value =
          recompute(op.getValue(), move.length, ops.op,
                    gmem::fromElements(
                        builder, VectorType::get(move.length, element), items));
      auto store = gmem::StoreOp::create(builder, value, op.getBase(), move.at,
                                         gmem::Guards(), op.getHints());
      store->setLoc(GroupSplitter::getBuilder(op).getLoc());
      store.setAlignment(move.length * kChunkBytes / plan.to.chunk);
    });
  }
}

/// Erases `op` and all that depends on its results.
static void eraseWithUsers(Operation *op) {
  for (SmallVector<Operation *> pending{op}; !pending.empty();)
    if (pending.back()->use_empty())
      pending.pop_back_val()->erase();
    else
      pending.push_back(*pending.back()->user_begin());
}

void Transposer::run() {
  if (ops.store)
    builder.setInsertionPoint(ops.store);
  buffer = memref::ViewOp::create(
      builder, getSharedType(plan.getSize(), element), bytes,
      arith::ConstantIndexOp::create(builder, 0), ValueRange());
  if (ops.load)
    writeLoaded();
  else
    writeItems();
  ThreadBlock(builder).sync();
  if (ops.store)
    readAndStore();
  else
    ops.op.replaceAllUsesWith(readItems());
}

template <typename Op>
static unsigned getChunk(Op op) {
  return op ? kChunkBytes /
                  gmem::getElementBytes(op.getBase().getType().getElementType())
            : 0;
}

// The transposes of a function take turns at one buffer.
void GroupSplitter::split(ArrayRef<Transpose> transposes) {
  SmallVector<TransposePlan> plans;
  unsigned size = 0;
  for (auto [op, from, to, load, store] : transposes) {
    unsigned rows = op.getShape()[0];
    unsigned columns = op.getShape()[1];
    const TransposePlan &plan = plans.emplace_back(
        TransposePlan::get(gmem::getElementBytes(op.getType().getElementType()),
                           {rows, columns, from, getChunk(load)},
                           {columns, rows, to, getChunk(store)}));
    size = std::max(size, plan.getSize() * plan.elementBytes);
    remark::passed(op.getLoc(),
                   remark::RemarkOpts::name("Transpose").category("warp"))
        << remark::metric("Pitch", plan.pitch)
        << remark::metric("Skew", plan.skew) << remark::metric("Gap", plan.gap)
        << remark::metric("FusedLoad", !!load)
        << remark::metric("FusedStore", !!store);
  }
  auto atStart =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Value bytes = declare(atStart, "transposed", size, atStart.getI8Type());

  for (auto [i, ops, plan] : llvm::enumerate(transposes, plans)) {
    ImplicitLocOpBuilder builder = getBuilder(ops.op);
    if (transposes.size() > 1 && (i || !runsInOrder(ops.op)))
      ThreadBlock(builder).sync();
    Transposer(ops, plan, bytes).run();
    if (ops.store)
      builder.setInsertionPoint(ops.store);
    if (transposes.size() == 1)
      protectReads(builder, ops.op);
    eraseWithUsers(ops.op);
    if (ops.load)
      eraseWithUsers(ops.load);
  }
}
