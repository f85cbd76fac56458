//===- Combiner.cpp - How two lanes' values combine -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/Combiner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;

Value Combiner::apply(ImplicitLocOpBuilder &builder, Value earlier,
                      Value later) const {
  if (kind)
    return vector::makeArithReduction(
        builder, builder.getLoc(),
        *vector::symbolizeCombiningKind(stringifyKind(*kind)), earlier, later);
  IRMapping mapping;
  mapping.map(region->getArguments(), ValueRange{earlier, later});
  for (Operation &op : region->front().without_terminator())
    builder.clone(op, mapping);
  return mapping.lookupOrDefault(region->front().back().getOperand(0));
}

Int Combiner::applyIf(Int wanted, Value earlier, Value later,
                      Int otherwise) const {
  ImplicitLocOpBuilder &builder = wanted.getBuilder();
  auto combine = [&] { return Int(builder, apply(builder, earlier, later)); };
  if (kind)
    return wanted.select(combine(), otherwise);
  // A region must not see what came from a lane that takes no part.
  return gmem::buildIf(
      wanted, [&] { return SmallVector<Int>{combine()}; },
      [&] { return SmallVector<Int>{otherwise}; })[0];
}

static APInt getIntegerIdentity(Kind kind, unsigned bits) {
  switch (kind) {
  case Kind::Mul:
    return {bits, 1};
  case Kind::MinUI:
  case Kind::And:
    return APInt::getAllOnes(bits);
  case Kind::MinSI:
    return APInt::getSignedMaxValue(bits);
  case Kind::MaxSI:
    return APInt::getSignedMinValue(bits);
  default:
    return APInt::getZero(bits);
  }
}

static APFloat getFloatIdentity(Kind kind, const llvm::fltSemantics &format) {
  if (kind == Kind::Add || kind == Kind::Mul)
    return {format, kind == Kind::Mul ? 1U : 0U};
  return APFloat::getInf(format,
                         kind == Kind::MaxNumF || kind == Kind::MaximumF);
}

Value Combiner::getIdentity(ImplicitLocOpBuilder &builder, Type type) const {
  Type element = getElementTypeOrSelf(type);
  TypedAttr identity;
  if (auto real = dyn_cast<FloatType>(element))
    identity =
        FloatAttr::get(real, getFloatIdentity(*kind, real.getFloatSemantics()));
  else
    identity = IntegerAttr::get(
        element,
        getIntegerIdentity(
            *kind, element.isIndex() ? 64 : element.getIntOrFloatBitWidth()));
  if (auto vector = dyn_cast<VectorType>(type))
    identity = DenseElementsAttr::get(vector, identity);
  return arith::ConstantOp::create(builder, identity);
}
