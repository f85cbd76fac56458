//===- LowerMath.cpp - Exact and approximate functions --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The flag `afn` lets an op use the hardware's approximation. libdevice uses
// some of those unasked, and upstream misses others:
//
//   without the flag     rsqrt, exp2                exact
//   with it              exp, exp2, tanh, divf      the hardware's
//
//===----------------------------------------------------------------------===//

#include "LowerArithmetic.h"

#include "Elementwise.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Host/EmulatorInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::gmem;

template <typename Op>
static bool mayApproximate(Op op) {
  return arith::bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn);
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

/// libdevice's exp2 for f32 is the approximate instruction, whatever the flags.
/// This polynomial is good to about one unit in the last place.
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

/// Replaces `op` by `compute` of the elements of its operands, as f32, if it
/// may be approximated.
template <typename Op>
static LogicalResult
approximate(Op op, PatternRewriter &rewriter,
            function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> compute) {
  Type type = op.getType();
  Type element = getElementTypeOrSelf(type);
  auto vector = dyn_cast<VectorType>(type);
  if (!mayApproximate(op) ||
      !isa<Float32Type, Float16Type, BFloat16Type>(element) ||
      (vector ? vector.isScalable() : type != element))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<SmallVector<Value, 2>> operands(countElements(type));
  for (Value operand : op->getOperands())
    for (auto [own, x] :
         llvm::zip(operands,
                   getElements(b, convertFloats(b, operand, b.getF32Type()))))
      own.push_back(x);
  auto results = llvm::map_to_vector(
      operands, [&](ValueRange own) { return Int(b, compute(b, own)); });
  rewriter.replaceOp(
      op, convertFloats(
              b, fromElements(b, withElements(type, b.getF32Type()), results),
              element));
  return success();
}

/// Uses the hardware's exp2, which flushes subnormal results to zero.
/// libdevice's function keeps them, at three more instructions an element.
template <typename Op>
static LogicalResult approximateExp(Op op, PatternRewriter &rewriter) {
  return approximate(
      op, rewriter, [](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
        Value power = x[0];
        if (std::is_same_v<Op, math::ExpOp>)
          power = arith::MulFOp::create(
              b, power, getSplat(b, power.getType(), llvm::numbers::log2e));
        return callIntrinsic(b, emulator::kFastExp2, power.getType(), power);
      });
}

static LogicalResult approximateTanh(math::TanhOp op,
                                     PatternRewriter &rewriter) {
  return approximate(
      op, rewriter, [&](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
        (void)requireFeature(op, Feature::FastTanh);
        return LLVM::TanhOp::create(b, x[0], LLVM::FastmathFlags::afn);
      });
}

/// LLVM's own approximate division gives 0 or NaN for the largest divisors.
/// That is left to ops that promise to have no infinities. Its reciprocal is
/// right.
static LogicalResult approximateDivision(arith::DivFOp op,
                                         PatternRewriter &rewriter) {
  if (arith::bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::ninf) ||
      matchPattern(op.getLhs(), m_OneFloat()))
    return failure();
  return approximate(
      op, rewriter, [](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
        return callIntrinsic(b, emulator::kFastDivide, b.getF32Type(), x);
      });
}

/// In a sigmoid the divisor is at least 1, so the reciprocal needs none of the
/// scaling that subnormal divisors do.
static LogicalResult approximateSigmoid(arith::DivFOp op,
                                        PatternRewriter &rewriter) {
  auto sum = op.getRhs().getDefiningOp<arith::AddFOp>();
  if (!sum || !matchPattern(op.getLhs(), m_OneFloat()) ||
      !matchPattern(sum.getRhs(), m_OneFloat()) ||
      !sum.getLhs().getDefiningOp<math::ExpOp>())
    return failure();
  return approximate(op, rewriter,
                     [](ImplicitLocOpBuilder &b, ValueRange x) -> Value {
                       return callIntrinsic(b, emulator::kFastReciprocal,
                                            b.getF32Type(), x[1]);
                     });
}

void gmem::populateMathPatterns(RewritePatternSet &patterns) {
  patterns.add(expandRsqrt)
      .add(expandExp2)
      .add(approximateExp<math::ExpOp>)
      .add(approximateExp<math::Exp2Op>)
      .add(approximateTanh)
      .add(approximateSigmoid)
      .add(approximateDivision);
}
