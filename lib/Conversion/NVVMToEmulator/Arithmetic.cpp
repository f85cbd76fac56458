//===- Arithmetic.cpp - A GPU's arithmetic on the host --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Converter.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gmem;

static Value getSplat(ImplicitLocOpBuilder &builder, Type type,
                      const APInt &number) {
  Attribute value = builder.getIntegerAttr(getElementTypeOrSelf(type), number);
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, value);
  return LLVM::ConstantOp::create(builder, type, value);
}

static Value callIntrinsic(ImplicitLocOpBuilder &builder, StringRef name,
                           Type type, ValueRange arguments) {
  return LLVM::CallIntrinsicOp::create(builder, type,
                                       builder.getStringAttr(name), arguments)
      .getResult(0);
}

/// `arith` divisions have a safe divisor by now. Any other that is undefined
/// would stop the host, and lets LLVM delete code on the way to a GPU.
static void checkDivision(EmulatorConverter &c, Operation *op) {
  ImplicitLocOpBuilder &builder = c.builder;
  if (APInt number; matchPattern(op->getOperand(1), m_ConstantInt(&number)) &&
                    !number.isZero() && !number.isAllOnes())
    return;
  Type type = op->getResult(0).getType();
  unsigned bits = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  auto differs = [&](unsigned operand, const APInt &number) -> Value {
    return LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::ne,
                                op->getOperand(operand),
                                getSplat(builder, type, number));
  };
  Value isSafe = differs(1, APInt::getZero(bits));
  if (isa<LLVM::SDivOp, LLVM::SRemOp>(op)) {
    Value isAboveLowest = differs(0, APInt::getSignedMinValue(bits));
    isSafe = LLVM::AndOp::create(
        builder, isSafe,
        LLVM::OrOp::create(builder, isAboveLowest,
                           differs(1, APInt::getAllOnes(bits))));
  }
  if (isa<VectorType>(type))
    isSafe =
        LLVM::vector_reduce_and::create(builder, builder.getI1Type(), isSafe);
  c.expect(op, isSafe,
           "'" + op->getName().getStringRef() +
               "' divides by zero, or the lowest integer by -1");
}

static Value convertCvt(ImplicitLocOpBuilder &builder, CvtOp op) {
  Value x = op.getValue();
  if (x.getType().isF16())
    x = LLVM::FPExtOp::create(builder, builder.getF32Type(), x);
  // These give zero for a NaN.
  Value result = callIntrinsic(
      builder, op.getIsUnsigned() ? "llvm.fptoui.sat" : "llvm.fptosi.sat",
      op.getType(), x);
  unsigned bits = op.getType().getIntOrFloatBitWidth();
  if (bits < 64 && !x.getType().isF64())
    return result;
  Value isNaN = LLVM::FCmpOp::create(builder, LLVM::FCmpPredicate::uno, x, x);
  return LLVM::SelectOp::create(
      builder, isNaN, getSplat(builder, op.getType(), APInt::getSignMask(bits)),
      result);
}

// Workaround (LLVM 22.1): `maximumnum` and `minimumnum` mean just this, but on
// x86 they are wrong for a NaN beside a zero. So it is built of selects.
Value EmulatorConverter::buildExtremum(bool isMax, Value a, Value b) {
  auto compare = [&](LLVM::FCmpPredicate predicate, Value x, Value y) {
    return LLVM::FCmpOp::create(builder, predicate, x, y);
  };
  Type bits =
      builder.getIntegerType(getElementTypeOrSelf(a).getIntOrFloatBitWidth());
  if (auto vector = dyn_cast<VectorType>(a.getType()))
    bits = vector.clone(bits);
  Value first = LLVM::BitcastOp::create(builder, bits, a);
  Value second = LLVM::BitcastOp::create(builder, bits, b);
  // Equal numbers have the same bits, apart from the sign of a zero.
  Value ifEqual = isMax
                      ? LLVM::AndOp::create(builder, first, second).getResult()
                      : LLVM::OrOp::create(builder, first, second).getResult();
  Value result = second;
  for (auto [condition, value] :
       {std::pair<Value, Value>(compare(LLVM::FCmpPredicate::oeq, a, b),
                                ifEqual),
        {compare(LLVM::FCmpPredicate::ogt, isMax ? a : b, isMax ? b : a),
         first},
        {compare(LLVM::FCmpPredicate::uno, b, b), first}})
    result = LLVM::SelectOp::create(builder, condition, value, result);
  return LLVM::BitcastOp::create(builder, a.getType(), result);
}

static Value reduceToExtremum(EmulatorConverter &c, bool isMax, Value vector) {
  Value result;
  for (int64_t i = 0; i < cast<VectorType>(vector.getType()).getDimSize(0);
       ++i) {
    Value element = LLVM::ExtractElementOp::create(c.builder, vector, c.i32(i));
    result = result ? c.buildExtremum(isMax, result, element) : element;
  }
  return result;
}

bool gmem::hasStandIn(Operation *op) {
  StringRef callee;
  if (auto call = dyn_cast<LLVM::CallOp>(op))
    callee = call.getCallee().value_or("");
  auto intrinsic = dyn_cast<LLVM::CallIntrinsicOp>(op);
  return op->getNumResults() &&
         emulator::getMathFunctions().contains(
             intrinsic ? emulator::getStandInName(intrinsic.getIntrin())
                       : callee.str());
}

static Value callStandIn(EmulatorConverter &c, LLVM::CallIntrinsicOp op) {
  if (!hasStandIn(op))
    return {};
  // A pair of halves comes back as a word.
  Type type = op->getResult(0).getType();
  Value result = c.call(emulator::getStandInName(op.getIntrin()),
                        isa<VectorType>(type) ? c.builder.getI32Type() : type,
                        op.getArgs());
  return c.builder.createOrFold<LLVM::BitcastOp>(type, result);
}

bool EmulatorConverter::convertArithmetic(Operation *op) {
  if (isa<LLVM::SDivOp, LLVM::UDivOp, LLVM::SRemOp, LLVM::URemOp>(op)) {
    checkDivision(*this, op);
    return true;
  }
  bool isMax = isa<LLVM::MaxNumOp, LLVM::vector_reduce_fmax>(op);
  Value result = llvm::TypeSwitch<Operation *, Value>(op)
                     .Case([&](CvtOp op) { return convertCvt(builder, op); })
                     .Case<LLVM::MaxNumOp, LLVM::MinNumOp>([&](auto op) {
                       return buildExtremum(isMax, op.getA(), op.getB());
                     })
                     .Case<LLVM::vector_reduce_fmax, LLVM::vector_reduce_fmin>(
                         [&](auto op) {
                           return reduceToExtremum(*this, isMax, op.getIn());
                         })
                     .Case([&](LLVM::CallIntrinsicOp op) {
                       return callStandIn(*this, op);
                     })
                     .Case([&](LLVM::TanhOp op) {
                       return op.getType().isF32()
                                  ? call("__nv_tanhf", op.getType(), op.getIn())
                                  : Value();
                     })
                     .Default(Value());
  if (!result)
    return false;
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
  return true;
}
