//===- Tile.cpp - A tile on its way to gmem accesses ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tile.h"

#include "Expansions.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::warp;

Tile::Tile(ImplicitLocOpBuilder &builder, gmem::AccessOpInterface op)
    : TilePlan(TilePlan::get(op)), builder(builder), op(op),
      lanes(builder, width), count(Int::i32(builder, op.getRunLength())),
      base(op.getBase()), indices(op.getIndices()) {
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

VectorType Tile::getVectorType(unsigned bytes) const {
  return VectorType::get(bytes / elementBytes,
                         getElementTypeOrSelf(op.getValueType()));
}

SmallVector<Value> Tile::getIndices(const Part &part) const {
  SmallVector<Value> result = indices;
  result.back() = Int(builder, result.back()) + part.position.toIndex();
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

Part Tile::getStripedPart(unsigned item) const {
  Part part{getPosition(lanes, layout, items, item), {0, elementBytes}};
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

Value Tile::applyFill(Value value, bool isZeroed) const {
  Value given = cast<LoadOp>(*op).getFill();
  if ((!op.getValid() && !op.getCondition()) || (isZeroed && !given))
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
    result[i] = (getPosition(lanes, layout, items, i) < count)
                    .select(result[i], fill[i]);
  return gmem::fromElements(builder, value.getType(), result);
}

Completion Tile::load(const Scratch &scratch) const {
  Type type = op.getValueType();
  Value fill = cast<LoadOp>(*op).getFill();
  bool isBlocked = layout == Layout::Blocked;
  if (strategy == Strategy::Transpose)
    return [this, rest = loadTransposed(*this, scratch)] {
      return applyFill(rest(), /*isZeroed=*/false);
    };
  if (strategy == Strategy::Direct && !isBlocked) {
    SmallVector<Int> result = getFillItems(*this);
    for (auto [i, item] : llvm::enumerate(result))
      item = {builder, loadPart(getStripedPart(i), item.getType(), item)};
    return [this, type, result] {
      return gmem::fromElements(builder, type, result);
    };
  }

  Completion blocked;
  if (strategy == Strategy::Shuffle)
    blocked = loadByShuffles(*this);
  else
    blocked = [own = loadPart(getOwnPart(), type, isBlocked ? fill : Value())] {
      return own;
    };
  if (isBlocked && strategy != Strategy::Shuffle)
    return blocked;
  return [this, isBlocked, blocked] {
    Value value = blocked();
    return applyFill(isBlocked ? value
                               : exchangeByShuffles(lanes, value, layout),
                     /*isZeroed=*/true);
  };
}

void Tile::store(const Scratch &scratch) const {
  Value value = cast<StoreOp>(*op).getValue();
  if (strategy == Strategy::Transpose)
    return storeTransposed(*this, scratch, value);
  if (strategy == Strategy::Direct && layout == Layout::Striped) {
    for (auto [i, item] : llvm::enumerate(gmem::getElements(builder, value)))
      storePart(getStripedPart(i), item);
    return;
  }
  if (layout == Layout::Striped)
    value = exchangeByShuffles(lanes, value, Layout::Blocked);
  if (strategy == Strategy::Shuffle)
    return storeByShuffles(*this, value);
  storePart(getOwnPart(), value);
}
