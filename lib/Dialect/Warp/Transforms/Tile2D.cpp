//===- Tile2D.cpp - 2-D tiles as tiles of their rows ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each row of a 2-D tile has an address of its own. So it becomes the tile of a
// logical warp, which realigns it like any other:
//
//   4 threads x 4 items     blocked             in runs of 2
//   row 0 is held by        0 0 0 0 1 1 1 1     0 0 1 1 2 2 3 3
//   row 1                   2 2 2 2 3 3 3 3     0 0 1 1 2 2 3 3
//
// A row moves quickest if each lane has one *chunk* of 16 bytes of it. The
// stated layout may give it more or less. But often nothing can tell which
// thread holds what, as the tile meets only elementwise ops on its way between
// loads, stores and transposes. Its layout is then *free*, and runs of one
// chunk are used.
//
//===----------------------------------------------------------------------===//

#include "Packing.h"
#include "SplitGroups.h"

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::warp;

namespace {
/// A value that a 2-D op takes or gives, with the layout that it states.
struct TileValue {
  Value value;
  int64_t rows, columns;
  Layout layout;
  /// Whether it is loaded or stored.
  bool isMoved;
};

/// Picks the layout in which the threads really hold each 2-D tile.
class Layouts {
public:
  explicit Layouts(ArrayRef<Operation *> ops);
  TileLayoutAttr get(Operation *op, bool ofResult) const {
    return picked.at({op, ofResult});
  }

private:
  /// Joins `start` with all values whose items must line up with its own.
  void explore(Value start);

  llvm::EquivalenceClasses<Value> classes;
  DenseSet<Value> explored;
  /// Values whose order something can see.
  SmallVector<Value> exposed;
  DenseMap<std::pair<Operation *, int>, TileLayoutAttr> picked;
};
} // namespace

static bool isSplat(Value value) {
  SplatElementsAttr constant;
  auto broadcast = value.getDefiningOp<vector::BroadcastOp>();
  return matchPattern(value, m_Constant(&constant)) ||
         (broadcast && !isa<VectorType>(broadcast.getSourceType()));
}

void Layouts::explore(Value start) {
  SmallVector<Value> pending{start};
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    classes.insert(value);
    if (isSplat(value) || !explored.insert(value).second)
      continue;
    auto follow = [&](Operation *op) {
      if (isa_and_present<TransposeOp>(op))
        return;
      if (!op || !(isa<Load2DOp, Store2DOp>(op) ||
                   OpTrait::hasElementwiseMappableTraits(op)))
        return exposed.push_back(value);
      for (Value other :
           llvm::concat<Value>(op->getOperands(), op->getResults()))
        if (isa<VectorType>(other.getType()) && !isSplat(other)) {
          classes.unionSets(value, other);
          pending.push_back(other);
        }
    };
    follow(value.getDefiningOp());
    llvm::for_each(value.getUsers(), follow);
  }
}

static std::optional<TileValue> getTileValue(Operation *op, bool ofResult) {
  auto describe = [](auto op, Value value, bool swaps, bool isMoved) {
    return TileValue{value, op.getShape()[swaps], op.getShape()[!swaps],
                     op.getLayout(), isMoved};
  };
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return describe(transpose,
                    ofResult ? transpose.getResult() : transpose.getValue(),
                    ofResult, false);
  if (auto load = dyn_cast<Load2DOp>(op); load && ofResult)
    return describe(load, load.getResult(), false, true);
  if (auto store = dyn_cast<Store2DOp>(op); store && !ofResult)
    return describe(store, store.getValue(), false, true);
  return std::nullopt;
}

Layouts::Layouts(ArrayRef<Operation *> ops) {
  SmallVector<std::pair<std::pair<Operation *, int>, TileValue>> all;
  for (Operation *op : ops)
    for (bool ofResult : {false, true})
      if (std::optional<TileValue> tile = getTileValue(op, ofResult)) {
        all.push_back({{op, ofResult}, *tile});
        explore(tile->value);
        // A splat has no order, but its mask has.
        if (auto store = dyn_cast<Store2DOp>(op); store && store.getMask())
          exposed.push_back(tile->value);
      }

  struct Choice {
    std::optional<TileValue> first;
    bool isFree = true;
    unsigned movedBytes = 0;
  };
  DenseMap<Value, Choice> choices;
  for (Value value : exposed)
    choices[classes.getLeaderValue(value)].isFree = false;
  for (const TileValue &tile : llvm::make_second_range(all)) {
    Choice &choice = choices[classes.getLeaderValue(tile.value)];
    choice.first = choice.first.value_or(tile);
    choice.isFree &= tile.columns == choice.first->columns &&
                     tile.layout == choice.first->layout;
    if (tile.isMoved)
      choice.movedBytes = std::max(
          choice.movedBytes, gmem::getElementBits(tile.value.getType()) / 8);
  }
  for (const auto &[key, tile] : all) {
    const Choice &choice = choices[classes.getLeaderValue(tile.value)];
    unsigned items = gmem::countElements(tile.value.getType());
    unsigned threads = tile.rows * tile.columns / items;
    MLIRContext *context = tile.value.getContext();
    unsigned chunk = kChunkBytes / (choice.movedBytes ? choice.movedBytes : 4);
    unsigned run = std::gcd(std::gcd<unsigned>(items, tile.columns), chunk);
    picked[key] =
        choice.isFree
            ? TileLayoutAttr::get(context, threads, items, run, false)
            : TileLayoutAttr::get(context, tile.layout, threads, items);
  }
}

static Value slice(ImplicitLocOpBuilder &builder, Value vector, int64_t first,
                   int64_t length) {
  if (!vector)
    return {};
  auto type = VectorType::get(length, getElementTypeOrSelf(vector));
  if (auto broadcast = vector.getDefiningOp<vector::BroadcastOp>();
      broadcast && isSplat(vector))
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

void GroupSplitter::split2DTiles() {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<Load2DOp, Store2DOp, TransposeOp>(op))
      ops.push_back(op);
  });
  Layouts layouts(ops);
  SmallVector<Transpose> transposes;
  for (Operation *op : ops) {
    if (auto transpose = dyn_cast<TransposeOp>(op)) {
      transposes.push_back({transpose, layouts.get(op, /*ofResult=*/false),
                            layouts.get(op, /*ofResult=*/true)});
      continue;
    }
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
