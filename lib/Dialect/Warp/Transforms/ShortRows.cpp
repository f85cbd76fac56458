//===- ShortRows.cpp - Many short rows to a block -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A short row is mostly head and tail, so a block does better to move many as
// one span. The span is staged, a few lanes work on each row in shared memory,
// and the results go out as one tile:
//
//   global       a a a a a b b b|b b c c c c c d|d d d d . . . .
//   shared       the same
//   lane         0 1 0 1 0 2 3 2 3 2 4 5 4 5 4 6 7 6 7 6
//
// With W lanes a row, the teams of a warp take rows that are W apart. For every
// odd length they then meet no bank conflict.
//
// Two other paths are picked at run time. Rows of whole, aligned runs need no
// staging, and would all start in one bank. Rows with gaps between them cannot
// be staged, so the lanes move their elements directly.
//
//===----------------------------------------------------------------------===//

#include "RowKernel.h"

#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::warp;

Int RowKernel::areRowsAligned() const {
  Int spare = length.toI32() & (function.run - 1);
  RowPart first = getRow(length.like(0), Int::i1(builder, true));
  for (auto [memory, isRow] : llvm::zip(first.memory, function.isRow)) {
    if (!isRow)
      continue;
    unsigned bytes = memory.getElementBytes();
    unsigned alignment = std::min(function.run * bytes, kChunkBytes);
    spare = spare | memory.getLowBits(length.like(0), alignment);
    auto layout =
        memref::ExtractStridedMetadataOp::create(builder, memory.base);
    for (Value stride : layout.getStrides().drop_back())
      spare = spare | (Int(builder, stride).toI32() & (alignment / bytes - 1));
  }
  return spare == 0;
}

void RowKernel::buildAligned(Int first, Int count) {
  unsigned runs = llvm::divideCeil(getPartLength(costs, 1), function.run);
  unsigned lanes = runs % 8 == 0 ? 8 : std::min(llvm::bit_ceil(runs), 4U);
  // Only stores need neighbouring lanes. Fewer make for shorter reductions.
  if (!costs.outputBytes)
    lanes = llvm::bit_floor(std::max(runs / 4, 1U));
  runs = llvm::divideCeil(runs, lanes);
  unsigned teams = mapping.getThreads() / lanes;
  // A thread has the loads of so many runs in flight. With one to a row, that
  // is all of the block's rows.
  unsigned runsAtOnce = runs == 1 ? 12 : 6;
  unsigned atOnce =
      std::min(llvm::divideCeil(mapping.getRows(), teams),
               llvm::bit_floor(std::max(
                   runsAtOnce * kChunkBytes / runs / function.run /
                       std::max(costs.inputBytes, costs.outputBytes + 1),
                   1U)));

  Team team{lanes, thread % lanes};
  RowBuilder common(function, team, runs * function.run);
  common.hold(team.dealRuns(runs, function.run, length.toI32(),
                            costs.bounds.minLength));
  common.loadCommon(getRow(first, Int::i1(builder, true)));
  scf::ForOp::create(builder, count.like(0).get(), count.get(),
                     count.like(int64_t{teams} * atOnce).get(), ValueRange(),
                     [&](OpBuilder &, Location, Value done, ValueRange) {
                       std::vector<RowBuilder> rows(atOnce, common);
                       Int number = thread / lanes + Int(builder, done);
                       for (RowBuilder &row : rows) {
                         row.start(
                             getRow(first + number.toIndex(), number < count));
                         number = number + teams;
                       }
                       for (RowBuilder &row : rows)
                         row.finish();
                       scf::YieldOp::create(builder);
                     });
}

void RowKernel::fitItems(unsigned fewest, unsigned most, unsigned step,
                         function_ref<void(unsigned, int64_t)> work) const {
  if (most < fewest + step)
    return work(most, costs.bounds.minLength);
  int64_t below = int64_t{most - step} * mapping.getLanes();
  gmem::buildIfElse(
      length > below, [&] { work(most, below + 1); },
      [&] { fitItems(fewest, most - step, step, work); });
}

void RowKernel::buildTurns(Int first, Int count, unsigned items, int64_t least,
                           function_ref<RowPart(Int)> getPart) {
  unsigned lanes = mapping.getLanes();
  Team team{lanes, thread % lanes};
  RowBuilder row(function, team, items);
  row.hold(team.dealRuns(items, 1, length.toI32(), least));
  row.loadCommon(getRow(first, Int::i1(builder, true)));
  Int end = (count + (kWarpSize - 1)) & -int64_t{kWarpSize};
  scf::ForOp::create(builder, count.like(0).get(), end.get(),
                     count.like(mapping.getThreads() / lanes).get(),
                     ValueRange(),
                     [&](OpBuilder &, Location, Value done, ValueRange) {
                       row.start(getPart(thread / lanes + Int(builder, done)));
                       row.finish();
                       scf::YieldOp::create(builder);
                     });
}

void RowKernel::copyOut(const RowMemory &from, const RowMemory &to,
                        Int count) const {
  unsigned threads = mapping.getThreads();
  unsigned run = kChunkBytes / to.getElementBytes();
  int64_t size = mapping.getRows() * getPartLength(costs, 1);
  int64_t items = std::min<int64_t>(
      llvm::alignTo(llvm::divideCeil(size, threads), run), kMaxItems);
  auto group = builder.getAttr<GroupAttr>(threads, 1U);
  IntegerAttr runAttr = builder.getI64IntegerAttr(run);
  for (int64_t done = 0; done < size; done += items * threads) {
    Value valid = (count - done).toIndex();
    SmallVector<Value> source = from.locate(length.like(done));
    SmallVector<Value> target = to.locate(length.like(done));
    auto tile = LoadOp::create(
        builder, VectorType::get(items, to.getElementType()), from.base, source,
        Value(), valid, Value(), IntegerAttr(), gmem::CongruenceAttr(), Value(),
        Layout::Rotated, kWarpSize, StrategyAttr(),
        OrderOp::create(builder, from.base, source), runAttr, Value(), {},
        false, {}, {}, {}, {}, {});
    auto store = StoreOp::create(
        builder, tile, to.base, target, Value(), valid, Value(), IntegerAttr(),
        gmem::CongruenceAttr(), Layout::Rotated, kWarpSize, StrategyAttr(),
        OrderOp::create(builder, to.base, target), runAttr, Value(), {}, false,
        {}, {}, {}, {}, {});
    tile->setAttr(WarpDialect::kGroupAttrName, group);
    store->setAttr(WarpDialect::kGroupAttrName, group);
  }
}

void RowKernel::buildStaged(Int first, Int count) {
  int64_t size = mapping.getRows() * getPartLength(costs, 1);
  Int elements = count * length.toI32();
  size_t numInputs = function.body.getNumArguments();
  struct Span {
    size_t memref;
    RowMemory global, shared;
    Value copy;
  };
  SmallVector<Span> spans;
  for (size_t i = 0; i < function.memrefs.size(); ++i) {
    if (!function.isFull(i) ||
        (i < numInputs && function.body.getArgument(i).use_empty()))
      continue;
    Span &span =
        spans.emplace_back(Span{i, flatten(i, first * length), {}, {}});
    if (i < numInputs) {
      span.copy = stage(span.global, size, elements);
      continue;
    }
    // The results lie as they will in global memory, modulo 16 bytes.
    unsigned bytes = span.global.getElementBytes();
    memref::GlobalOp buffer = declareSharedBuffer(
        function.op->getParentOp(), "results", size + kChunkBytes / bytes,
        span.global.getElementType());
    Int start = span.global.getLowBits(length.like(0), kChunkBytes) / bytes;
    span.shared = {memref::GetGlobalOp::create(builder, buffer.getType(),
                                               buffer.getName()),
                   {start.toIndex()}};
  }

  unsigned lanes = mapping.getLanes();
  unsigned teams = kWarpSize / lanes;
  auto getPart = [&](Int turn) {
    Int number = (turn & -int64_t{kWarpSize}) + turn % teams * lanes +
                 turn % kWarpSize / teams;
    RowPart part = getRow(first + number.toIndex(), number < count);
    Int start = (number.min(count - 1) * length.toI32()).toIndex();
    for (const Span &span : spans)
      part.memory[span.memref] = {span.shared.base, span.shared.locate(start)};
    return part;
  };
  for (Span &span : spans)
    if (span.copy)
      span.shared = wait(span.copy);
  // Short rows take their time in instructions, and an absent item costs as
  // many as any other. Narrow elements have the least time to spare.
  unsigned versions = costs.inputBytes <= 2 ? 8 : 4;
  unsigned most = mapping.getItems();
  unsigned fewest = std::clamp<int64_t>(
      llvm::divideCeil(costs.bounds.minLength, lanes), 1, most);
  fitItems(fewest, most, llvm::divideCeil(most - fewest + 1, versions),
           [&](unsigned items, int64_t least) {
             buildTurns(first, count, items, least, getPart);
           });
  if (spans.empty() || spans.back().copy)
    return;
  gpu::BarrierOp::create(builder);
  for (const Span &span : spans)
    if (!span.copy)
      copyOut(span.shared, span.global, elements);
}

void RowKernel::buildShortRows() {
  Int first = block * mapping.getRows();
  Int count = (numRows - first).min(mapping.getRows()).toI32();
  Int no = Int::i1(builder, false);
  const RowBounds &bounds = costs.bounds;
  bool hasWholeRuns = bounds.maxLength / function.run * function.run >=
                      std::max<int64_t>(bounds.minLength, 1);
  Int isAligned = hasWholeRuns ? areRowsAligned() : no;
  prefetchSpan(first, isAligned);
  // The staged path comes first, as no store may precede a bulk copy.
  gmem::buildIfElse(
      canFlatten() || canJoinSingles() ? no : areRowsContiguous() & ~isAligned,
      [&] { buildStaged(first, count); },
      [&] {
        gmem::buildIfElse(
            isAligned, [&] { buildAligned(first, count); },
            [&] {
              buildTurns(first, count, mapping.getItems(), bounds.minLength,
                         [&](Int number) {
                           return getRow(first + number.toIndex(),
                                         number < count);
                         });
            });
      });
}
