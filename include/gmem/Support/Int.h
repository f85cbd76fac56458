//===- Int.h - Integer IR as C++ expressions ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_INT_H
#define GMEM_SUPPORT_INT_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::gmem {

/// An integer, `index` or i1 value whose operators build folded `arith` ops at
/// the builder's insertion point. Comparisons are signed. Shifts, division and
/// remainder are unsigned. A plain number takes the other operand's type.
///
/// C++ leaves the order of operands open, so the order of the ops built depends
/// on the compiler; their meaning does not.
class Int {
public:
  /// A value or a number.
  class Operand;

  Int() = default;
  Int(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  static Int constant(ImplicitLocOpBuilder &builder, Type type, int64_t value);
  static Int i1(ImplicitLocOpBuilder &builder, bool value);
  static Int i32(ImplicitLocOpBuilder &builder, int64_t value);

  operator Value() const { return value; }
  Value get() const { return value; }
  bool isNull() const { return !value; }
  Type getType() const { return value.getType(); }
  ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  std::optional<int64_t> getConstant() const;
  bool isFalse() const { return getConstant() == 0; }
  bool isTrue() const { return getConstant().value_or(0) != 0; }

  /// A constant of this value's type.
  Int like(int64_t number) const {
    return constant(*builder, getType(), number);
  }

  Int operator+(Operand rhs) const;
  Int operator-(Operand rhs) const;
  Int operator*(Operand rhs) const;
  Int operator/(Operand rhs) const;
  Int operator%(Operand rhs) const;
  Int operator&(Operand rhs) const;
  Int operator|(Operand rhs) const;
  Int operator^(Operand rhs) const;
  Int operator<<(Operand rhs) const;
  Int operator>>(Operand rhs) const;
  Int operator==(Operand rhs) const;
  Int operator!=(Operand rhs) const;
  Int operator<(Operand rhs) const;
  Int operator<=(Operand rhs) const;
  Int operator>(Operand rhs) const;
  Int operator>=(Operand rhs) const;
  Int operator-() const;
  Int operator~() const;

  Int min(Operand rhs) const;
  Int max(Operand rhs) const;
  Int clamp(int64_t low, int64_t high) const;

  /// With this as the condition, picks one of two values of any type.
  Int select(Value ifTrue, Value ifFalse) const;

  /// Converts to another integer or index type.
  Int zext(Type type) const;
  Int sext(Type type) const;
  Int toI32() const { return sext(builder->getI32Type()); }
  Int toI64() const { return sext(builder->getI64Type()); }
  Int toIndex() const { return sext(builder->getIndexType()); }

private:
  template <typename Op, typename... Args>
  Int binary(Operand rhs, Args... args) const;

  ImplicitLocOpBuilder *builder = nullptr;
  Value value;
};

class Int::Operand {
public:
  Operand(Int other) : value(other.get()) {}
  Operand(int64_t number) : number(number) {}

private:
  friend Int;
  Value value;
  int64_t number = 0;
};

SmallVector<Int> toInts(ImplicitLocOpBuilder &builder, ValueRange values);

/// Builds an `scf.if` and returns its results, or just the branch that a
/// constant condition picks. Both branches return values of the same types.
SmallVector<Int> buildIf(Int condition, function_ref<SmallVector<Int>()> ifTrue,
                         function_ref<SmallVector<Int>()> ifFalse);

/// The same, without results or an else branch.
void buildIf(Int condition, function_ref<void()> ifTrue);

/// The same with an else branch.
void buildIfElse(Int condition, function_ref<void()> ifTrue,
                 function_ref<void()> ifFalse);

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_INT_H
