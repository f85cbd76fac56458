//===- Addresses.h - The addresses of accesses ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_ADDRESSES_H
#define GMEM_SUPPORT_ADDRESSES_H

#include "gmem/Support/Assert.h"
#include "gmem/Support/Int.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::gmem {

/// The offsets of a gather, scatter or prefetch.
struct RunOffsets {
  Value values;
  bool isUnsigned = false;
  bool inBytes = false;

  explicit operator bool() const { return static_cast<bool>(values); }
};

/// A global address, with the constant part that goes into `[base+offset]`.
struct Address {
  Int base;
  int64_t offset = 0;

  Address operator+(int64_t bytes) const { return {base, offset + bytes}; }
  Address operator+(Int bytes) const { return {base + bytes.toI64(), offset}; }

  /// The address modulo `modulus`, a power of two, as an i32.
  Int getLowBits(unsigned modulus) const {
    GMEM_ASSERT(llvm::isPowerOf2_32(modulus),
                "the modulus is not a power of two");
    return (base.toI32() + (offset & (modulus - 1))) & (modulus - 1);
  }
};

/// Computes the addresses of elements in one block, visited in order.
/// Constants are kept out of the arithmetic and equal arithmetic is built once,
/// so accesses a constant apart get the same base.
class ElementAddressBuilder {
public:
  explicit ElementAddressBuilder(ImplicitLocOpBuilder &builder)
      : builder(builder) {}

  /// The address at each of `offsets` from an element. Without offsets, that of
  /// the element alone.
  SmallVector<Address> getElements(TypedValue<MemRefType> base,
                                   ValueRange indices, RunOffsets offsets);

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

/// The whole address of one element of a memref, as an i64.
Int buildAddress(ImplicitLocOpBuilder &builder, Value memref, ValueRange at);

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_ADDRESSES_H
