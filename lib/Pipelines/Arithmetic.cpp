//===- Arithmetic.cpp - Arithmetic that upstream lowers badly -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/GMem/Transforms/Words.h"
#include "gmem/Runtime/Emulator/Interface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using gmem::Int;

template <typename Op>
static bool mayApproximate(Op op) {
  return arith::bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn);
}

static Type withElements(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

static Value getSplat(ImplicitLocOpBuilder &builder, Type type, double number) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr value;
  if (isa<FloatType>(element))
    value = builder.getFloatAttr(element, number);
  else
    value = builder.getIntegerAttr(
        element,
        APInt(element.getIntOrFloatBitWidth(), static_cast<int64_t>(number),
              /*isSigned=*/true, /*implicitTrunc=*/true));
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, value);
  return arith::ConstantOp::create(builder, value);
}

/// libdevice's rsqrt is the approximate instruction, whatever the flags.
static LogicalResult expandRsqrt(math::RsqrtOp op, PatternRewriter &rewriter) {
  if (mayApproximate(op))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value root = math::SqrtOp::create(builder, op.getOperand());
  rewriter.replaceOpWithNewOp<arith::DivFOp>(
      op, getSplat(builder, op.getType(), 1), root);
  return success();
}

/// So is its f32 exp2. This one is good to about one unit in the last place.
static LogicalResult expandExp2(math::Exp2Op op, PatternRewriter &rewriter) {
  Type type = op.getType();
  if (mayApproximate(op) || !getElementTypeOrSelf(type).isF32())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Type integer = withElements(type, b.getI32Type());
  auto real = [&](double number) { return getSplat(b, type, number); };
  auto whole = [&](int number) { return getSplat(b, integer, number); };

  // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
  Value x = arith::MaximumFOp::create(b, op.getOperand(), real(-160));
  x = arith::MinimumFOp::create(b, x, real(160));
  Value magic = real(0x1.8p23);
  Value shifted = arith::AddFOp::create(b, x, magic);
  Value fraction =
      arith::SubFOp::create(b, x, arith::SubFOp::create(b, shifted, magic));
  Value exponent = arith::BitcastOp::create(b, integer, shifted);
  exponent = arith::SubIOp::create(b, exponent, whole(0x4b400000));

  constexpr int kDegree = 7;
  auto getTerm = [&](int n) {
    return real(std::pow(llvm::numbers::ln2, n) / std::tgamma(n + 1));
  };
  Value result = getTerm(kDegree);
  for (int n = kDegree - 1; n >= 0; --n)
    result = math::FmaOp::create(b, result, fraction, getTerm(n));
  // Scaling in two steps reaches the subnormals and infinity.
  Value half = arith::ShRSIOp::create(b, exponent, whole(1));
  for (Value part :
       {half, arith::SubIOp::create(b, exponent, half).getResult()}) {
    part = arith::AddIOp::create(b, part, whole(127));
    part = arith::ShLIOp::create(b, part, whole(23));
    result = arith::MulFOp::create(b, result,
                                   arith::BitcastOp::create(b, type, part));
  }
  rewriter.replaceOp(op, result);
  return success();
}

/// Replaces an op of one operand by `convert` of each element.
static LogicalResult convertEach(Operation *op, PatternRewriter &rewriter,
                                 function_ref<Value(Int)> convert) {
  Type type = op->getResult(0).getType();
  if (auto vector = dyn_cast<VectorType>(type); vector && vector.isScalable())
    return failure();
  ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
  SmallVector<Int> elements = gmem::getElements(builder, op->getOperand(0));
  for (Int &element : elements)
    element = {builder, convert(element)};
  rewriter.replaceOp(op, gmem::fromElements(builder, type, elements));
  return success();
}

/// libdevice's keeps subnormal results, at three more instructions an element.
template <typename Op>
static LogicalResult approximateExp(Op op, PatternRewriter &rewriter) {
  if (!mayApproximate(op) || !getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  return convertEach(op, rewriter, [](Int element) -> Value {
    ImplicitLocOpBuilder &b = element.getBuilder();
    Value power = element;
    if (std::is_same_v<Op, math::ExpOp>)
      power = arith::MulFOp::create(
          b, power, getSplat(b, power.getType(), llvm::numbers::log2e));
    return LLVM::CallIntrinsicOp::create(
               b, power.getType(), b.getStringAttr(gmem::emulator::kFastExp2),
               power)
        .getResult(0);
  });
}

static Int bitcast(Int value, Type type) {
  ImplicitLocOpBuilder &builder = value.getBuilder();
  return {builder, arith::BitcastOp::create(builder, type, value.get())};
}

/// Both formats are an f16 with fewer bits, E4M3 with another bias.
static LogicalResult extendFloat8(arith::ExtFOp op, PatternRewriter &rewriter) {
  Type from = getElementTypeOrSelf(op.getIn());
  Type to = getElementTypeOrSelf(op.getType());
  if (!isa<Float8E4M3FNType, Float8E5M2Type>(from))
    return failure();
  return convertEach(op, rewriter, [&](Int element) {
    ImplicitLocOpBuilder &b = element.getBuilder();
    Int bits = bitcast(element, b.getI8Type()).zext(b.getI16Type());
    Int magnitude = bits & 0x7f;
    Value value = bitcast(bits << 8, b.getF16Type());
    if (isa<Float8E4M3FNType>(from)) {
      magnitude = (magnitude == 0x7f).select(bits.like(0xfc), magnitude);
      value = bitcast(((bits & 0x80) << 8) | (magnitude << 7), b.getF16Type());
      value = arith::MulFOp::create(b, value, getSplat(b, b.getF16Type(), 256));
    }
    if (!to.isF16())
      value =
          arith::ExtFOp::create(b, to.isBF16() ? b.getF32Type() : to, value);
    return to.isBF16() ? arith::TruncFOp::create(b, to, value) : value;
  });
}

/// Rounds to the nearest, ties to even. E4M3 has no infinity, and gives NaN.
static LogicalResult truncateToFloat8(arith::TruncFOp op,
                                      PatternRewriter &rewriter) {
  Type to = getElementTypeOrSelf(op.getType());
  if (!isa<Float8E4M3FNType, Float8E5M2Type>(to) || op.getRoundingmode() ||
      getElementTypeOrSelf(op.getIn()).getIntOrFloatBitWidth() > 32)
    return failure();
  bool isE4M3 = isa<Float8E4M3FNType>(to);
  int dropped = isE4M3 ? 20 : 21;
  int bias = isE4M3 ? 7 : 15;
  return convertEach(op, rewriter, [&](Int element) -> Value {
    ImplicitLocOpBuilder &b = element.getBuilder();
    Type f32 = b.getF32Type();
    if (element.getType() != f32)
      element = {b, arith::ExtFOp::create(b, f32, element.get())};
    Int bits = bitcast(element, b.getI32Type());
    Int magnitude = bits & INT32_MAX;
    Int normal = magnitude - (int64_t{127 - bias} << 23);
    normal =
        (normal + ((1 << (dropped - 1)) - 1) + ((normal >> dropped) & 1)) >>
        dropped;
    // Adding a number whose last place is the smallest subnormal does the
    // rounding.
    Int magic = bits.like(int64_t{128 - bias + dropped} << 23);
    Value sum = arith::AddFOp::create(b, bitcast(magnitude, f32).get(),
                                      bitcast(magic, f32).get());
    Int subnormal = bitcast({b, sum}, b.getI32Type()) - magic;
    Int result = (magnitude < (int64_t{128 - bias} << 23))
                     .select(subnormal, normal.min(isE4M3 ? 0x7f : 0x7c));
    result = (magnitude > 0x7f800000).select(bits.like(0x7f), result);
    return bitcast((result | ((bits >> 24) & 0x80)).zext(b.getI8Type()), to);
  });
}

/// What `gmem.cvt` does, for an integer of a width that PTX lacks.
static Value saturateByHand(Int element, IntegerType type, bool isSigned) {
  ImplicitLocOpBuilder &b = element.getBuilder();
  Value x = element;
  unsigned bits = type.getWidth();
  auto pick = [&](arith::CmpFPredicate predicate, Value other,
                  const APInt &number, Value otherwise) -> Value {
    Value applies = arith::CmpFOp::create(b, predicate, x, other);
    Value constant =
        arith::ConstantOp::create(b, IntegerAttr::get(type, number));
    return arith::SelectOp::create(b, applies, constant, otherwise);
  };
  double end = std::ldexp(1.0, static_cast<int>(bits - isSigned));
  APInt top = APInt::getSignMask(bits);
  APInt zero = APInt::getZero(bits);
  APInt lowest = isSigned ? top : zero;
  // NVPTX in LLVM 22 converts a float to an i1 by comparing it with zero.
  Type wide = b.getIntegerType(std::max(bits, 32U));
  Value result = isSigned ? LLVM::FPToSIOp::create(b, wide, x).getResult()
                          : LLVM::FPToUIOp::create(b, wide, x).getResult();
  result = Int(b, result).zext(type);
  result = pick(arith::CmpFPredicate::OLE,
                getSplat(b, x.getType(), isSigned ? -end : 0), lowest, result);
  result = pick(arith::CmpFPredicate::OGE, getSplat(b, x.getType(), end),
                ~lowest, result);
  return pick(arith::CmpFPredicate::UNO, x,
              bits > 32 || x.getType().isF64() ? top : zero, result);
}

/// LLVM makes a float that is out of range poison, where the chip saturates.
template <typename Op>
static LogicalResult saturate(Op op, PatternRewriter &rewriter) {
  constexpr bool kIsSigned = std::is_same_v<Op, arith::FPToSIOp>;
  auto from = cast<FloatType>(getElementTypeOrSelf(op.getIn()));
  auto to = cast<IntegerType>(getElementTypeOrSelf(op.getType()));
  if (from.getWidth() > 64 || !to.getWidth() || isa<TensorType>(op.getType()))
    return failure();
  bool isNative = gmem::getElementBytes(to);
  return convertEach(op, rewriter, [&](Int element) -> Value {
    ImplicitLocOpBuilder &b = element.getBuilder();
    if (from.getWidth() < 32 && !(from.isF16() && isNative))
      element = {b, arith::ExtFOp::create(b, b.getF32Type(), element.get())};
    if (!isNative)
      return saturateByHand(element, to, kIsSigned);
    return gmem::CvtOp::create(b, to, element.get(), !kIsSigned);
  });
}

/// The emulator's host, and chips before sm_90, go by way of an f32 and so
/// round twice. The first rounding is made harmless by keeping the top 24 bits,
/// with the last of them set if any below it was.
template <typename Op>
static LogicalResult roundOnceToBF16(Op op, PatternRewriter &rewriter) {
  constexpr int64_t kF32Bits = 24;
  int64_t bits = getElementTypeOrSelf(op.getIn()).getIntOrFloatBitWidth();
  if (!getElementTypeOrSelf(op.getType()).isBF16() || bits <= kF32Bits ||
      isa<TensorType>(op.getType()))
    return failure();
  return convertEach(op, rewriter, [&](Int x) -> Value {
    ImplicitLocOpBuilder &b = x.getBuilder();
    Value magnitude = x;
    if (std::is_same_v<Op, arith::SIToFPOp>)
      magnitude = (x < 0).select(~x, x);
    Int zeros(b, LLVM::CountLeadingZerosOp::create(b, magnitude, false));
    Int last = x.like(1) << (-zeros + (bits - kF32Bits)).max(0);
    Int odd = ((x & (last - 1)) != 0).select((x & -last) | last, x);
    return arith::TruncFOp::create(b, b.getBF16Type(),
                                   Op::create(b, b.getF32Type(), odd.get()));
  });
}

/// NVPTX in LLVM 22 loses the sign of a true i1 that it converts to a bf16.
static LogicalResult convertSignedBit(arith::SIToFPOp op,
                                      PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getIn()).isInteger(1) ||
      isa<TensorType>(op.getType()))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value minusOne = getSplat(b, op.getType(), -1);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, op.getIn(), minusOne,
                                               getSplat(b, op.getType(), 0));
  return success();
}

/// LLVM would unpack the bytes and pack them again. Here the low seven bits of
/// each are added in one word, and the top bits put right afterwards.
template <typename Op>
static LogicalResult packByteSum(Op op, PatternRewriter &rewriter) {
  auto type = dyn_cast<VectorType>(op.getType());
  if (!type || type.isScalable() || !type.getElementType().isInteger(8) ||
      type.getNumElements() < 4)
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  gmem::Words sum = gmem::Words::pack(builder, op.getLhs());
  gmem::Words other = gmem::Words::pack(builder, op.getRhs());
  constexpr int64_t kLow = 0x7f7f7f7f;
  for (auto [a, b] : llvm::zip(sum.registers, other.registers)) {
    if (std::is_same_v<Op, arith::AddIOp>)
      a = ((a & kLow) + (b & kLow)) ^ ((a ^ b) & ~kLow);
    else
      a = ((a | ~kLow) - (b & kLow)) ^ ((a ^ ~b) & ~kLow);
  }
  rewriter.replaceOp(op, sum.unpack(type));
  return success();
}

void gmem::populateArithmeticPatterns(RewritePatternSet &patterns) {
  patterns.add(expandRsqrt)
      .add(expandExp2)
      .add(approximateExp<math::ExpOp>)
      .add(approximateExp<math::Exp2Op>)
      .add(extendFloat8)
      .add(truncateToFloat8)
      .add(saturate<arith::FPToSIOp>)
      .add(saturate<arith::FPToUIOp>)
      .add(convertSignedBit)
      .add(roundOnceToBF16<arith::SIToFPOp>)
      .add(roundOnceToBF16<arith::UIToFPOp>)
      .add(packByteSum<arith::AddIOp>)
      .add(packByteSum<arith::SubIOp>);
}
