//===- LowerArithmetic.cpp - Arithmetic that upstream lowers badly --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each pattern here replaces a conversion whose usual lowering is inexact, or
// undefined for some inputs:
//
//   float to integer         saturates, as the hardware does
//   float to narrower float  rounds in the direction asked for
//   integer to bf16          rounds once
//
//===----------------------------------------------------------------------===//

#include "LowerArithmetic.h"

#include "Elementwise.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Words.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::gmem;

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
  // Workaround (LLVM 22.1): NVPTX converts a float to an i1 by comparing it
  // with zero. So convert to at least 32 bits, and truncate.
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
static LogicalResult saturateToInteger(Op op, PatternRewriter &rewriter) {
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

/// The emulator's host, and chips before sm_90, convert an integer to a bf16 by
/// way of an f32, and so round twice. *Rounding to odd* makes the first
/// rounding harmless: keep the top 24 bits, and set the last of them if any bit
/// below it was set.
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

/// Workaround (LLVM 22.1): NVPTX loses the sign of a true i1 that it converts
/// to a bf16. So choose between -1 and 0 instead.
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

/// Workaround (LLVM 22.1): NVPTX rounds to the nearest whatever the mode. So
/// this does that too, and steps to the next float if it went the wrong way.
static LogicalResult roundInDirection(arith::TruncFOp op,
                                      PatternRewriter &rewriter) {
  using Mode = arith::RoundingMode;
  std::optional<Mode> mode = op.getRoundingmode();
  if (mode == Mode::to_nearest_even) {
    rewriter.modifyOpInPlace(op, [&] { op.removeRoundingmodeAttr(); });
    return success();
  }
  auto to = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  if (!mode || mode == Mode::to_nearest_away || !getElementBytes(to) ||
      !APFloat::semanticsHasInf(to.getFloatSemantics()) ||
      isa<TensorType>(op.getType()))
    return failure();
  return convertEach(op, rewriter, [&](Int x) -> Value {
    ImplicitLocOpBuilder &b = x.getBuilder();
    auto isBelow = [&](Value first, Value second) {
      return Int(b, arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, first,
                                          second));
    };
    Int nearest(b, arith::TruncFOp::create(b, to, x.get()));
    Value back = arith::ExtFOp::create(b, x.getType(), nearest.get());
    Int bits = bitcast(nearest, b.getIntegerType(to.getWidth()));
    Int isNegative = bits < 0;
    Int goesUp = mode == Mode::toward_zero ? isNegative
                                           : Int::i1(b, mode == Mode::upward);
    Int step = (goesUp ^ isNegative).select(bits.like(1), bits.like(-1));
    return bitcast(goesUp.select(isBelow(back, x), isBelow(x, back))
                       .select(bits + step, bits),
                   to);
  });
}

void gmem::populateArithmeticPatterns(RewritePatternSet &patterns) {
  populateFloat8Patterns(patterns);
  populateMathPatterns(patterns);
  populatePackedPatterns(patterns);
  patterns.add(saturateToInteger<arith::FPToSIOp>)
      .add(saturateToInteger<arith::FPToUIOp>)
      .add(roundInDirection)
      .add(convertSignedBit)
      .add(roundOnceToBF16<arith::SIToFPOp>)
      .add(roundOnceToBF16<arith::UIToFPOp>);
}
