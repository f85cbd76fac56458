//===- Tile.cpp - A tile on its way to gmem accesses ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tile.h"

#include "Expansions.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::warp;

Tile::Tile(ImplicitLocOpBuilder &builder, gmem::AccessOpInterface op,
           const TilePlan &plan)
    : TilePlan(plan), builder(builder), op(op), lanes(builder, width),
      count(Int::i32(builder, op.getRunLength())), base(op.getBase()),
      indices(op.getIndices()) {
  if (op.getValid())
    count = Int(builder, op.getValid()).clamp(0, op.getRunLength()).toI32();
  if (op.getCondition())
    count = Int(builder, op.getCondition()).select(count, count.like(0));
  if (!indices.empty())
    return;
  base = memref::ExpandShapeOp::create(builder, ArrayRef<int64_t>{1}, base,
                                       ArrayRef<ReassociationIndices>());
  indices.push_back(count.like(0).toIndex());
}

Int Tile::getLowBits(unsigned modulus) const {
  if (address.modulus >= modulus)
    return count.like(static_cast<int64_t>(address.residue % modulus));
  return gmem::AddressBuilder(builder).getRuns(op).front().getLowBits(modulus);
}

static Value getOrder(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return load ? load.getShift() : cast<StoreOp>(op).getShift();
}

Int Tile::getShift() const {
  return Int(builder, getOrder(op)).toI32() & (run - 1);
}

bool Tile::isShiftedToBoundary() const {
  auto order = getOrder(op).getDefiningOp<OrderOp>();
  return order && order.getBase() == op.getBase() &&
         llvm::equal(order.getIndices(), op.getIndices());
}

VectorType Tile::getVectorType(unsigned bytes) const {
  return VectorType::get(bytes / elementBytes,
                         getElementTypeOrSelf(op.getValueType()));
}

SmallVector<Value> Tile::getIndices(const Part &part) const {
  SmallVector<Value> result = indices;
  result.back() = Int(builder, result.back()) +
                  part.position.zext(builder.getIndexType()) + part.distance;
  return result;
}

gmem::Guards Tile::getGuards(const Part &part, Type type) const {
  gmem::Guards guards{part.condition, {}, part.mask};
  if (part.isChecked)
    return guards;
  if (!op.getValid()) {
    // The whole tile is on or off, which a predicate can say.
    if (Value on = op.getCondition())
      guards.condition =
          part.condition.isNull() ? on : part.condition & Int(builder, on);
    return guards;
  }
  if (isa<VectorType>(type)) {
    guards.valid = (count - part.position).toIndex();
    return guards;
  }
  Int inside = part.position < count;
  guards.condition = part.condition.isNull() ? inside : part.condition & inside;
  return guards;
}

void Tile::describe(gmem::AccessOpInterface access, const Part &part) const {
  if (part.address.modulus > elementBytes)
    access.setProvenAttr(builder.getAttr<gmem::CongruenceAttr>(
        part.address.residue, part.address.modulus));
  if (!part.mayTest)
    access->setAttr("alignment", builder.getI64IntegerAttr(static_cast<int64_t>(
                                     part.address.getAlignment())));
}

Value Tile::loadPart(const Part &part, Type type, Value fill) const {
  SmallVector<Value> at = getIndices(part);
  auto load =
      gmem::LoadOp::create(builder, type, base, at, getGuards(part, type), fill,
                           cast<gmem::HintedOpInterface>(*op).getHints());
  describe(load, part);
  return load;
}

void Tile::storePart(const Part &part, Value value) const {
  SmallVector<Value> at = getIndices(part);
  describe(gmem::StoreOp::create(builder, value, base, at,
                                 getGuards(part, value.getType()),
                                 cast<gmem::HintedOpInterface>(*op).getHints()),
           part);
}

Part Tile::getOwnPart() const {
  Part part{lanes.lane * items, {0, elementBytes}};
  part.mask = op.getMask();
  if (strategy == Strategy::Direct)
    return part;
  part.address = width == 1 ? address : address.afterStrides(getLaneBytes());
  part.mayTest = !op.getAlignment();
  return part;
}

Int Tile::getItemPosition(unsigned item) const {
  return layout == Layout::Rotated
             ? getRotatedPosition(lanes, items, run, getShift(), item)
             : getPosition(lanes, layout, items, item);
}

Part Tile::getItemPart(unsigned item) const {
  Part part{getItemPosition(item), {0, elementBytes}};
  if (op.getMask())
    part.condition = gmem::getElements(builder, op.getMask())[item];
  return part;
}

/// The fill's items, or zeros.
static SmallVector<Int> getFillItems(const Tile &tile) {
  Value fill = cast<LoadOp>(*tile.op).getFill();
  if (!fill)
    fill = arith::ConstantOp::create(
        tile.builder, tile.builder.getZeroAttr(tile.op.getValueType()));
  return gmem::getElements(tile.builder, fill);
}

Value Tile::applyFill(Value value) const {
  Value given = cast<LoadOp>(*op).getFill();
  if (!op.getValid() && !op.getCondition())
    return value;
  if (layout == Layout::Blocked && elementBytes < 4) {
    Words words = given ? Words::pack(builder, given)
                        : Words::zeros(builder, getLaneBytes());
    return Words::pack(builder, value)
        .filledFrom((count - lanes.lane * items) * elementBytes, words)
        .unpack(value.getType());
  }
  SmallVector<Int> result = gmem::getElements(builder, value);
  SmallVector<Int> fill = getFillItems(*this);
  for (unsigned i = 0; i < items; ++i)
    result[i] = (getItemPosition(i) < count).select(result[i], fill[i]);
  return gmem::fromElements(builder, value.getType(), result);
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, OrderOp op) {
  Int low = gmem::AddressBuilder(builder)
                .getElement(op.getBase(), op.getIndices())
                .getLowBits(kChunkBytes);
  unsigned bytes =
      gmem::getElementBytes(op.getBase().getType().getElementType());
  return {((-low & (kChunkBytes - 1)) / bytes).toIndex()};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, PositionsOp op) {
  Lanes lanes(builder, op.getWidth());
  unsigned items = op.getType().getNumElements();
  unsigned run = op.getRun();
  Int shift = Int(builder, op.getShift()).toI32() & (run - 1);
  SmallVector<Int> positions;
  for (unsigned i = 0; i < items; ++i)
    positions.push_back(getRotatedPosition(lanes, items, run, shift, i));
  return {gmem::fromElements(builder, op.getType(), positions)};
}

/// The one element that a vector repeats, or null.
static Value getRepeated(ImplicitLocOpBuilder &builder, Value value) {
  if (!isa<VectorType>(value.getType()))
    return value;
  if (SplatElementsAttr splat; matchPattern(value, m_Constant(&splat)))
    return arith::ConstantOp::create(builder, splat.getSplatValue<TypedAttr>());
  auto broadcast = value.getDefiningOp<vector::BroadcastOp>();
  return broadcast && !isa<VectorType>(broadcast.getSourceType())
             ? broadcast.getSource()
             : Value();
}

Completion Tile::load(const Scratch &scratch) const {
  Type type = op.getValueType();
  Value fill = cast<LoadOp>(*op).getFill();
  bool isStriped = layout == Layout::Striped;
  if (strategy == Strategy::Transpose)
    return [this, rest = loadTransposed(*this, scratch)] {
      return applyFill(rest());
    };
  if (strategy == Strategy::Direct && layout != Layout::Blocked) {
    SmallVector<Int> result = getFillItems(*this);
    for (auto [i, item] : llvm::enumerate(result))
      item = {builder, loadPart(getItemPart(i), item.getType(), item)};
    return [this, type, result] {
      return gmem::fromElements(builder, type, result);
    };
  }

  // A fill that is the same everywhere can travel with the elements.
  Value filler = fill ? getRepeated(builder, fill) : Value();
  bool isFilled = !fill || filler;
  Completion rest;
  if (strategy == Strategy::Shuffle) {
    rest = loadInShares(*this, filler);
  } else {
    isFilled |= !isStriped;
    rest = [own = loadPart(getOwnPart(), type, fill)] { return own; };
  }
  return [this, isStriped, isFilled, rest] {
    Value value = rest();
    if (isStriped)
      value = exchangeByShuffles(lanes, value, layout);
    return isFilled ? value : applyFill(value);
  };
}

void Tile::store(const Scratch &scratch) const {
  Value value = cast<StoreOp>(*op).getValue();
  if (strategy == Strategy::Transpose && !prefersVectors)
    return storeTransposed(*this, scratch, value);
  if (strategy == Strategy::Direct && layout != Layout::Blocked) {
    for (auto [i, item] : llvm::enumerate(gmem::getElements(builder, value)))
      storePart(getItemPart(i), item);
    return;
  }
  if (layout == Layout::Striped)
    value = exchangeByShuffles(lanes, value, Layout::Blocked);
  if (strategy == Strategy::Shuffle && !prefersVectors)
    return storeInShares(*this, value);
  Part own = getOwnPart();
  if (!prefersVectors)
    return storePart(own, value);

  // Two passes over the sectors still beat shifting.
  unsigned enough = std::min(getChunkBytes(), kChunkBytes / 2);
  if (own.address.modulus < enough)
    own.address = {0, enough};
  gmem::buildIf(
      getLowBits(enough) == 0,
      [&] {
        storePart(own, value);
        return SmallVector<Int>();
      },
      [&] {
        if (strategy == Strategy::Shuffle)
          storeInShares(*this, value);
        else
          storeTransposed(*this, scratch, value);
        return SmallVector<Int>();
      });
}
