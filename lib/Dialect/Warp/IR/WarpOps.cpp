//===- WarpOps.cpp - Operations of the warp dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Direction;
using gmem::EffectList;

static LogicalResult verifyWidth(Operation *op, uint64_t width) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (isa<GroupAttr>(attribute.getValue()) &&
        attribute.getName() != WarpDialect::kGroupAttrName)
      return op->emitOpError("takes its group as 'warp.group', not as ")
             << attribute.getName();
  if (llvm::isPowerOf2_64(width) && width <= kWarpSize)
    return success();
  return op->emitOpError("width must be 1, 2, 4, 8, 16 or 32, not ")
         << static_cast<int64_t>(width);
}

/// The number of scalars in `type`, or nothing if lanes cannot exchange it.
static std::optional<uint64_t> countScalars(Type type, unsigned depth = 0) {
  // A struct may name itself as a field.
  constexpr unsigned kMaxDepth = 32;
  if (depth > kMaxDepth)
    return std::nullopt;
  if (type.isSignlessInteger())
    return type.isInteger(0) ? std::nullopt
                             : std::optional<uint64_t>(llvm::divideCeil(
                                   type.getIntOrFloatBitWidth(), 64));
  if (isa<IndexType, LLVM::LLVMPointerType>(type) ||
      (isa<FloatType>(type) && gmem::getElementBytes(type)))
    return 1;
  auto repeat = [&](Type element,
                    ArrayRef<int64_t> shape) -> std::optional<uint64_t> {
    std::optional<uint64_t> count = countScalars(element, depth + 1);
    if (count == 0U)
      return std::nullopt;
    for (uint64_t size : shape)
      count = count ? llvm::SaturatingMultiply(*count, size) : count;
    return count;
  };
  if (auto vector = dyn_cast<VectorType>(type); vector && !vector.isScalable())
    return repeat(vector.getElementType(), vector.getShape());
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return repeat(array.getElementType(),
                  static_cast<int64_t>(array.getNumElements()));
  auto record = dyn_cast<LLVM::LLVMStructType>(type);
  if (!record || record.isOpaque())
    return std::nullopt;
  uint64_t total = 0;
  for (Type field : record.getBody()) {
    std::optional<uint64_t> count = countScalars(field, depth + 1);
    if (!count)
      return std::nullopt;
    total = llvm::SaturatingAdd(total, *count);
  }
  return total;
}

bool warp::isMovable(Type type) {
  uint64_t count = countScalars(type).value_or(0);
  return count > 0 && count <= kMaxScalars;
}

/// Checks the width and the type of a value that moves between lanes.
template <typename Op>
static LogicalResult verifyMovable(Op op) {
  Type type = op.getValue().getType();
  std::optional<uint64_t> count = countScalars(type);
  if (!count || *count == 0)
    return op.emitOpError("cannot move ")
           << type
           << " between lanes; use signless integers, floats, index, pointers, "
              "or fixed vectors, LLVM arrays or LLVM structs of them";
  if (*count > kMaxScalars)
    return op.emitOpError("moves more than ")
           << kMaxScalars << " scalars; split the value";
  return verifyWidth(op, op.getWidth());
}

bool warp::isOneInstruction(Operation *op) {
  auto isWholeWarp = [](auto op) {
    return op.getMask() && op.getWidth() == kWarpSize;
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([](ShuffleOp op) {
        return op.getMask() && op.getValue().getType().isInteger(32);
      })
      .Case([&](MatchOp op) {
        Type type = op.getValue().getType();
        return isWholeWarp(op) && (type.isInteger(32) || type.isInteger(64));
      })
      .Case<VoteOp, BallotOp, SyncOp>(isWholeWarp)
      .Default(isa<ActiveMaskOp, ReduxOp>(op));
}

//===----------------------------------------------------------------------===//
// Shuffles, votes and synchronization
//===----------------------------------------------------------------------===//

LogicalResult ShuffleOp::verify() { return verifyMovable(*this); }

LogicalResult VoteOp::verify() { return verifyWidth(*this, getWidth()); }

LogicalResult BallotOp::verify() { return verifyWidth(*this, getWidth()); }

LogicalResult MatchOp::verify() {
  if (getQuantifier() == Quantifier::Uniform)
    return emitOpError("takes 'any' or 'all'");
  return verifyMovable(*this);
}

LogicalResult SyncOp::verify() { return verifyWidth(*this, getWidth()); }

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

static LogicalResult verifyItems(Operation *op, int64_t items) {
  if (items <= kMaxItems)
    return success();
  return op->emitOpError("has ") << items << " items a lane, but the limit is "
                                 << kMaxItems << "; use several tiles";
}

static LogicalResult verifyRun(Operation *op, uint64_t run, int64_t items) {
  if (llvm::isPowerOf2_64(run) && items % run == 0 && run <= 16)
    return success();
  return op->emitOpError("needs a 'run' that is a power of two, divides its ")
         << items << " items, and is at most 16";
}

template <typename Op>
static LogicalResult verifyRotation(Op op, gmem::AccessOpInterface access) {
  if (op.getLayout() != Layout::Rotated)
    return op.getShift() || op.getRun()
               ? op.emitOpError(
                     "takes 'by' and 'run' only in the rotated layout")
               : success();
  if (!op.getShift())
    return op.emitOpError("needs 'by' and a shift, as 'warp.order' picks");
  if (op.getMask() || op.getStrategy())
    return op.emitOpError("takes no mask or strategy in the rotated layout");
  return verifyRun(op, op.getRun().value_or(0), access.getLength());
}

template <typename Op>
static LogicalResult verifyTile(Op op) {
  gmem::AccessOpInterface access = op;
  if (failed(verifyWidth(op, op.getWidth())) ||
      failed(gmem::verifyAccess(access)) ||
      failed(verifyItems(op, access.getLength())) ||
      failed(verifyRotation(op, access)))
    return failure();
  if (op.getMask() && (op.getStrategy() == Strategy::Transpose ||
                       op.getStrategy() == Strategy::Shuffle))
    return op.emitOpError("strategy '")
           << stringifyEnum(*op.getStrategy())
           << "' moves other lanes' items, so it cannot honour a mask; use "
              "'direct' or 'vectorized'";
  return success();
}

template <typename Op>
static LogicalResult verifyTile(Op op, Direction direction) {
  gmem::Hints hints = op.getHints();
  if (gmem::isShared(op) &&
      (hints.cache || hints.readOnly || hints.l1 || hints.l2 || hints.policy ||
       hints.prefetch || hints.order))
    return op.emitOpError("takes no hints and no order in shared memory");
  return success(succeeded(verifyTile(op)) &&
                 succeeded(gmem::verifyHints(op, direction)));
}

static void addLaneEffects(EffectList &effects) {
  effects.emplace_back(MemoryEffects::Read::get(), LanesResource::get());
  effects.emplace_back(MemoryEffects::Write::get(), LanesResource::get());
}

template <typename Op>
static void getTileEffects(Op op, Direction direction, EffectList &effects) {
  gmem::getAccessEffects(op, direction, &op.getBaseMutable(), effects);
  addLaneEffects(effects);
}

LogicalResult LoadOp::verify() { return verifyTile(*this, Direction::Load); }

void LoadOp::getEffects(EffectList &effects) {
  getTileEffects(*this, Direction::Load, effects);
}

LogicalResult StoreOp::verify() { return verifyTile(*this, Direction::Store); }

void StoreOp::getEffects(EffectList &effects) {
  getTileEffects(*this, Direction::Store, effects);
}

LogicalResult AtomicOp::verify() {
  if (getStrategy() == Strategy::Transpose)
    return emitOpError("has no strategy 'transpose'; use 'shuffle'");
  return success(succeeded(verifyTile(*this)) &&
                 succeeded(gmem::verifyUpdate(*this, getKind(), getOrder())));
}

void AtomicOp::getEffects(EffectList &effects) {
  gmem::getOrderedEffects(effects);
  addLaneEffects(effects);
}

LogicalResult OrderOp::verify() {
  MemRefType type = getBase().getType();
  if (std::distance(getIndices().begin(), getIndices().end()) != type.getRank())
    return emitOpError("needs ") << type.getRank() << " indices";
  return gmem::verifyElementType(*this, type.getElementType());
}

LogicalResult PositionsOp::verify() {
  int64_t items = getType().getNumElements();
  return success(succeeded(verifyWidth(*this, getWidth())) &&
                 succeeded(verifyItems(*this, items)) &&
                 succeeded(verifyRun(*this, getRun(), items)));
}

LogicalResult ExchangeOp::verify() {
  int64_t items = getType().getDimSize(0);
  if (getLayout() == Layout::Rotated)
    return emitOpError("gives the blocked or the striped layout");
  if (failed(verifyWidth(*this, getWidth())) ||
      failed(gmem::verifyElementType(*this, getType().getElementType())) ||
      failed(verifyItems(*this, items)))
    return failure();
  if (getRanks() && getRanks().getType().getDimSize(0) != items)
    return emitOpError("needs one rank for each of its ") << items << " items";
  Strategy strategy = getStrategy().value_or(Strategy::Transpose);
  if (allowsStrategy(strategy))
    return success();
  return emitOpError("cannot use strategy '")
         << stringifyEnum(strategy) << "'; use 'transpose'"
         << (getRanks() || getGroup(*this) ? "" : " or 'shuffle'");
}

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

static ParseResult parseKind(OpAsmParser &parser, KindAttr &attr) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (failed(parser.parseOptionalKeyword(&name)))
    return success();
  std::optional<Kind> kind = symbolizeKind(name);
  if (!kind)
    return parser.emitError(loc, "unknown kind '")
           << name << "'; use one of gpu.subgroup_reduce, such as add or maxsi";
  attr = KindAttr::get(parser.getContext(), *kind);
  return success();
}

static void printKind(OpAsmPrinter &printer, Operation *, KindAttr attr) {
  if (attr)
    printer << stringifyKind(attr.getValue()) << ' ';
}

LogicalResult warp::verifyKind(Operation *op, Kind kind, Type type) {
  Type element = isa<VectorType>(type) ? getElementTypeOrSelf(type) : type;
  bool isFloat = isa<FloatType>(element);
  if (isFloat && element.getIntOrFloatBitWidth() < 16)
    return op->emitOpError("cannot compute in ")
           << element << "; extend it to f16 or f32";
  bool onlyFloat = llvm::is_contained(
      {Kind::MinNumF, Kind::MaxNumF, Kind::MinimumF, Kind::MaximumF}, kind);
  bool either = kind == Kind::Add || kind == Kind::Mul;
  if (isFloat ? onlyFloat || either : element.isIntOrIndex() && !onlyFloat)
    return success();
  StringRef wanted = onlyFloat ? "floats" : "integers";
  return op->emitOpError("kind '")
         << stringifyEnum(kind) << "' needs "
         << (either ? "integers or floats" : wanted) << ", not " << type;
}

template <typename Op>
static LogicalResult verifyCombining(Op op) {
  Type type = op.getValue().getType();
  Region &combiner = op.getCombiner();
  if (failed(verifyMovable(op)))
    return failure();
  if (op.getHead() && op.getTail())
    return op.emitOpError("takes 'head' or 'tail' flags, not both");
  if (op.getKind().has_value() != combiner.empty())
    return op.emitOpError("needs either a kind or a combiner region");
  if (op.getKind())
    return verifyKind(op, *op.getKind(), type);

  auto yield = dyn_cast<YieldOp>(combiner.front().back());
  if (!llvm::equal(combiner.getArgumentTypes(), ArrayRef{type, type}) ||
      !yield || yield.getValue().getType() != type)
    return op.emitOpError("combiner must take two ")
           << type << " and give one to 'warp.yield'";
  for (Operation &inner : combiner.front())
    if (!isMemoryEffectFree(&inner))
      return inner.emitOpError("has side effects, so it cannot be in the "
                               "combiner of '")
             << op->getName() << "'";
  return success();
}

LogicalResult ReduceOp::verifyRegions() { return verifyCombining(*this); }

LogicalResult ScanOp::verifyRegions() {
  if (failed(verifyCombining(*this)))
    return failure();
  if (getMode() == ScanMode::Exclusive && !getKind() && !getInit())
    return emitOpError("needs 'init' for the first lane, as a combiner region "
                       "has no known identity");
  return success();
}

LogicalResult ReduxOp::verify() {
  if (getKind() == Kind::Mul || (getKind() == Kind::Add && getType().isF32()))
    return emitOpError("has no instruction for this kind and type; use "
                       "'warp.reduce'");
  return verifyKind(*this, getKind(), getType());
}

using gmem::parseKeyword;
using gmem::printKeyword;

#define GET_OP_CLASSES
#include "gmem/Dialect/Warp/IR/WarpOps.cpp.inc"
