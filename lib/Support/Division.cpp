//===- Division.cpp - Divides several floats by one -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The GPU's exact division takes ten instructions and a branch for each
// element, and far more for a zero. With the divisor's rounded reciprocal r,
// three give the same bits (Brisebarre, Muller and Raina, "Accelerating
// correctly rounded floating-point division when the divisor is known in
// advance"):
//
//   q = x * r      excess = fma(q, s, -x)      x / s = fma(-excess, r, q)
//
// That holds unless a step overflows or underflows. If one might, all
// take the usual division.
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/Division.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::gmem;
using arith::CmpFPredicate;

bool gmem::isExactF32(arith::DivFOp op) {
  return getElementTypeOrSelf(op.getType()).isF32() &&
         !bitEnumContainsAny(op.getFastmath(), arith::FastMathFlags::afn |
                                                   arith::FastMathFlags::arcp);
}

SmallVector<Int> gmem::divideByScalar(ArrayRef<Int> items, Value divisor) {
  ImplicitLocOpBuilder &builder = items.front().getBuilder();
  auto number = [&](float value) -> Value {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
  };
  auto compare = [&](CmpFPredicate predicate, Value lhs, Value rhs) {
    return Int(builder, arith::CmpFOp::create(builder, predicate, lhs, rhs));
  };
  auto addProduct = [&](Value a, Value b, Value c) -> Value {
    return math::FmaOp::create(builder, a, b, c);
  };
  Value reciprocal = arith::DivFOp::create(builder, number(1), divisor);
  // With a negative divisor, a zero would get the wrong sign.
  Int isSafe = compare(CmpFPredicate::OGE, divisor, number(0x1p-30F)) &
               compare(CmpFPredicate::OLE, divisor, number(0x1p30F));
  SmallVector<Int> quotients;
  for (Int x : items) {
    Value rough = arith::MulFOp::create(builder, x, reciprocal);
    Value excess =
        addProduct(rough, divisor, arith::NegFOp::create(builder, x.get()));
    Value exact =
        addProduct(arith::NegFOp::create(builder, excess), reciprocal, rough);
    quotients.emplace_back(builder, exact);
    // An overflow leaves a NaN, which is neither large nor zero.
    isSafe = isSafe &
             (compare(CmpFPredicate::OGE, math::AbsFOp::create(builder, exact),
                      number(0x1p-70F)) |
              compare(CmpFPredicate::OEQ, x, number(0)));
  }
  return buildIf(
      isSafe, [&] { return quotients; },
      [&] {
        return llvm::map_to_vector(items, [&](Int x) {
          return Int(builder, arith::DivFOp::create(builder, x, divisor));
        });
      });
}
