//===- GMemOps.cpp - Operations of the gmem dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::gmem;

//===----------------------------------------------------------------------===//
// LoadOp, StoreOp, GatherOp and ScatterOp
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyTransfer(Op op, Direction direction) {
  return success(succeeded(verifyAccess(op)) &&
                 succeeded(verifyHints(op, direction)));
}

LogicalResult LoadOp::verify() {
  return verifyTransfer(*this, Direction::Load);
}

void LoadOp::getEffects(EffectList &effects) {
  getAccessEffects(*this, Direction::Load, &getBaseMutable(), effects);
}

LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  return canonicalizeRead(op, rewriter);
}

LogicalResult StoreOp::verify() {
  return verifyTransfer(*this, Direction::Store);
}

void StoreOp::getEffects(EffectList &effects) {
  getAccessEffects(*this, Direction::Store, &getBaseMutable(), effects);
}

LogicalResult StoreOp::canonicalize(StoreOp op, PatternRewriter &rewriter) {
  return canonicalizeAccess(op, nullptr, rewriter);
}

LogicalResult GatherOp::verify() {
  return verifyTransfer(*this, Direction::Load);
}

void GatherOp::getEffects(EffectList &effects) {
  getAccessEffects(*this, Direction::Load, &getBaseMutable(), effects);
}

LogicalResult GatherOp::canonicalize(GatherOp op, PatternRewriter &rewriter) {
  return canonicalizeRead(op, rewriter);
}

LogicalResult ScatterOp::verify() {
  return verifyTransfer(*this, Direction::Store);
}

void ScatterOp::getEffects(EffectList &effects) {
  getAccessEffects(*this, Direction::Store, &getBaseMutable(), effects);
}

LogicalResult ScatterOp::canonicalize(ScatterOp op, PatternRewriter &rewriter) {
  return canonicalizeAccess(op, nullptr, rewriter);
}

//===----------------------------------------------------------------------===//
// PrefetchOp
//===----------------------------------------------------------------------===//

static ParseResult
parsePrefetchTypes(OpAsmParser &parser,
                   std::optional<OpAsmParser::UnresolvedOperand> offsets,
                   std::optional<OpAsmParser::UnresolvedOperand> mask,
                   Type &offsetsType, Type &maskType, TypeAttr &valueType) {
  Type type;
  if (offsets && (parser.parseType(offsetsType) || parser.parseComma()))
    return failure();
  if (parser.parseType(type))
    return failure();
  valueType = TypeAttr::get(type);
  if (mask)
    maskType = getMaskType(type);
  return success();
}

static void printPrefetchTypes(OpAsmPrinter &printer, Operation *, Value, Value,
                               Type offsetsType, Type, TypeAttr valueType) {
  if (offsetsType)
    printer << offsetsType << ", ";
  printer << valueType.getValue();
}

static LogicalResult verifyPrefetchPriority(Operation *op,
                                            std::optional<Priority> l2) {
  if (!l2 || l2 == Priority::EvictLast || l2 == Priority::EvictNormal)
    return success();
  return op->emitOpError("cannot prefetch with L2 priority '")
         << stringifyEnum(*l2) << "'; use evict_last or evict_normal";
}

static void addAdviceEffect(EffectList &effects) {
  effects.emplace_back(MemoryEffects::Write::get(), AdviceResource::get());
}

LogicalResult PrefetchOp::verify() {
  if (!getOffsets() && (getUnsignedOffsets() || getByteOffsets()))
    return emitOpError("has 'unsigned' or 'bytes' but no offsets");
  return success(succeeded(verifyAccess(*this)) &&
                 succeeded(verifyPrefetchPriority(*this, getL2())));
}

void PrefetchOp::getEffects(EffectList &effects) { addAdviceEffect(effects); }

LogicalResult PrefetchOp::canonicalize(PrefetchOp op,
                                       PatternRewriter &rewriter) {
  return canonicalizeAccess(op, nullptr, rewriter);
}

//===----------------------------------------------------------------------===//
// PolicyOp and ViewOp
//===----------------------------------------------------------------------===//

LogicalResult PolicyOp::verify() {
  if (getPrimary() == Priority::NoAllocate)
    return emitOpError("cannot use 'no_allocate', which only L1 has");
  Priority secondary = getSecondary().value_or(Priority::EvictUnchanged);
  if (secondary != Priority::EvictFirst &&
      secondary != Priority::EvictUnchanged)
    return emitOpError("secondary priority must be evict_first or "
                       "evict_unchanged");
  float fraction = getFraction().convertToFloat();
  if (fraction > 0 && fraction <= 1)
    return success();
  return emitOpError("fraction must be above 0 and at most 1");
}

LogicalResult ViewOp::verify() {
  MemRefType type = getType();
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(getPointer().getType());
  if (!pointer || pointer.getAddressSpace() > 1)
    return emitOpError("needs an !llvm.ptr or !llvm.ptr<1>, not ")
           << getPointer().getType();
  if (type.getMemorySpace() && !isGlobalSpace(type.getMemorySpace()))
    return emitOpError("makes memrefs in global memory only");
  auto [strides, offset] = type.getStridesAndOffset();
  if (offset != 0)
    return emitOpError("needs a layout with offset 0; add the offset to the "
                       "pointer");
  size_t numStrides = type.getLayout().isIdentity()
                          ? 0
                          : llvm::count_if(strides, ShapedType::isDynamic);
  if (getSizes().size() != static_cast<size_t>(type.getNumDynamicDims()) ||
      getStrides().size() != numStrides)
    return emitOpError("needs ") << type.getNumDynamicDims() << " sizes and "
                                 << numStrides << " strides for " << type;
  return success();
}

//===----------------------------------------------------------------------===//
// One-instruction ops
//===----------------------------------------------------------------------===//

static LogicalResult verifyInstruction(HintedOpInterface op, unsigned bytes,
                                       TypeRange words, Direction direction) {
  if (!llvm::isPowerOf2_32(bytes) || bytes > 32)
    return op->emitOpError("moves 1, 2, 4, 8, 16 or 32 bytes, not ") << bytes;
  if (words.empty() || !llvm::all_equal(words) ||
      words.size() * getElementBytes(words[0]) != std::max(bytes, 4U))
    return op->emitOpError("needs registers of one type that hold ")
           << bytes << " bytes";
  if (op.getHints().l2 && bytes != 32)
    return op->emitOpError("takes an L2 priority only at 32 bytes; use a "
                           "policy");
  return verifyHints(op, direction);
}

/// Drops a predicate that is true, and replaces an instruction whose predicate
/// is false by `fill`.
template <typename Op>
static LogicalResult foldPredicate(Op op, ValueRange fill,
                                   PatternRewriter &rewriter) {
  APInt isOn;
  if (!op.getCondition() ||
      !matchPattern(op.getCondition(), m_ConstantInt(&isOn)))
    return failure();
  if (isOn.isZero()) {
    rewriter.replaceOp(op, fill);
    return success();
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.getConditionMutable().clear();
    if constexpr (std::is_same_v<Op, LdOp>)
      op.getFillMutable().clear();
  });
  return success();
}

LogicalResult LdOp::canonicalize(LdOp op, PatternRewriter &rewriter) {
  return foldPredicate(op, op.getFill(), rewriter);
}

LogicalResult StOp::canonicalize(StOp op, PatternRewriter &rewriter) {
  return foldPredicate(op, {}, rewriter);
}

LogicalResult PfOp::canonicalize(PfOp op, PatternRewriter &rewriter) {
  return foldPredicate(op, {}, rewriter);
}

LogicalResult LdOp::verify() {
  TypeRange expected = getCondition() ? TypeRange(getWords()) : TypeRange();
  if (!llvm::equal(getFill().getTypes(), expected))
    return emitOpError("needs a fill for each register if it is predicated, "
                       "and none otherwise");
  if (getSignExtend() && getBytes() > 2)
    return emitOpError("can sign-extend only 1 or 2 bytes");
  return verifyInstruction(*this, getBytes(), getResultTypes(),
                           Direction::Load);
}

void LdOp::getEffects(EffectList &effects) {
  getAccessEffects(*this, Direction::Load, nullptr, effects);
}

LogicalResult StOp::verify() {
  return verifyInstruction(*this, getBytes(), getWords().getTypes(),
                           Direction::Store);
}

void StOp::getEffects(EffectList &effects) {
  getAccessEffects(*this, Direction::Store, nullptr, effects);
}

LogicalResult PfOp::verify() {
  if (getL2() && getLevel() != CacheLevel::L2)
    return emitOpError("takes an L2 priority only when it prefetches to L2");
  return verifyPrefetchPriority(*this, getL2());
}

void PfOp::getEffects(EffectList &effects) { addAdviceEffect(effects); }

LogicalResult ExpectOp::canonicalize(ExpectOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()) ||
      op->hasAttr(GMemDialect::kUniformAttrName))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

LogicalResult ExpectOp::verify() {
  if (getValues().size() > 2)
    return emitOpError("shows at most two values");
  return success();
}

void ExpectOp::getEffects(EffectList &effects) { addAdviceEffect(effects); }

void RequestOp::getEffects(EffectList &effects) { addAdviceEffect(effects); }

#define GET_OP_CLASSES
#include "gmem/Dialect/GMem/IR/GMemOps.cpp.inc"
