//===- Tile.cpp - Loads and stores of tiles -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every strategy ends in `gmem` accesses of single threads, here called
// *parts*. This file builds parts, with the tile's guards and hints, and holds
// the two strategies in which each thread moves its own items:
//
//   3 threads x 4 items, valid = 10    element  0 1 2 3 4 5 6 7 8 9 . .
//   direct: a part for each item                a b c d e f g h i j
//   vectorized: a part for each thread          a a a a b b b b c c
//
// The last part above has `valid` 2. TileShuffle.cpp, TileNeighbours.cpp and
// TileTranspose.cpp hold the strategies that pass elements between threads.
//
//===----------------------------------------------------------------------===//

#include "Tile.h"

#include "Expansions.h"
#include "gmem/Analysis/Uniformity.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "gmem/Support/Assert.h"
#include "gmem/Target/Chip.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::warp;

static TileLayoutAttr getSharedLayout(TileOpInterface op) {
  TileLayoutAttr whole = op.getTileLayout();
  return TileLayoutAttr::get(op.getContext(), countSharingThreads(op),
                             whole.getItems(), whole.getRun(),
                             whole.getRotated());
}

Tile::Tile(gmem::AccessOpInterface op, const ThreadGroup &group,
           const LogicalWarp &lanes)
    : builder(group.builder), op(op), group(group), lanes(lanes),
      plan(TilePlan::getRecorded(op)),
      layout(getSharedLayout(cast<TileOpInterface>(*op))),
      count(Int::i32(builder, layout.getSize())), base(op.getBase()),
      indices(op.getIndices()) {
  GMEM_ASSERT(group.size.getConstant() == layout.getThreads(),
              "the layout is for another number of threads");
  if (op.getValid())
    count = Int(builder, op.getValid()).clamp(0, op.getRunLength()).toI32();
  if (layout.getThreads() < op.getNumLanes() && !indices.empty()) {
    Int start = group.getFirstThread() * layout.getItems();
    indices.back() =
        Int(builder, indices.back()) + start.zext(builder.getIndexType());
    if (op.getValid())
      count = (count - start).clamp(0, layout.getSize());
  }
  if (op.getCondition())
    count = Int(builder, op.getCondition()).select(count, count.like(0));
  if (!indices.empty())
    return;
  base = memref::ExpandShapeOp::create(builder, ArrayRef<int64_t>{1}, base,
                                       ArrayRef<ReassociationIndices>());
  indices.push_back(count.like(0).toIndex());
}

Int Tile::getLowBits(unsigned modulus) const {
  if (plan.address.modulus >= modulus)
    return count.like(static_cast<int64_t>(plan.address.residue % modulus));
  return getLowBits(indices, modulus);
}

Int Tile::getLowBits(ValueRange at, unsigned modulus) const {
  return gmem::AddressBuilder(builder)
      .getElement(cast<TypedValue<MemRefType>>(base), at)
      .getLowBits(modulus);
}

Int Tile::getShift() const {
  return Int(builder, cast<TileOpInterface>(*op).getShift()).toI32() &
         (layout.getRun() - 1);
}

bool Tile::isShiftedToBoundary() const {
  auto order = cast<TileOpInterface>(*op).getShift().getDefiningOp<OrderOp>();
  return order && order.getBase() == op.getBase() &&
         llvm::equal(order.getIndices(), op.getIndices());
}

/// L2 takes a sector that is written in two parts as two requests. So the edges
/// go on to the boundaries of sectors, if one round can still move them:
///
///   sectors   |. . . a b c d e|f g h i j k l m|n o p . . . . .|
///   chunks                     f-g h-i j-k l-m
///   edges            a b c d e                 n o p
void Tile::widenEdges(Cut &cut) const {
  constexpr unsigned kSectorBytes = gmem::Chip::kSectorBytes;
  int64_t sector = kSectorBytes / plan.elementBytes;
  Int low = getLowBits(kSectorBytes) / plan.elementBytes;
  Int widens = ((low | count) & (cut.granule - 1)) != 0;
  // The edges of a whole tile make one sector together.
  if (op.getValid() && 2 * sector > layout.getThreads())
    widens = widens & ((-low & (sector - 1)) + ((low + count) & (sector - 1)) <=
                       layout.getThreads());
  Int mask = widens.select(low.like(sector - 1), low.like(cut.granule - 1));
  cut.head = -low & mask;
  cut.tail = count.getConstant() == layout.getSize()
                 ? count - (low & mask)
                 : cut.head + ((count - cut.head).max(0) & ~mask);
  cut.granule = sector;
}

Cut Tile::cut(unsigned bytes) const {
  int64_t length = bytes / plan.elementBytes;
  Int head = (-getLowBits(bytes) & (bytes - 1)) / plan.elementBytes;
  Cut cut{head, head + ((count - head).max(0) & -length), {}, length};
  if (length == 1)
    return cut;
  int64_t slots =
      std::min<int64_t>((head.isFalse() ? 0 : length - 1) +
                            ((cut.tail == count).isTrue() ? 0 : length),
                        layout.getSize());
  // A plan may be written by hand.
  if (slots && plan.hasSectorEdges && isa<StoreOp>(*op) &&
      layout.getThreads() >= kWarpSize)
    widenEdges(cut);
  for (int64_t done = 0; done < slots; done += layout.getThreads()) {
    Int slot = group.rank + done;
    Int position = (slot < cut.head).select(slot, slot - cut.head + cut.tail);
    cut.edges.push_back(
        Part::checked(position, plan.elementBytes, position < count));
  }
  return cut;
}

Words Tile::onlyIfNeeded(Int needed, const Words &unchanged,
                         function_ref<Words()> work) const {
  if (lanes.width < kWarpSize && !needed.isFalse())
    return work();
  // A vote shows ptxas that the branch is uniform. Otherwise it would compile
  // all that follows a second time, for lanes that have diverged.
  if (!needed.getConstant())
    needed = {builder, VoteOp::create(builder, Quantifier::Any, needed.get(),
                                      lanes.members.get(), kWarpSize)};
  return {gmem::buildIf(
              needed, [&] { return work().registers; },
              [&] { return unchanged.registers; }),
          unchanged.size};
}

VectorType Tile::getVectorType(unsigned bytes) const {
  return VectorType::get(bytes / plan.elementBytes,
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
  if (part.address.modulus > plan.elementBytes)
    access.setProvenAttr(builder.getAttr<gmem::CongruenceAttr>(
        part.address.residue, part.address.modulus));
  if (!part.mayTest)
    access->setAttr("alignment", builder.getI64IntegerAttr(static_cast<int64_t>(
                                     part.address.getAlignment())));
}

Value Tile::moveShared(const Part &part, Value items,
                       SharedAccess access) const {
  SmallVector<Value> at = getIndices(part);
  Type type = items.getType();
  gmem::Guards guards = getGuards(part, type);
  int64_t length = gmem::countElements(type);
  Int isOn = guards.condition ? Int(builder, guards.condition)
                              : Int::i1(builder, true);
  Int valid = guards.valid ? Int(builder, guards.valid).toI32()
                           : Int::i32(builder, length);
  auto choose = [&](Int condition, function_ref<Value()> ifTrue,
                    function_ref<Value()> ifFalse) {
    return gmem::buildIf(
        condition, [&] { return SmallVector<Int>{{builder, ifTrue()}}; },
        [&] { return SmallVector<Int>{{builder, ifFalse()}}; })[0];
  };
  auto moveEach = [&]() -> Value {
    if (!guards.valid && !guards.mask)
      return items;
    SmallVector<Int> moved = gmem::getElements(builder, items);
    for (int64_t i = 0; i < length; ++i) {
      Int isWanted = isOn & (valid > i);
      if (guards.mask)
        isWanted = isWanted & gmem::getElements(builder, guards.mask)[i];
      SmallVector<Value> own = at;
      own.back() = Int(builder, own.back()) + i;
      moved[i] = choose(
          isWanted, [&] { return access(own, moved[i], plan.elementBytes); },
          [&] { return moved[i].get(); });
    }
    return gmem::fromElements(builder, type, moved);
  };
  if (guards.mask)
    return moveEach();
  auto moveAll = [&]() -> Value {
    uint64_t known = part.address.getAlignment();
    uint64_t best = llvm::MinAlign(length * plan.elementBytes, kChunkBytes);
    if (!part.mayTest || known >= best)
      return access(at, items, known);
    return choose(
        getLowBits(at, best) == 0, [&] { return access(at, items, best); },
        [&] { return access(at, items, known); });
  };
  return choose(isOn & (valid >= length), moveAll, moveEach);
}

Value Tile::loadPart(const Part &part, Type type, Value fill) const {
  if (gmem::isShared(op))
    return moveShared(
        part,
        fill ? fill
             : arith::ConstantOp::create(builder, builder.getZeroAttr(type)),
        [&](ValueRange at, Value items, uint64_t alignment) {
          return readShared(builder, base, at, items.getType(), alignment);
        });
  SmallVector<Value> at = getIndices(part);
  auto load =
      gmem::LoadOp::create(builder, type, base, at, getGuards(part, type), fill,
                           cast<gmem::HintedOpInterface>(*op).getHints());
  describe(load, part);
  // A whole chunk at any address is quickest to load in words, and shift.
  // A single word is not worth that.
  int64_t bytes = gmem::countElements(type) * plan.elementBytes;
  if (part.mayTest && isa<VectorType>(type) && (part.isChecked || bytes != 4))
    load->setAttr(gmem::GMemDialect::kLaneStepAttrName,
                  builder.getI64IntegerAttr(gmem::countElements(type)));
  return load;
}

Value Tile::storePart(const Part &part, Value value) const {
  if (gmem::isShared(op) && !op.isUpdate())
    return moveShared(part, value,
                      [&](ValueRange at, Value items, uint64_t alignment) {
                        writeShared(builder, base, at, items, alignment);
                        return items;
                      });
  SmallVector<Value> at = getIndices(part);
  gmem::Guards guards = getGuards(part, value.getType());
  if (auto atomic = dyn_cast<AtomicOp>(*op)) {
    auto update = gmem::AtomicOp::create(builder, atomic.getKind(), value, base,
                                         at, guards, atomic.getOrderAttr(),
                                         atomic.getScopeAttr());
    describe(update, part);
    return update;
  }
  describe(gmem::StoreOp::create(builder, value, base, at, guards,
                                 cast<gmem::HintedOpInterface>(*op).getHints()),
           part);
  return {};
}

Part Tile::getOwnPart() const {
  // The part is a blocked one, even if the tile is striped.
  Part part{group.rank * layout.getItems(), {0, plan.elementBytes}};
  part.mask = op.getMask();
  if (plan.strategy == Strategy::Direct)
    return part;
  part.address = layout.getThreads() == 1
                     ? plan.address
                     : plan.address.afterStrides(plan.getLaneBytes());
  part.mayTest = !op.getAlignment();
  return part;
}

Int Tile::getItemPosition(unsigned item) const {
  return layout.getPosition(group.rank, item,
                            layout.getRotated() ? getShift() : Int());
}

Part Tile::getItemPart(unsigned item) const {
  Part part{getItemPosition(item), {0, plan.elementBytes}};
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
  if (layout.isBlocked() && plan.elementBytes < 4) {
    Words words = given ? Words::pack(builder, given)
                        : Words::zeros(builder, plan.getLaneBytes());
    return Words::pack(builder, value)
        .filledFrom((count - getItemPosition(0)) * plan.elementBytes, words)
        .unpack(value.getType());
  }
  SmallVector<Int> result = gmem::getElements(builder, value);
  SmallVector<Int> fill = getFillItems(*this);
  for (unsigned i = 0; i < layout.getItems(); ++i)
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
  TileLayoutAttr layout = op.getTileLayout();
  Int rank = getGroup(op) ? ThreadBlock(builder).rank
                          : LogicalWarp(builder, layout.getThreads()).rank;
  Int shift = Int(builder, op.getShift()).toI32() & (layout.getRun() - 1);
  SmallVector<Int> positions;
  for (unsigned i = 0; i < layout.getItems(); ++i)
    positions.push_back(layout.getPosition(rank, i, shift));
  return {gmem::fromElements(builder, op.getType(), positions)};
}

/// The one element that a vector repeats in all threads, or null.
static Value getRepeated(ImplicitLocOpBuilder &builder, Value value) {
  if (!gmem::Uniformity().isUniform(value))
    return {};
  if (!isa<VectorType>(value.getType()))
    return value;
  if (SplatElementsAttr splat; matchPattern(value, m_Constant(&splat)))
    return arith::ConstantOp::create(builder, splat.getSplatValue<TypedAttr>());
  auto broadcast = value.getDefiningOp<vector::BroadcastOp>();
  return broadcast && !isa<VectorType>(broadcast.getSourceType())
             ? broadcast.getSource()
             : Value();
}

PendingLoad Tile::load(const Scratch &scratch) const {
  Type type = op.getValueType();
  Value fill = cast<LoadOp>(*op).getFill();
  bool isStriped = layout.isStriped() && plan.strategy != Strategy::Transpose;
  if (plan.strategy == Strategy::Direct && !layout.isBlocked()) {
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
  PendingLoad rest;
  if (plan.strategy == Strategy::Shuffle) {
    rest = loadShuffled(*this, filler);
  } else if (plan.strategy == Strategy::Transpose) {
    rest = loadTransposed(*this, scratch, filler);
  } else {
    isFilled |= !isStriped;
    rest = [own = loadPart(getOwnPart(), type, fill)] { return own; };
  }
  return [this, isStriped, isFilled, rest] {
    Value value = rest();
    if (isStriped)
      value = exchangeByShuffles(group, value, /*toBlocked=*/false);
    return isFilled ? value : applyFill(value);
  };
}

void Tile::store(const Scratch &scratch, bool isMisaligned) const {
  Value value = cast<StoreOp>(*op).getValue();
  if (plan.strategy == Strategy::Transpose)
    return storeTransposed(*this, scratch, value);
  if (plan.strategy == Strategy::Direct && !layout.isBlocked()) {
    for (auto [i, item] : llvm::enumerate(gmem::getElements(builder, value)))
      storePart(getItemPart(i), item);
    return;
  }
  if (layout.isStriped())
    value = exchangeByShuffles(group, value, /*toBlocked=*/true);
  if (plan.strategy != Strategy::Shuffle)
    storePart(getOwnPart(), value);
  else if (layout.getRotated())
    storeShuffled(*this, value);
  else
    storeWithNeighbours(*this, value, isMisaligned);
}

void warp::storeTested(ArrayRef<Tile> tiles, const Scratch &scratch) {
  unsigned chunk = tiles[0].plan.getChunkBytes();
  Int lowBits = tiles[0].count.like(0);
  for (const Tile &tile : tiles)
    lowBits = lowBits | tile.getLowBits(chunk);
  gmem::buildIfElse(
      lowBits == 0,
      [&] {
        for (const Tile &tile : tiles) {
          Part own = tile.getOwnPart();
          if (own.address.modulus < chunk)
            own.address = gmem::Congruence{0, chunk}.afterStrides(
                tile.plan.getLaneBytes());
          tile.storePart(own, cast<StoreOp>(*tile.op).getValue());
        }
      },
      [&] {
        for (const Tile &tile : tiles)
          tile.store(scratch, /*isMisaligned=*/true);
      });
}

void Tile::updateRunsInStripes(Value value) const {
  SmallVector<Int> items = gmem::getElements(builder, value);
  unsigned run = layout.getRun();
  for (unsigned first = 0; first < items.size(); first += run) {
    // The runs of neighbouring lanes are a small blocked tile.
    Value stripes = exchangeByShuffles(
        lanes,
        gmem::fromElements(builder, getVectorType(run * plan.elementBytes),
                           ArrayRef(items).slice(first, run)),
        /*toBlocked=*/false);
    Int start = getShift() + (group.rank - lanes.rank) * run + lanes.rank +
                first * layout.getThreads();
    for (auto [i, item] :
         llvm::enumerate(gmem::getElements(builder, stripes))) {
      Int position = start + static_cast<int64_t>(i) * lanes.width;
      position = (position < layout.getSize())
                     .select(position, position - layout.getSize());
      storePart({position, {0, plan.elementBytes}}, item);
    }
  }
}

Value Tile::update() const {
  Value value = cast<AtomicOp>(*op).getValue();
  bool isStriped = layout.isStriped();
  auto updateItems = [&](Value items, function_ref<Part(unsigned)> getPart) {
    SmallVector<Int> old = gmem::getElements(builder, items);
    for (auto [i, item] : llvm::enumerate(old))
      item = {builder, storePart(getPart(i), item)};
    return gmem::fromElements(builder, items.getType(), old);
  };
  bool isShuffled = plan.strategy == Strategy::Shuffle;
  // Runs that are not one aligned chunk each would take several passes.
  if (isShuffled && layout.getRotated() && plan.elementBytes >= 4 &&
      op->use_empty() &&
      (plan.getChunkBytes() > kChunkBytes || !isShiftedToBoundary())) {
    updateRunsInStripes(value);
    return {};
  }
  if (isShuffled && isUpdatedInChunks(op)) {
    storeShuffled(
        *this, isStriped ? exchangeByShuffles(group, value, /*toBlocked=*/true)
                         : value);
    return {};
  }
  if (!layout.isBlocked())
    return updateItems(value, [&](unsigned i) { return getItemPart(i); });
  if (!isShuffled || layout.getItems() == 1)
    return storePart(getOwnPart(), value);
  Value old = updateItems(
      exchangeByShuffles(group, value, /*toBlocked=*/false), [&](unsigned i) {
        return Part{group.rank + int64_t{i} * layout.getThreads(),
                    {0, plan.elementBytes}};
      });
  return op->use_empty() ? Value()
                         : exchangeByShuffles(group, old, /*toBlocked=*/true);
}
