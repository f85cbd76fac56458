//===- Layouts2D.cpp - Who really holds what of a 2-D tile ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A row moves quickest if each lane has one *chunk* of 16 bytes of it. The
// stated layout may give it more or less. But often nothing can tell which
// thread holds what. That is so if, between its loads, stores and transposes,
// the tile meets only elementwise ops, with other tiles or with scalars that
// all threads agree on. Its layout is then *free*, and runs of one chunk are
// used:
//
//   4 threads x 4 items     blocked             in runs of 2
//   row 0 is held by        0 0 0 0 1 1 1 1     0 0 1 1 2 2 3 3
//   row 1                   2 2 2 2 3 3 3 3     0 0 1 1 2 2 3 3
//
//===----------------------------------------------------------------------===//

#include "Layouts2D.h"

#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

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

} // namespace

bool Layouts2D::isSplat(Value value) {
  SplatElementsAttr constant;
  auto broadcast = value.getDefiningOp<vector::BroadcastOp>();
  return matchPattern(value, m_Constant(&constant)) ||
         (broadcast && !isa<VectorType>(broadcast.getSourceType()) &&
          uniformity.isUniform(broadcast.getSource()));
}

void Layouts2D::explore(Value start) {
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
        } else if (!isa<Load2DOp, Store2DOp>(op) && !isSplat(other) &&
                   !uniformity.isUniform(other)) {
          exposed.push_back(value);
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

Layouts2D::Layouts2D(ArrayRef<Operation *> ops) {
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
    SmallVector<Operation *, 2> ops;
    bool isFree = true;
    unsigned movedBytes = 0;
  };
  DenseMap<Value, Choice> choices;
  for (Value value : exposed)
    choices[classes.getLeaderValue(value)].isFree = false;
  for (const auto &[key, tile] : all) {
    Choice &choice = choices[classes.getLeaderValue(tile.value)];
    choice.ops.push_back(key.first);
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
    if (choice.isFree && choice.ops.size() == 2)
      picked[key].partner = choice.ops[choice.ops[0] == key.first];
    picked[key].layout =
        choice.isFree
            ? TileLayoutAttr::get(context, threads, items, run, false)
            : TileLayoutAttr::get(context, tile.layout, threads, items);
  }
}
