//===- LowerFloat8.cpp - Conversions of 8-bit floats ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// From sm_89 on, one instruction converts a pair of 8-bit floats. Older chips
// do arithmetic on the bits. The instruction always saturates, but the code of
// what a plain conversion gives for an overflow is just one higher:
//
//                      E4M3                  E5M2
//   saturated          0x7e, which is 448    0x7b, which is 57,344
//   plain              0x7f, which is NaN    0x7c, which is infinity
//
//===----------------------------------------------------------------------===//

#include "LowerArithmetic.h"

#include "Elementwise.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Host/EmulatorInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::gmem;

static bool isFloat8(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(getElementTypeOrSelf(type));
}

static bool hasElements(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? !vector.isScalable() : isa<FloatType>(type);
}

/// Whether the chip of `op` has the instructions. If so, they count as used.
static bool useHardware(Operation *op) {
  FailureOr<Chip> chip = Chip::of(op);
  return succeeded(chip) && chip->has(Feature::ConvertFloat8) &&
         succeeded(requireFeature(op, Feature::ConvertFloat8));
}

/// E5M2 is the top byte of an f16. E4M3 fits in an f16 too, but has another
/// exponent bias, for which a product makes up.
static Int extendByHand(Int element) {
  ImplicitLocOpBuilder &b = element.getBuilder();
  Int bits = bitcast(element, b.getI8Type()).zext(b.getI16Type());
  if (isa<Float8E5M2Type>(element.getType()))
    return bitcast(bits << 8, b.getF16Type());
  Int magnitude = bits & 0x7f;
  magnitude = (magnitude == 0x7f).select(bits.like(0xfc), magnitude);
  Value value =
      bitcast(((bits & 0x80) << 8) | (magnitude << 7), b.getF16Type());
  return {b, arith::MulFOp::create(b, value, getSplat(b, b.getF16Type(), 256))};
}

static LogicalResult extend(arith::ExtFOp op, PatternRewriter &rewriter) {
  Value value = op.getIn();
  if (!isFloat8(value.getType()) || !hasElements(op.getType()))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Int> halves;
  if (useHardware(op)) {
    bool isE4M3 = isa<Float8E4M3FNType>(getElementTypeOrSelf(value));
    Words bytes = Words::pack(b, value);
    for (unsigned at = 0; at < bytes.size; at += 2) {
      Value pair = bytes.slice(at, 2).registers[0].zext(b.getI16Type());
      llvm::append_range(
          halves,
          getElements(b,
                      callIntrinsic(
                          b, isE4M3 ? emulator::kFromE4M3 : emulator::kFromE5M2,
                          VectorType::get(2, b.getF16Type()), pair)));
    }
    halves.truncate(bytes.size);
  } else {
    halves = llvm::map_to_vector(getElements(b, value), extendByHand);
  }
  value = fromElements(b, withElements(op.getType(), b.getF16Type()), halves);
  rewriter.replaceOp(
      op, convertFloats(b, value, getElementTypeOrSelf(op.getType())));
  return success();
}

/// Rounds an f32 to the nearest, ties to even. E4M3 has no infinity, and gives
/// NaN.
static Int truncateByHand(Int element, Type to) {
  ImplicitLocOpBuilder &b = element.getBuilder();
  bool isE4M3 = isa<Float8E4M3FNType>(to);
  int dropped = isE4M3 ? 20 : 21;
  int bias = isE4M3 ? 7 : 15;
  Type f32 = b.getF32Type();
  Int bits = bitcast(element, b.getI32Type());
  Int magnitude = bits & INT32_MAX;
  Int normal = magnitude - (int64_t{127 - bias} << 23);
  normal = (normal + ((1 << (dropped - 1)) - 1) + ((normal >> dropped) & 1)) >>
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
}

/// The bytes of the saturated conversions of `floats`.
static Words truncateInPairs(ArrayRef<Int> floats, Type to) {
  ImplicitLocOpBuilder &b = floats[0].getBuilder();
  StringRef name =
      isa<Float8E4M3FNType>(to) ? emulator::kToE4M3 : emulator::kToE5M2;
  Words bytes;
  for (size_t i = 0; i < floats.size(); i += 2) {
    // The first operand becomes the high byte.
    Int high = floats[std::min(i + 1, floats.size() - 1)];
    bytes.append(Words::pack(b, callIntrinsic(b, name, b.getI16Type(),
                                              {high.get(), floats[i].get()})));
  }
  bytes.size = floats.size();
  return bytes;
}

/// Makes saturated `bytes` what a plain conversion of `floats` gives.
static void unsaturate(Words &bytes, ArrayRef<Int> floats, Type to) {
  ImplicitLocOpBuilder &b = floats[0].getBuilder();
  bool isE4M3 = isa<Float8E4M3FNType>(to);
  // Half way to the next number up. The tie goes down in E4M3, and up in E5M2.
  Value limit = getSplat(b, b.getF32Type(), isE4M3 ? 464 : 61440);
  for (auto [i, x] : llvm::enumerate(floats)) {
    Int &word = bytes.registers[i / 4];
    int64_t shift = 8 * static_cast<int64_t>(i % 4);
    Int overflows(b, arith::CmpFOp::create(b,
                                           isE4M3 ? arith::CmpFPredicate::OGT
                                                  : arith::CmpFPredicate::OGE,
                                           math::AbsFOp::create(b, x.get()),
                                           limit));
    word = overflows.select(word + (int64_t{1} << shift), word);
  }
}

static LogicalResult truncateToFloat8(Operation *op, PatternRewriter &rewriter,
                                      bool saturates) {
  Type type = op->getResult(0).getType();
  Type to = getElementTypeOrSelf(type);
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  SmallVector<Int> floats =
      getElements(b, convertFloats(b, op->getOperand(0), b.getF32Type()));
  if (!useHardware(op)) {
    for (Int &element : floats)
      element = truncateByHand(element, to);
    rewriter.replaceOp(op, fromElements(b, type, floats));
    return success();
  }
  Words bytes = truncateInPairs(floats, to);
  if (!saturates)
    unsaturate(bytes, floats, to);
  rewriter.replaceOp(op, bytes.unpack(type));
  return success();
}

static LogicalResult truncate(arith::TruncFOp op, PatternRewriter &rewriter) {
  if (!isFloat8(op.getType()) || !hasElements(op.getType()) ||
      op.getRoundingmode() || getElementBits(op.getIn().getType()) > 32)
    return failure();
  return truncateToFloat8(op, rewriter, /*saturates=*/false);
}

/// An f32 holds every integer that does not overflow an 8-bit float.
template <typename Op>
static LogicalResult convertInteger(Op op, PatternRewriter &rewriter) {
  if (!isFloat8(op.getType()))
    return failure();
  Value wide =
      Op::create(rewriter, op.getLoc(),
                 withElements(op.getType(), rewriter.getF32Type()), op.getIn());
  rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, op.getType(), wide);
  return success();
}

static LogicalResult saturate(SaturateOp op, PatternRewriter &rewriter) {
  if (isFloat8(op.getType()) && useHardware(op))
    return truncateToFloat8(op, rewriter, /*saturates=*/true);
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto to = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  double most = APFloat::getLargest(to.getFloatSemantics()).convertToDouble();
  Value x = convertFloats(b, op.getValue(), b.getF32Type());
  x = arith::MaximumFOp::create(b, x, getSplat(b, x.getType(), -most));
  x = arith::MinimumFOp::create(b, x, getSplat(b, x.getType(), most));
  rewriter.replaceOp(op, convertFloats(b, x, to));
  return success();
}

void gmem::populateFloat8Patterns(RewritePatternSet &patterns) {
  patterns.add(extend)
      .add(truncate)
      .add(convertInteger<arith::SIToFPOp>)
      .add(convertInteger<arith::UIToFPOp>)
      .add(saturate);
}
