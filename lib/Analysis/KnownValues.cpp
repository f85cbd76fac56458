//===- KnownValues.cpp - Known bits of each op's result -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These are the transfer functions of the alignment analysis: what is known of
// an op's result, given what is known of its operands.
//
//   type       what is tracked
//   integer    its bits
//   vector     the bits that all its elements have in common
//   pointer    the bits of the address
//   memref     the bits of its first element's address, and of each stride
//
// An op that has no rule here gives only what its result's type says.
//
//===----------------------------------------------------------------------===//

#include "KnownValues.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/ConstantRange.h"

using namespace mlir;
using namespace mlir::gmem;
using llvm::KnownBits;

static unsigned getWidth(Type type) {
  auto integer = dyn_cast<IntegerType>(
      isa<VectorType>(type) ? getElementTypeOrSelf(type) : type);
  return integer && integer.getWidth() ? integer.getWidth() : 64;
}

static KnownBits getConstant(int64_t value) {
  return KnownBits::makeConstant(APInt(64, value, /*isSigned=*/true));
}

KnownBits gmem::getMultiple(unsigned width, unsigned zeros) {
  KnownBits bits(width);
  bits.Zero.setLowBits(std::min(width, zeros));
  return bits;
}

KnownBits gmem::getBits(OpFoldResult value, KnownLookup lookup) {
  if (auto attr = dyn_cast<Attribute>(value))
    return getConstant(cast<IntegerAttr>(attr).getInt());
  return lookup(cast<Value>(value)).bits->sextOrTrunc(64);
}

/// Adds a fact to what is known. Facts conflict only in code that cannot run.
static KnownBits refine(const KnownBits &known, const KnownBits &fact) {
  KnownBits both = known.unionWith(fact);
  return both.hasConflict() ? fact : both;
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

static std::optional<KnownBits> getShift(const KnownBits &divisor) {
  if (!divisor.isConstant() || !divisor.getConstant().isPowerOf2() ||
      divisor.isNegative())
    return std::nullopt;
  return KnownBits::makeConstant(
      APInt(divisor.getBitWidth(), divisor.getConstant().logBase2()));
}

/// KnownBits keeps no low bits of a quotient, so shift where that is the same.
static KnownBits divide(const KnownBits &lhs, const KnownBits &rhs,
                        bool isSigned, bool roundsDown) {
  std::optional<KnownBits> shift = getShift(rhs);
  if (!shift)
    return KnownBits(lhs.getBitWidth());
  bool exact = shift->getConstant().ule(lhs.countMinTrailingZeros());
  if (!exact && !roundsDown)
    return KnownBits(lhs.getBitWidth());
  return isSigned ? KnownBits::ashr(lhs, *shift) : KnownBits::lshr(lhs, *shift);
}

static KnownBits evaluate(AffineExpr expr, ArrayRef<KnownBits> operands,
                          unsigned numDims) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return getConstant(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  KnownBits lhs = evaluate(binary.getLHS(), operands, numDims);
  KnownBits rhs = evaluate(binary.getRHS(), operands, numDims);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return KnownBits::add(lhs, rhs);
  case AffineExprKind::Mul:
    return KnownBits::mul(lhs, rhs);
  case AffineExprKind::Mod:
    return KnownBits::sub(lhs, KnownBits::mul(rhs, KnownBits(64)));
  default:
    return divide(lhs, rhs, /*isSigned=*/true,
                  expr.getKind() == AffineExprKind::FloorDiv);
  }
}

template <typename Range, typename Fn>
static KnownBits intersectAll(Range &&range, Fn getKnown) {
  std::optional<KnownBits> common;
  for (auto element : range) {
    KnownBits bits = getKnown(element);
    common = common ? common->intersectWith(bits) : bits;
  }
  return common.value_or(KnownBits(64));
}

/// Thread and block ids and sizes, whose ops state their own ranges.
static KnownBits inferFromRange(InferIntRangeInterface op, unsigned width) {
  KnownBits bits(width);
  op.inferResultRanges({}, [&](Value, const ConstantIntRanges &range) {
    if (range.umin().getBitWidth() == width)
      bits = llvm::ConstantRange::getNonEmpty(range.umin(), range.umax() + 1)
                 .toKnownBits();
  });
  return bits;
}

static KnownBits inferBits(Operation *op, KnownLookup lookup) {
  unsigned width = getWidth(op->getResult(0).getType());
  auto of = [&](Value value) { return *lookup(value).bits; };
  auto in = [&](unsigned i) { return of(op->getOperand(i)); };

  APInt constant;
  DenseIntElementsAttr elements;
  if (matchPattern(op, m_ConstantInt(&constant)) &&
      constant.getBitWidth() == width)
    return KnownBits::makeConstant(constant);
  if (matchPattern(op, m_Constant(&elements)) &&
      isa<VectorType>(elements.getType()))
    return intersectAll(elements, KnownBits::makeConstant);

  return llvm::TypeSwitch<Operation *, KnownBits>(op)
      .Case<arith::AddIOp, index::AddOp>(
          [&](auto) { return KnownBits::add(in(0), in(1)); })
      .Case<arith::SubIOp, index::SubOp>(
          [&](auto) { return KnownBits::sub(in(0), in(1)); })
      .Case<arith::MulIOp, index::MulOp>(
          [&](auto) { return KnownBits::mul(in(0), in(1)); })
      .Case<arith::ShLIOp, index::ShlOp>(
          [&](auto) { return KnownBits::shl(in(0), in(1)); })
      .Case<arith::ShRUIOp, index::ShrUOp>(
          [&](auto) { return KnownBits::lshr(in(0), in(1)); })
      .Case<arith::ShRSIOp, index::ShrSOp>(
          [&](auto) { return KnownBits::ashr(in(0), in(1)); })
      .Case<arith::AndIOp, index::AndOp>([&](auto) { return in(0) & in(1); })
      .Case<arith::OrIOp, index::OrOp>([&](auto) { return in(0) | in(1); })
      .Case<arith::XOrIOp, index::XOrOp>([&](auto) { return in(0) ^ in(1); })
      .Case<arith::DivUIOp, index::DivUOp>(
          [&](auto) { return divide(in(0), in(1), false, true); })
      .Case<arith::DivSIOp, index::DivSOp>([&](auto) {
        return divide(in(0), in(1), true, in(0).isNonNegative());
      })
      .Case<arith::FloorDivSIOp, index::FloorDivSOp>(
          [&](auto) { return divide(in(0), in(1), true, true); })
      .Case<arith::RemUIOp, index::RemUOp>(
          [&](auto) { return KnownBits::urem(in(0), in(1)); })
      .Case<arith::RemSIOp, index::RemSOp>(
          [&](auto) { return KnownBits::srem(in(0), in(1)); })
      .Case<arith::MinSIOp, arith::MinUIOp, arith::MaxSIOp, arith::MaxUIOp,
            index::MinSOp, index::MinUOp, index::MaxSOp, index::MaxUOp,
            vector::FromElementsOp, vector::ShuffleOp>(
          [&](auto) { return intersectAll(op->getOperands(), of); })
      .Case([&](arith::SelectOp) { return in(1).intersectWith(in(2)); })
      .Case([&](vector::InsertOp) { return in(0).intersectWith(in(1)); })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp,
            index::CastSOp>([&](auto) { return in(0).sextOrTrunc(width); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp, index::CastUOp,
            LLVM::IntToPtrOp, LLVM::PtrToIntOp, vector::BroadcastOp,
            vector::ExtractOp, vector::ShapeCastOp>(
          [&](auto) { return in(0).zextOrTrunc(width); })
      .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
          [&](auto affine) {
            auto operands = llvm::map_to_vector(op->getOperands(), of);
            AffineMap map = affine.getMap();
            return intersectAll(map.getResults(), [&](AffineExpr expr) {
              return evaluate(expr, operands, map.getNumDims());
            });
          })
      .Default([&](Operation *) {
        auto ranged = dyn_cast<InferIntRangeInterface>(op);
        return ranged && op->getNumOperands() == 0
                   ? inferFromRange(ranged, width)
                   : KnownBits(width);
      });
}

//===----------------------------------------------------------------------===//
// Memrefs
//===----------------------------------------------------------------------===//

/// The distance in bytes between elements, if it is one that accesses know.
static KnownBits getElementSize(MemRefType type) {
  unsigned bytes = getElementBytes(type.getElementType());
  return bytes ? getConstant(bytes) : KnownBits(64);
}

static KnownBits getStaticOrUnknown(int64_t value) {
  return ShapedType::isDynamic(value) ? KnownBits(64) : getConstant(value);
}

/// The bytes from a memref's base pointer to its first element.
static KnownBits getOffsetBytes(MemRefType type) {
  int64_t offset = type.isStrided() ? type.getStridesAndOffset().second
                                    : ShapedType::kDynamic;
  return KnownBits::mul(getStaticOrUnknown(offset), getElementSize(type));
}

/// A memref at `address`. `dynamic` holds its dynamic sizes if its layout is
/// the identity, and otherwise its dynamic strides; it may be empty.
static KnownValue getMemRef(MemRefType type, const KnownBits &address,
                            ArrayRef<KnownBits> dynamic = {}) {
  auto takeLast = [&](int64_t value) {
    if (ShapedType::isStatic(value) || dynamic.empty())
      return getStaticOrUnknown(value);
    return dynamic.consume_back();
  };
  KnownValue known{
      refine(address,
             getMultiple(64, getElementSize(type).countMinTrailingZeros())),
      SmallVector<KnownBits, 0>(type.getRank(), KnownBits(64))};
  if (!type.isStrided())
    return known;
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  KnownBits product = getConstant(1);
  for (int64_t dim = type.getRank() - 1; dim >= 0; --dim) {
    if (type.getLayout().isIdentity()) {
      known.strides[dim] = product;
      product = KnownBits::mul(product, takeLast(type.getDimSize(dim)));
    } else {
      known.strides[dim] = takeLast(strides[dim]);
    }
  }
  return known;
}

KnownBits gmem::getElementAddress(Value memref, ArrayRef<OpFoldResult> indices,
                                  KnownLookup lookup) {
  KnownValue known = lookup(memref);
  KnownBits position = getConstant(0);
  for (auto [index, stride] : llvm::zip(indices, known.strides))
    position = KnownBits::add(position,
                              KnownBits::mul(getBits(index, lookup), stride));
  KnownBits size = getElementSize(cast<MemRefType>(memref.getType()));
  return KnownBits::add(*known.bits, KnownBits::mul(position, size));
}

static KnownValue inferMemRef(Operation *op, MemRefType type,
                              KnownLookup lookup) {
  auto bitsOf = [&](OpFoldResult value) { return getBits(value, lookup); };
  auto allBits = [&](auto values) {
    return llvm::map_to_vector<0>(values, bitsOf);
  };
  auto source = [&] { return lookup(op->getOperand(0)); };
  return llvm::TypeSwitch<Operation *, KnownValue>(op)
      .Case([&](memref::AssumeAlignmentOp assume) {
        KnownValue known = source();
        known.bits = refine(
            *known.bits, getMultiple(64, llvm::Log2_64(assume.getAlignment())));
        return known;
      })
      .Case<memref::CastOp, memref::MemorySpaceCastOp>([&](auto) {
        KnownValue from = source();
        KnownValue known = getMemRef(type, *from.bits);
        for (auto [stride, fact] : llvm::zip(known.strides, from.strides))
          stride = refine(fact, stride);
        return known;
      })
      .Case<memref::ExpandShapeOp, memref::CollapseShapeOp,
            memref::TransposeOp>(
          [&](auto) { return getMemRef(type, *source().bits); })
      .Case([&](memref::SubViewOp view) {
        KnownValue known{
            getElementAddress(view.getSource(), view.getMixedOffsets(), lookup),
            {}};
        llvm::SmallBitVector dropped = view.getDroppedDims();
        KnownValue from = source();
        for (auto [dim, step] : llvm::enumerate(view.getMixedStrides()))
          if (!dropped[dim])
            known.strides.push_back(
                KnownBits::mul(from.strides[dim], bitsOf(step)));
        return known;
      })
      .Case([&](memref::ReinterpretCastOp view) {
        // The new offset replaces the source's, so it counts from the base.
        auto from = dyn_cast<MemRefType>(view.getSource().getType());
        KnownBits base =
            from ? KnownBits::sub(*source().bits, getOffsetBytes(from))
                 : KnownBits(64);
        KnownBits offset = KnownBits::mul(bitsOf(view.getMixedOffsets()[0]),
                                          getElementSize(type));
        KnownValue known = getMemRef(type, KnownBits::add(base, offset));
        known.strides = allBits(view.getMixedStrides());
        return known;
      })
      .Case([&](memref::ViewOp view) {
        return getMemRef(
            type, KnownBits::add(*source().bits, bitsOf(view.getByteShift())),
            allBits(view.getSizes()));
      })
      .Case([&](gmem::ViewOp view) {
        return getMemRef(type, *source().bits,
                         allBits(type.getLayout().isIdentity()
                                     ? view.getSizes()
                                     : view.getStrides()));
      })
      .Default([&](Operation *) { return getEntryValue(op->getResult(0)); });
}

KnownValue gmem::inferResult(Operation *op, KnownLookup lookup) {
  Type type = op->getResult(0).getType();
  if (auto memref = dyn_cast<MemRefType>(type))
    return inferMemRef(op, memref, lookup);
  if (isa<LLVM::LLVMPointerType>(type) ||
      (!isa<TensorType, BaseMemRefType>(type) &&
       getElementTypeOrSelf(type).isIntOrIndex()))
    return {inferBits(op, lookup), {}};
  return getEntryValue(op->getResult(0));
}

KnownValue gmem::getEntryValue(Value value) {
  KnownBits bits(getWidth(value.getType()));
  auto memref = dyn_cast<MemRefType>(value.getType());
  auto argument = dyn_cast<BlockArgument>(value);
  FunctionOpInterface function;
  if (argument && argument.getOwner()->isEntryBlock())
    function =
        dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  if (function && argument.getArgNumber() < function.getNumArguments()) {
    StringRef name = value.getType().isIntOrIndex()
                         ? StringRef(GMemDialect::kMultipleOfAttrName)
                         : LLVM::LLVMDialect::getAlignAttrName();
    if (auto promise = function.getArgAttrOfType<IntegerAttr>(
            argument.getArgNumber(), name))
      bits = getMultiple(bits.getBitWidth(), promise.getValue().countr_zero());
  }
  // `llvm.align` describes a memref's base pointer, before its offset.
  if (memref)
    return getMemRef(memref, KnownBits::add(bits, getOffsetBytes(memref)));
  return {bits, {}};
}
