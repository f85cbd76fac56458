//===- Addresses.cpp - Addresses of accesses ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A PTX address is a register plus a constant, `[base+offset]`. This file takes
// the arithmetic of the indices apart into a variable and a constant part, and
// builds each distinct variable part only once:
//
//   element of a memref<?xf32> at p      base         offset
//   [i]                                  p + 4 * i    0
//   [i + 4]                              p + 4 * i    16
//   [(i + 1) * 2]                        p + 8 * i    8
//
// Accesses a constant apart thus get the same SSA value as their base. That is
// how the legalizer sees that they do not overlap, and that one test of
// alignment serves them all.
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/Addresses.h"

#include "gmem/Support/Assert.h"
#include "gmem/Support/Types.h"
#include "gmem/Support/Words.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::gmem;

template <typename Map, typename Key, typename Fn>
static auto memoize(Map &map, const Key &key, Fn compute) {
  auto found = map.find(key);
  if (found != map.end())
    return found->second;
  auto result = compute();
  map.try_emplace(key, result);
  return result;
}

ElementAddressBuilder::Sum ElementAddressBuilder::add(Sum lhs, Sum rhs) {
  uint64_t constant = lhs.constant + rhs.constant;
  if (!lhs.variable || !rhs.variable)
    return {lhs.variable ? lhs.variable : rhs.variable, constant};
  return {memoize(sums, std::pair(lhs.variable, rhs.variable),
                  [&] {
                    return (Int(builder, lhs.variable) +
                            Int(builder, rhs.variable))
                        .get();
                  }),
          constant};
}

ElementAddressBuilder::Sum ElementAddressBuilder::scale(Sum sum,
                                                        int64_t factor) {
  if (!sum.variable || factor == 1)
    return {sum.variable, sum.constant * factor};
  // `(x * 2) * 4` and `x * 8` must give the same value, so products are looked
  // up by their first variable and their whole factor.
  Multiple key = origins.lookup_or(sum.variable, Multiple(sum.variable, 1));
  key.second *= factor;
  Value product = memoize(multiples, key, [&] {
    Int made = Int(builder, key.first) * static_cast<int64_t>(key.second);
    origins.try_emplace(made, key);
    return made.get();
  });
  return {product, sum.constant * factor};
}

ElementAddressBuilder::Sum
ElementAddressBuilder::toBytes(Sum position, int64_t elementBytes) {
  if (position.variable)
    position.variable = memoize(widened, position.variable, [&] {
      return Int(builder, position.variable).toI64().get();
    });
  return scale(position, elementBytes);
}

Value ElementAddressBuilder::toValue(Sum sum, Type type) {
  Int constant =
      Int::constant(builder, type, static_cast<int64_t>(sum.constant));
  return sum.variable ? Int(builder, sum.variable) + constant : constant;
}

// Index arithmetic wraps as addresses do, so these identities always hold.
ElementAddressBuilder::Sum ElementAddressBuilder::decompose(Value value,
                                                            unsigned depth) {
  // The search is bounded. An op with a constant operand uses up little of the
  // bound, and an op of two variables much more. Otherwise the search would
  // stop at different ops for two positions a constant apart, and give them
  // different bases.
  constexpr unsigned kMaxDepth = 96;
  constexpr unsigned kForkDepth = 16;
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return {nullptr, static_cast<uint64_t>(*constant)};
  Operation *op = value.getDefiningOp();
  if (depth >= kMaxDepth || !isa_and_present<arith::AddIOp, arith::SubIOp,
                                             arith::MulIOp, arith::ShLIOp>(op))
    return {value};

  if (llvm::none_of(op->getOperands(),
                    [](Value v) { return getConstantIntValue(v); }))
    depth += kForkDepth;
  Sum lhs = decompose(op->getOperand(0), depth + 1);
  Sum rhs = decompose(op->getOperand(1), depth + 1);
  if (isa<arith::AddIOp>(op))
    return add(lhs, rhs);
  if (isa<arith::SubIOp>(op))
    return add(lhs, scale(rhs, -1));
  if (isa<arith::MulIOp>(op) && !lhs.variable)
    std::swap(lhs, rhs);
  if (rhs.variable || (isa<arith::ShLIOp>(op) && rhs.constant >= 63))
    return {value};
  return scale(lhs, isa<arith::MulIOp>(op) ? static_cast<int64_t>(rhs.constant)
                                           : int64_t{1} << rhs.constant);
}

ElementAddressBuilder::Sum
ElementAddressBuilder::locate(TypedValue<MemRefType> base, ValueRange indices) {
  GMEM_ASSERT(base.getType().isStrided(), "the memref has no strides");
  unsigned bytes = getElementBytes(base.getType().getElementType());
  Layout layout = memoize(layouts, Value(base), [&] {
    auto metadata = memref::ExtractStridedMetadataOp::create(builder, base);
    Value pointer = memref::ExtractAlignedPointerAsIndexOp::create(
        builder, metadata.getBaseBuffer());
    std::optional<int64_t> known =
        getConstantIntValue(metadata.getConstifiedMixedOffset());
    Sum offset = known ? Sum{nullptr, static_cast<uint64_t>(*known)}
                       : Sum{metadata.getOffset()};
    return Layout{add(toBytes({pointer}, 1), toBytes(offset, bytes)),
                  metadata.getConstifiedMixedStrides()};
  });

  Sum position;
  for (auto [index, stride] : llvm::zip(indices, layout.strides)) {
    if (std::optional<int64_t> known = getConstantIntValue(stride)) {
      position = add(position, scale(decompose(index), *known));
      continue;
    }
    std::pair<Value, Value> factors(index, cast<Value>(stride));
    position = add(position, {memoize(products, factors, [&] {
                     return (Int(builder, factors.first) *
                             Int(builder, factors.second))
                         .get();
                   })});
  }
  return add(layout.start, toBytes(position, bytes));
}

Address ElementAddressBuilder::toAddress(Sum sum) {
  // PTX takes a 32-bit offset. One bit is kept spare, since the instructions of
  // an access add their own positions to it.
  auto offset = static_cast<int64_t>(sum.constant);
  if (llvm::isInt<31>(offset))
    return {Int(builder, sum.variable), offset};
  return {Int(builder, toValue(sum, builder.getI64Type())), 0};
}

SmallVector<Address>
ElementAddressBuilder::getElements(TypedValue<MemRefType> base,
                                   ValueRange indices, RunOffsets offsets) {
  SmallVector<Sum> runs{locate(base, indices)};
  if (offsets) {
    unsigned bytes = getElementBytes(base.getType().getElementType());
    Sum first = runs.pop_back_val();
    for (Int offset : gmem::getElements(builder, offsets.values)) {
      offset = offsets.isUnsigned ? offset.zext(builder.getI64Type())
                                  : offset.toI64();
      runs.push_back(
          add(first, scale(decompose(offset), offsets.inBytes ? 1 : bytes)));
    }
  }
  return llvm::map_to_vector(runs, [&](Sum run) { return toAddress(run); });
}

Int gmem::buildAddress(ImplicitLocOpBuilder &builder, Value memref,
                       ValueRange at) {
  Address address = ElementAddressBuilder(builder).getElement(
      cast<TypedValue<MemRefType>>(memref), at);
  return address.base + address.offset;
}
