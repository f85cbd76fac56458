//===- Elementwise.cpp - Builders for scalars and vectors alike -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Elementwise.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using gmem::Int;

Type gmem::withElements(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

Value gmem::getSplat(ImplicitLocOpBuilder &builder, Type type, double number) {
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

Int gmem::bitcast(Int value, Type type) {
  ImplicitLocOpBuilder &builder = value.getBuilder();
  return {builder, arith::BitcastOp::create(builder, type, value.get())};
}

Value gmem::convertFloats(ImplicitLocOpBuilder &builder, Value value,
                          Type element) {
  Type own = getElementTypeOrSelf(value);
  Type type = withElements(value.getType(), element);
  if (own == element)
    return value;
  if (own.getIntOrFloatBitWidth() == element.getIntOrFloatBitWidth())
    value = convertFloats(builder, value, builder.getF32Type());
  if (own.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(builder, type, value);
  return arith::TruncFOp::create(builder, type, value);
}

Int gmem::callIntrinsic(ImplicitLocOpBuilder &builder, const Twine &name,
                        Type type, ValueRange arguments) {
  return {builder, LLVM::CallIntrinsicOp::create(
                       builder, type, builder.getStringAttr(name), arguments)
                       .getResult(0)};
}

LogicalResult gmem::convertEach(Operation *op, PatternRewriter &rewriter,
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
