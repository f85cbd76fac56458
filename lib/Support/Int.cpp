//===- Int.cpp - Integer IR as C++ expressions ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/Int.h"

#include "gmem/Support/Assert.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::gmem;
using arith::CmpIOp;
using Predicate = arith::CmpIPredicate;

Int Int::constant(ImplicitLocOpBuilder &builder, Type type, int64_t value) {
  GMEM_ASSERT(type.isIntOrIndex(), "the type is not an integer or index");
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  APInt bits(width, value, /*isSigned=*/true, /*implicitTrunc=*/true);
  return {builder,
          arith::ConstantOp::create(builder, IntegerAttr::get(type, bits))};
}

Int Int::i1(ImplicitLocOpBuilder &builder, bool value) {
  return constant(builder, builder.getI1Type(), value);
}

Int Int::i32(ImplicitLocOpBuilder &builder, int64_t value) {
  return constant(builder, builder.getI32Type(), value);
}

std::optional<int64_t> Int::getConstant() const {
  return getConstantIntValue(value);
}

template <typename Op, typename... Args>
Int Int::binary(Operand rhs, Args... args) const {
  GMEM_ASSERT(!isNull(), "the left operand is null");
  Value other = rhs.value ? rhs.value : like(rhs.number).get();
  return {*builder, builder->createOrFold<Op>(args..., value, other)};
}

Int Int::operator+(Operand rhs) const { return binary<arith::AddIOp>(rhs); }
Int Int::operator-(Operand rhs) const { return binary<arith::SubIOp>(rhs); }
Int Int::operator*(Operand rhs) const { return binary<arith::MulIOp>(rhs); }
Int Int::operator/(Operand rhs) const { return binary<arith::DivUIOp>(rhs); }
Int Int::operator%(Operand rhs) const { return binary<arith::RemUIOp>(rhs); }
Int Int::operator&(Operand rhs) const { return binary<arith::AndIOp>(rhs); }
Int Int::operator|(Operand rhs) const { return binary<arith::OrIOp>(rhs); }
Int Int::operator^(Operand rhs) const { return binary<arith::XOrIOp>(rhs); }
Int Int::operator<<(Operand rhs) const { return binary<arith::ShLIOp>(rhs); }
Int Int::operator>>(Operand rhs) const { return binary<arith::ShRUIOp>(rhs); }
Int Int::min(Operand rhs) const { return binary<arith::MinSIOp>(rhs); }
Int Int::max(Operand rhs) const { return binary<arith::MaxSIOp>(rhs); }
Int Int::clamp(int64_t low, int64_t high) const {
  GMEM_ASSERT(low <= high, "the bounds are in the wrong order");
  return max(low).min(high);
}
Int Int::operator-() const { return like(0) - *this; }
Int Int::operator~() const { return *this ^ -1; }

Int Int::operator==(Operand rhs) const {
  return binary<CmpIOp>(rhs, Predicate::eq);
}
Int Int::operator!=(Operand rhs) const {
  return binary<CmpIOp>(rhs, Predicate::ne);
}
Int Int::operator<(Operand rhs) const {
  return binary<CmpIOp>(rhs, Predicate::slt);
}
Int Int::operator<=(Operand rhs) const {
  return binary<CmpIOp>(rhs, Predicate::sle);
}
Int Int::operator>(Operand rhs) const {
  return binary<CmpIOp>(rhs, Predicate::sgt);
}
Int Int::operator>=(Operand rhs) const {
  return binary<CmpIOp>(rhs, Predicate::sge);
}

Int Int::select(Value ifTrue, Value ifFalse) const {
  return {*builder,
          builder->createOrFold<arith::SelectOp>(value, ifTrue, ifFalse)};
}

template <typename Extend, typename IndexCast>
static Value convert(ImplicitLocOpBuilder &builder, Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex() || type.isIndex())
    return builder.createOrFold<IndexCast>(type, value);
  if (from.getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return builder.createOrFold<arith::TruncIOp>(type, value);
  return builder.createOrFold<Extend>(type, value);
}

Int Int::zext(Type type) const {
  return {*builder,
          convert<arith::ExtUIOp, arith::IndexCastUIOp>(*builder, value, type)};
}

Int Int::sext(Type type) const {
  return {*builder,
          convert<arith::ExtSIOp, arith::IndexCastOp>(*builder, value, type)};
}

SmallVector<Int> gmem::toInts(ImplicitLocOpBuilder &builder,
                              ValueRange values) {
  return llvm::map_to_vector(values,
                             [&](Value value) { return Int(builder, value); });
}

SmallVector<Int> gmem::buildIf(Int condition,
                               function_ref<SmallVector<Int>()> ifTrue,
                               function_ref<SmallVector<Int>()> ifFalse) {
  if (condition.getConstant())
    return condition.isTrue() ? ifTrue() : ifFalse();

  // The result types are known only once a branch is built.
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  OperationState state(builder.getLoc(), scf::IfOp::getOperationName());
  state.addOperands(condition.get());
  for (auto branch : {ifTrue, ifFalse}) {
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(state.addRegion());
    auto results = llvm::to_vector_of<Value>(branch());
    scf::YieldOp::create(builder, results);
    GMEM_ASSERT(state.regions.size() == 1 ||
                    llvm::equal(state.types, ValueRange(results).getTypes()),
                "the branches return different types");
    state.types = llvm::to_vector(ValueRange(results).getTypes());
  }
  Operation *op = static_cast<OpBuilder &>(builder).create(state);
  return toInts(builder, op->getResults());
}

void gmem::buildIf(Int condition, function_ref<void()> ifTrue) {
  if (condition.isTrue())
    ifTrue();
  if (condition.getConstant())
    return;
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  auto op = scf::IfOp::create(builder, condition.get());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(op.thenYield());
  ifTrue();
}

void gmem::buildIfElse(Int condition, function_ref<void()> ifTrue,
                       function_ref<void()> ifFalse) {
  if (condition.getConstant())
    return condition.isTrue() ? ifTrue() : ifFalse();
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  auto op =
      scf::IfOp::create(builder, condition.get(), /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(op.thenYield());
  ifTrue();
  builder.setInsertionPoint(op.elseYield());
  ifFalse();
}
