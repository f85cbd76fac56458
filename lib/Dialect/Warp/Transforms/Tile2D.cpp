//===- Tile2D.cpp - 2-D tiles as tiles of their rows ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each row of a 2-D tile has an address of its own. So it becomes the tile of a
// logical warp, which realigns it like any other:
//
//   4 threads x 4 items     held by             becomes
//   row 0                   0 0 0 0 1 1 1 1     a tile of width 2
//   row 1                   2 2 2 2 3 3 3 3     in threads 2 and 3 as well
//
// A load or a store next to a transpose is left to Transpose.cpp instead, where
// shared memory does the realigning.
//
//===----------------------------------------------------------------------===//

#include "Layouts2D.h"
#include "Packing.h"
#include "SplitGroups.h"

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Support/MemorySpace.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::warp;

static Value slice(ImplicitLocOpBuilder &builder, Value vector, int64_t first,
                   int64_t length) {
  if (!vector)
    return {};
  auto type = VectorType::get(length, getElementTypeOrSelf(vector));
  if (auto broadcast = vector.getDefiningOp<vector::BroadcastOp>();
      broadcast && !isa<VectorType>(broadcast.getSourceType()))
    return vector::BroadcastOp::create(builder, type, broadcast.getSource());
  return builder.createOrFold<vector::ExtractStridedSliceOp>(vector, first,
                                                             length, 1);
}

/// Builds the tiles of the rows of `op`, and gives the items of a load.
template <typename Op>
static SmallVector<Int> splitRows(ImplicitLocOpBuilder &builder, Op op,
                                  TileLayoutAttr layout) {
  constexpr bool kIsLoad = std::is_same_v<Op, Load2DOp>;
  ThreadBlock block(builder);
  int64_t columns = op.getShape()[1];
  unsigned run = std::gcd<unsigned>(layout.getRun(), columns);
  unsigned width = run == layout.getRun()
                       ? getWidestWhole(std::gcd<unsigned>(columns / run,
                                                           layout.getThreads()))
                       : 1;
  Type element = op.getBase().getType().getElementType();
  auto blocked = builder.getAttr<LayoutAttr>(Layout::Blocked);
  Type index = builder.getIndexType();

  SmallVector<Int> items;
  for (unsigned item = 0; item < layout.getItems(); item += run) {
    Int position = layout.getPosition(block.rank & -int64_t{width}, item);
    Int row = (position / columns).zext(index);
    Int column = (position % columns).zext(index);
    SmallVector<Value> at = op.getIndices();
    at.end()[-2] = Int(builder, at.end()[-2]) + row;
    at.end()[-1] = Int(builder, at.end()[-1]) + column;
    Value condition = op.getCondition();
    if (op.getRows()) {
      Int isInside = row < Int(builder, op.getRows());
      condition = condition ? isInside & Int(builder, condition) : isInside;
    }
    Value valid;
    if (op.getColumns())
      valid = Int(builder, op.getColumns()).max(0) - column;

    Value mask = slice(builder, op.getMask(), item, run);
    StrategyAttr strategy = mask ? nullptr : op.getStrategyAttr();
    IntegerAttr alignment;
    if (op.getAlignment())
      alignment = builder.getI64IntegerAttr(llvm::MinAlign(
          *op.getAlignment(), width * run * gmem::getElementBytes(element)));
    // The generated builders take each hint by itself.
    auto create = [&](auto... first) {
      using RowOp = std::conditional_t<kIsLoad, LoadOp, StoreOp>;
      return RowOp::create(builder, first..., blocked,
                           builder.getI64IntegerAttr(width), strategy,
                           /*shift=*/Value(), /*run=*/nullptr, op.getPolicy(),
                           op.getCacheAttr(), op.getReadOnlyAttr(),
                           op.getL1Attr(), op.getL2Attr(), op.getPrefetchAttr(),
                           op.getOrderAttr(), op.getScopeAttr());
    };
    if constexpr (kIsLoad) {
      Value loaded =
          create(VectorType::get(run, element), op.getBase(), ValueRange(at),
                 condition, valid, mask, alignment, /*proven=*/nullptr,
                 slice(builder, op.getFill(), item, run));
      llvm::append_range(items, gmem::getElements(builder, loaded));
    } else {
      create(slice(builder, op.getValue(), item, run), op.getBase(),
             ValueRange(at), condition, valid, mask, alignment,
             /*proven=*/nullptr);
    }
  }
  return items;
}

/// Whether the load or store `op` can be moved in aligned chunks by a
/// transpose.
template <typename Op>
static bool canFuse(Op op, TileLayoutAttr layout) {
  MemRefType type = op.getBase().getType();
  unsigned chunk = kChunkBytes / gmem::getElementBytes(type.getElementType());
  int64_t columns = op.getShape()[1];
  return !op.getMask() && !op.getStrategy() && !op.getOrder() &&
         gmem::getSpace(type) != gmem::Space::Shared &&
         llvm::isPowerOf2_64(layout.getSize()) && layout.getRun() == chunk &&
         layout.getThreads() >= kWarpSize &&
         columns / chunk <= layout.getThreads() && columns / chunk >= 4;
}

static bool hasOnlyPureOpsUpTo(Operation *first, Operation *last) {
  do
    first = first->getNextNode();
  while (first && first != last && isPure(first));
  return first == last;
}

static GroupSplitter::Transpose plan(TransposeOp op, Layouts2D &layouts) {
  GroupSplitter::Transpose transpose{op,
                                     layouts.get(op, /*ofResult=*/false),
                                     layouts.get(op, /*ofResult=*/true),
                                     {},
                                     {}};
  auto load = dyn_cast_if_present<Load2DOp>(layouts.getPartner(op, false));
  if (load && canFuse(load, transpose.from) &&
      (!load.getFill() || layouts.isSplat(load.getFill())))
    transpose.load = load;
  auto store = dyn_cast_if_present<Store2DOp>(layouts.getPartner(op, true));
  if (store && canFuse(store, transpose.to) && hasOnlyPureOpsUpTo(op, store))
    transpose.store = store;
  return transpose;
}

void GroupSplitter::split2DTiles() {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<Load2DOp, Store2DOp, TransposeOp>(op))
      ops.push_back(op);
  });
  Layouts2D layouts(ops);
  SmallVector<Transpose> transposes;
  DenseSet<Operation *> fused;
  for (Operation *op : ops)
    if (auto transpose = dyn_cast<TransposeOp>(op)) {
      transposes.push_back(plan(transpose, layouts));
      fused.insert_range(std::array<Operation *, 3>{op, transposes.back().load,
                                                    transposes.back().store});
    }
  for (Operation *op : ops) {
    if (fused.contains(op))
      continue;
    ImplicitLocOpBuilder builder = getBuilder(op);
    if (auto load = dyn_cast<Load2DOp>(op))
      load.replaceAllUsesWith(gmem::fromElements(
          builder, load.getType(),
          splitRows(builder, load, layouts.get(op, /*ofResult=*/true))));
    else
      splitRows(builder, cast<Store2DOp>(op),
                layouts.get(op, /*ofResult=*/false));
    op->erase();
  }
  if (!transposes.empty())
    split(transposes);
}
