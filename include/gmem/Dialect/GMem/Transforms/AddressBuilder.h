//===- AddressBuilder.h - The addresses of accesses -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_ADDRESSBUILDER_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_ADDRESSBUILDER_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/GMem/Transforms/Int.h"

namespace mlir::gmem {

/// A global address, with the constant part that goes into `[base+offset]`.
struct Address {
  Int base;
  int64_t offset = 0;

  Address operator+(int64_t bytes) const { return {base, offset + bytes}; }
  Address operator+(Int bytes) const { return {base + bytes.toI64(), offset}; }

  /// The address modulo `modulus`, a power of two, as an i32.
  Int getLowBits(unsigned modulus) const {
    return (base.toI32() + (offset & (modulus - 1))) & (modulus - 1);
  }
};

/// Computes the addresses of the accesses of one block, visited in order.
/// Constants are kept out of the arithmetic and equal arithmetic is built once,
/// so accesses a constant apart get the same base.
class AddressBuilder {
public:
  explicit AddressBuilder(ImplicitLocOpBuilder &builder) : builder(builder) {}

  /// The address of the first element of each run of `op`.
  SmallVector<Address> getRuns(AccessOpInterface op);

  /// The address of one element.
  Address getElement(TypedValue<MemRefType> base, ValueRange indices) {
    return toAddress(locate(base, indices));
  }

private:
  /// `variable + constant`, where a null variable is zero.
  struct Sum {
    Value variable;
    uint64_t constant = 0;
  };

  Sum decompose(Value value, unsigned depth = 0);
  Sum add(Sum lhs, Sum rhs);
  Sum scale(Sum sum, int64_t factor);
  Value toValue(Sum sum, Type type);
  Sum toBytes(Sum position, int64_t elementBytes);
  Sum locate(TypedValue<MemRefType> base, ValueRange indices);
  Address toAddress(Sum sum);

  ImplicitLocOpBuilder &builder;
  DenseMap<std::pair<Value, Value>, Value> sums, products;
  using Multiple = std::pair<Value, uint64_t>;
  DenseMap<Multiple, Value> multiples;
  DenseMap<Value, Multiple> origins;
  DenseMap<Value, Value> widened;

  struct Layout {
    Sum start;
    SmallVector<OpFoldResult> strides;
  };
  DenseMap<Value, Layout> layouts;
};

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_ADDRESSBUILDER_H
