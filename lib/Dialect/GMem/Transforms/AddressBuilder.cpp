//===- AddressBuilder.cpp - Addresses of accesses -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"

#include "gmem/Dialect/GMem/Transforms/Words.h"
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

AddressBuilder::Sum AddressBuilder::add(Sum lhs, Sum rhs) {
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

AddressBuilder::Sum AddressBuilder::scale(Sum sum, int64_t factor) {
  if (!sum.variable || factor == 1)
    return {sum.variable, sum.constant * factor};
  // A multiple is the same value however many steps it is reached in.
  Multiple key = origins.lookup_or(sum.variable, Multiple(sum.variable, 1));
  key.second *= factor;
  Value product = memoize(multiples, key, [&] {
    Int made = Int(builder, key.first) * static_cast<int64_t>(key.second);
    origins.try_emplace(made, key);
    return made.get();
  });
  return {product, sum.constant * factor};
}

AddressBuilder::Sum AddressBuilder::toBytes(Sum position,
                                            int64_t elementBytes) {
  if (position.variable)
    position.variable = memoize(widened, position.variable, [&] {
      return Int(builder, position.variable).toI64().get();
    });
  return scale(position, elementBytes);
}

Value AddressBuilder::toValue(Sum sum, Type type) {
  Int constant =
      Int::constant(builder, type, static_cast<int64_t>(sum.constant));
  return sum.variable ? Int(builder, sum.variable) + constant : constant;
}

// Index arithmetic wraps as addresses do, so these identities always hold.
AddressBuilder::Sum AddressBuilder::decompose(Value value, unsigned depth) {
  // Steps by a constant count for little. Otherwise two positions a constant
  // apart would be cut off at different ops, and get different bases.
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

AddressBuilder::Sum AddressBuilder::locate(TypedValue<MemRefType> base,
                                           ValueRange indices) {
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

Address AddressBuilder::toAddress(Sum sum) {
  // PTX takes a 32-bit offset, and the pieces of an access add to this one.
  auto offset = static_cast<int64_t>(sum.constant);
  if (llvm::isInt<31>(offset))
    return {Int(builder, sum.variable), offset};
  return {Int(builder, toValue(sum, builder.getI64Type())), 0};
}

SmallVector<Address> AddressBuilder::getRuns(AccessOpInterface op) {
  SmallVector<Sum> runs{locate(op.getBase(), op.getIndices())};
  if (RunOffsets offsets = op.getRunOffsets()) {
    Sum first = runs.pop_back_val();
    for (Int offset : getElements(builder, offsets.values)) {
      offset = offsets.isUnsigned ? offset.zext(builder.getI64Type())
                                  : offset.toI64();
      runs.push_back(
          add(first, scale(decompose(offset),
                           offsets.inBytes ? 1 : op.getElementBytes())));
    }
  }
  return llvm::map_to_vector(runs, [&](Sum run) { return toAddress(run); });
}
