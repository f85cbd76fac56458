//===- RowAccess.cpp - Which thread moves which part of a row -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A row starts at any address. The threads take its aligned runs in turn, and
// the few elements before and after those one each:
//
//   3 threads, runs of 4
//
//   memory      . a b c|d e f g|h i j k|l m n o|p q r s|t u . .
//                 head  `------------ body -----------' tail
//   thread        0 1 2 0       1       2       0       0 1
//
// This is a rotated tile whose edges stay with the threads that load them. A
// row function does not care where an element is, so no shuffle is needed, and
// one predicate keeps a whole run out of a reduction.
//
//===----------------------------------------------------------------------===//

#include "RowAccess.h"
#include "Scratch.h"

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Support/MemorySpace.h"

using namespace mlir;
using namespace mlir::warp;

SmallVector<Value> RowMemory::locate(Int position) const {
  SmallVector<Value> at = indices;
  if (!position.isFalse())
    at.back() = Int(position.getBuilder(), at.back()) + position;
  return at;
}

Int RowMemory::getLowBits(Int position, unsigned modulus) const {
  return gmem::ElementAddressBuilder(position.getBuilder())
      .getElement(base, locate(position))
      .getLowBits(modulus);
}

static SmallVector<Value> locateRun(const RowMemory &memory, const Run &run) {
  SmallVector<Value> at = memory.locate(run.first);
  if (run.distance)
    at.back() = Int(run.first.getBuilder(), at.back()) + run.distance;
  return at;
}

static bool isShared(const RowMemory &memory) {
  return gmem::getSpace(memory.base.getType()) == gmem::Space::Shared;
}

static gmem::Guards getGuards(Int condition) {
  return {condition.isTrue() ? Value() : condition.get()};
}

static unsigned getAlignment(const RowMemory &memory, const Run &run) {
  return std::min(run.length * memory.getElementBytes(), kChunkBytes);
}

Value RowMemory::load(const Run &run, bool isAligned, Int isRow) const {
  ImplicitLocOpBuilder &builder = isRow.getBuilder();
  Type type = run.getType(getElementType());
  unsigned alignment = getAlignment(*this, run);
  if (!isShared(*this)) {
    auto load = gmem::LoadOp::create(builder, type, base, locateRun(*this, run),
                                     getGuards(run.isThere & isRow));
    if (isAligned && run.length > 1)
      load.setAlignment(alignment);
    else if (run.length > 1)
      load->setAttr(gmem::GMemDialect::kLaneStepAttrName,
                    builder.getI64IntegerAttr(run.length));
    return load;
  }

  using Results = SmallVector<Int>;
  auto read = [&](uint64_t known) {
    return Results{{builder, readShared(builder, base, locateRun(*this, run),
                                        type, known)}};
  };
  Int isWide = isAligned || run.length == 1
                   ? Int::i1(builder, true)
                   : getLowBits(run.first, alignment) == 0;
  return gmem::buildIf(
      run.isThere,
      [&] {
        return gmem::buildIf(
            isWide, [&] { return read(alignment); },
            [&] { return read(getElementBytes()); });
      },
      [&] {
        return Results{{builder, arith::ConstantOp::create(
                                     builder, builder.getZeroAttr(type))}};
      })[0];
}

void RowMemory::store(Value value, const Run &run, bool isAligned,
                      Int isRow) const {
  ImplicitLocOpBuilder &builder = isRow.getBuilder();
  SmallVector<Value> at = locateRun(*this, run);
  if (isShared(*this))
    return gmem::buildIf(run.isThere & isRow, [&] {
      writeShared(builder, base, at, value, getElementBytes());
    });
  auto store = gmem::StoreOp::create(builder, value, base, at,
                                     getGuards(run.isThere & isRow));
  if (isAligned && run.length > 1)
    store.setAlignment(getAlignment(*this, run));
}

static void setGroup(Operation *op, unsigned lanes, unsigned blocks) {
  MLIRContext *context = op->getContext();
  if (lanes > kWarpSize)
    op->setAttr(WarpDialect::kGroupAttrName,
                GroupAttr::get(context, lanes, blocks));
  else if (lanes < kWarpSize)
    op->setAttr(WarpDialect::kConvergedAttrName, UnitAttr::get(context));
}

Value Team::reduce(Value value, Kind kind, unsigned blocks) const {
  if (lanes == 1)
    return value;
  ImplicitLocOpBuilder &builder = rank.getBuilder();
  auto op = ReduceOp::create(builder, value, Value(), Value(), Value(),
                             builder.getAttr<KindAttr>(kind),
                             std::min(lanes, kWarpSize));
  setGroup(op, lanes, blocks);
  return op;
}

std::pair<Value, Value> Team::scan(Value value, Kind kind, Value init,
                                   unsigned blocks) const {
  if (lanes == 1)
    return {init, value};
  ImplicitLocOpBuilder &builder = rank.getBuilder();
  auto op =
      ScanOp::create(builder, value, Value(), Value(), Value(),
                     builder.getAttr<KindAttr>(kind),
                     std::min(lanes, kWarpSize), init, ScanMode::Exclusive);
  setGroup(op, lanes, blocks);
  return {op.getResult(), op.getTotal()};
}

/// The runs from `start + offset` that lie before `start + count`.
static SmallVector<Run> deal(const Team &team, unsigned runs, unsigned length,
                             Int start, Int offset, Int count, int64_t least,
                             int lead) {
  ImplicitLocOpBuilder &builder = count.getBuilder();
  Int first = (start + offset).zext(builder.getIndexType());
  Int left = count - offset;
  int64_t step = int64_t{team.lanes} * length;
  SmallVector<Run> all;
  for (int64_t distance = 0; all.size() < runs; distance += step)
    all.push_back(
        {first, distance, length,
         distance + step <= least ? Int::i1(builder, true) : left > distance,
         lead});
  return all;
}

SmallVector<Run> Team::dealRuns(unsigned runs, unsigned length, Int count,
                                int64_t least) const {
  return deal(*this, runs, length, count.like(0), rank * length, count, least,
              Run::kAll);
}

PeeledRow::PeeledRow(const Team &team, const RowMemory &memory, int lead,
                     unsigned run, Int count, int64_t least)
    : team(team), lead(lead), run(run), count(count),
      rank(team.rank.zext(count.getType())), least(least) {
  unsigned bytes = memory.getElementBytes();
  Int low = memory.getLowBits(count.like(0).toIndex(), run * bytes);
  head = ((-low & (run * bytes - 1)) / bytes).zext(count.getType());
  body = (count - head).max(0) & -int64_t{run};
}

SmallVector<Run> PeeledRow::getBody(unsigned runs, Int skipped) const {
  bool isFirst = skipped.isNull();
  return deal(team, runs, run, head,
              isFirst ? rank * run : rank * run + skipped, body,
              isFirst ? least - (run - 1) : 0, lead);
}

SmallVector<Run> PeeledRow::getHead(bool inOrder) const {
  return deal(team, inOrder ? llvm::divideCeil(run - 1, team.lanes) : 0, 1,
              count.like(0), rank, head.min(count), 0, lead);
}

SmallVector<Run> PeeledRow::getTail(bool inOrder) const {
  if (inOrder)
    return deal(team, llvm::divideCeil(run - 1, team.lanes), 1, head + body,
                rank, count - head - body, 0, lead);
  SmallVector<Run> edges;
  for (unsigned done = 0; done < 2 * (run - 1); done += team.lanes) {
    Int number = rank + done;
    Int position = (number < head).select(number, number + body);
    edges.push_back({position.zext(count.getBuilder().getIndexType()), 0, 1,
                     position < count});
  }
  return edges;
}
