//===- DefineArithmetic.cpp - A result for all operands -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A lane past the end of an array computes on the fill of its loads, which is
// usually zero, so dividing by zero is a normal case. LLVM assumes that it
// never happens, and so may delete the guard that made the divisor zero. This
// pass gives such ops NumPy's results, where `lowest` is the most negative
// integer:
//
//   x / 0 = 0     x % 0 = 0     lowest / -1 = lowest     lowest % -1 = 0
//
// A shift by the width or more gives 0, or the sign in every bit if it is
// arithmetic. PTX's shifts do the same, so LLVM folds the added select into the
// instruction. LLVM also drops each select whose operand it can prove safe.
//
// A run-time position in a vector is clamped to the last element.
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/Types.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMDEFINEARITHMETICPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using Predicate = arith::CmpIPredicate;

/// Whether `value` is a constant, each of whose elements `isSafe`.
static bool isConstantAnd(Value value,
                          function_ref<bool(const APInt &)> isSafe) {
  if (APInt number; matchPattern(value, m_ConstantInt(&number)))
    return isSafe(number);
  DenseIntElementsAttr numbers;
  return matchPattern(value, m_Constant(&numbers)) &&
         llvm::all_of(numbers, isSafe);
}

namespace {
/// Rewrites one op. Nothing that it builds is folded, as some folds are wrong.
class Definer {
public:
  explicit Definer(Operation *op) : op(op), builder(op->getLoc(), op) {}

  void defineDivision(bool isSigned, bool isRemainder);
  void defineShift(bool keepsSign);
  void defineIndexCast();
  void definePositions(VectorType type, ArrayRef<int64_t> positions,
                       const MutableOperandRange &dynamic);
  void defineSwitch();

private:
  Value getConstant(Value like, int64_t number);
  Value compare(Predicate predicate, Value value, int64_t number) {
    return arith::CmpIOp::create(builder, predicate, value,
                                 getConstant(value, number));
  }
  /// Makes the op's users see `other` where `condition` holds.
  void overrideResult(Value condition, Value other);

  Operation *op;
  ImplicitLocOpBuilder builder;
};
} // namespace

Value Definer::getConstant(Value like, int64_t number) {
  TypedAttr value = IntegerAttr::get(getElementTypeOrSelf(like),
                                     APInt(gmem::getElementBits(like.getType()),
                                           number, /*isSigned=*/true,
                                           /*implicitTrunc=*/true));
  if (auto vector = dyn_cast<VectorType>(like.getType()))
    value = DenseElementsAttr::get(vector, value);
  return arith::ConstantOp::create(builder, value);
}

void Definer::overrideResult(Value condition, Value other) {
  builder.setInsertionPointAfter(op);
  Value result = op->getResult(0);
  auto select = arith::SelectOp::create(builder, condition, other, result);
  result.replaceAllUsesExcept(select, select);
}

void Definer::defineDivision(bool isSigned, bool isRemainder) {
  Value dividend = op->getOperand(0);
  Value divisor = op->getOperand(1);
  if (isConstantAnd(divisor, [&](const APInt &number) {
        return !number.isZero() && !(isSigned && number.isAllOnes());
      }))
    return;
  Value zero = getConstant(divisor, 0);
  // A signed bit is 0 or -1, so there is no safe divisor to put in its place.
  if (gmem::getElementBits(divisor.getType()) == 1) {
    op->getResult(0).replaceAllUsesWith(
        isRemainder ? zero : arith::AndIOp::create(builder, dividend, divisor));
    return op->erase();
  }

  Value one = getConstant(divisor, 1);
  Value isUnsafe =
      isSigned ? compare(Predicate::ule,
                         arith::AddIOp::create(builder, divisor, one), 1)
               : compare(Predicate::eq, divisor, 0);
  op->setOperand(1, arith::SelectOp::create(builder, isUnsafe, one, divisor));
  if (isRemainder)
    return;
  if (!isSigned)
    return overrideResult(isUnsafe, zero);
  // The divisor is 0 or all ones, so it masks the negation as needed.
  Value negated = arith::SubIOp::create(builder, zero, dividend);
  overrideResult(isUnsafe, arith::AndIOp::create(builder, negated, divisor));
}

void Definer::defineShift(bool keepsSign) {
  Value amount = op->getOperand(1);
  int64_t last = gmem::getElementBits(amount.getType()) - 1;
  if (isConstantAnd(amount, [&](const APInt &n) { return n.ule(last); }))
    return;
  if (keepsSign)
    return op->setOperand(
        1, arith::MinUIOp::create(builder, amount, getConstant(amount, last)));
  Value isTooFar = compare(Predicate::ugt, amount, last);
  overrideResult(isTooFar, getConstant(amount, 0));
}

/// Workaround (MLIR 22.1): the folder removes an index cast there and back,
/// even if the first cast narrows. Casts between `index` and i64 lose nothing,
/// so this narrows by `trunci` instead.
void Definer::defineIndexCast() {
  Value source = op->getOperand(0);
  Value result = op->getResult(0);
  Type type = result.getType();
  if (isa<BaseMemRefType, TensorType>(type) ||
      gmem::getElementBits(source.getType()) <= gmem::getElementBits(type))
    return;
  Type middle = builder.getI64Type();
  if (auto vector = dyn_cast<VectorType>(type))
    middle = vector.clone(middle);
  if (getElementTypeOrSelf(type).isIndex())
    return op->setOperand(0, arith::TruncIOp::create(builder, middle, source));
  result.setType(middle);
  builder.setInsertionPointAfter(op);
  auto narrow = arith::TruncIOp::create(builder, type, result);
  result.replaceAllUsesExcept(narrow, narrow);
}

void Definer::definePositions(VectorType type, ArrayRef<int64_t> positions,
                              const MutableOperandRange &dynamic) {
  OpOperand *next = dynamic.begin();
  for (auto [size, position] : llvm::zip(type.getShape(), positions)) {
    if (ShapedType::isStatic(position))
      continue;
    OpOperand &operand = *next++;
    operand.set(arith::MinUIOp::create(builder, operand.get(),
                                       getConstant(operand.get(), size - 1)));
  }
}

/// Workaround (MLIR 22.1): the lowering of `scf.index_switch` compares only the
/// low 32 bits of the argument and the cases. So this numbers the cases from
/// zero, or clamps the argument if the cases are all small.
void Definer::defineSwitch() {
  auto choice = cast<scf::IndexSwitchOp>(op);
  Value argument = choice.getArg();
  SmallVector<int64_t> cases(choice.getCases());
  if (llvm::all_of(cases, llvm::isUInt<30>))
    return choice.getArgMutable().set(arith::MinUIOp::create(
        builder, argument, getConstant(argument, INT32_MAX)));
  Value position = getConstant(argument, INT32_MAX);
  for (auto [i, number] : llvm::enumerate(cases)) {
    Value matches = compare(Predicate::eq, argument, number);
    number = static_cast<int64_t>(i);
    position = arith::SelectOp::create(builder, matches,
                                       getConstant(argument, number), position);
  }
  choice.setCases(cases);
  choice.getArgMutable().set(position);
}

static void define(Operation *op) {
  using namespace arith;
  using namespace index;
  Definer definer(op);
  llvm::TypeSwitch<Operation *>(op)
      .Case<DivSIOp, CeilDivSIOp, FloorDivSIOp, DivSOp, CeilDivSOp,
            FloorDivSOp>([&](auto) { definer.defineDivision(true, false); })
      .Case<DivUIOp, CeilDivUIOp, DivUOp, CeilDivUOp>(
          [&](auto) { definer.defineDivision(false, false); })
      .Case<RemSIOp, RemSOp>([&](auto) { definer.defineDivision(true, true); })
      .Case<RemUIOp, RemUOp>([&](auto) { definer.defineDivision(false, true); })
      .Case<ShLIOp, ShRUIOp, ShlOp, ShrUOp>(
          [&](auto) { definer.defineShift(false); })
      .Case<ShRSIOp, ShrSOp>([&](auto) { definer.defineShift(true); })
      .Case<IndexCastOp, IndexCastUIOp>(
          [&](auto) { definer.defineIndexCast(); })
      .Case([&](scf::IndexSwitchOp) { definer.defineSwitch(); })
      .Case([&](vector::ExtractOp op) {
        definer.definePositions(op.getSourceVectorType(),
                                op.getStaticPosition(),
                                op.getDynamicPositionMutable());
      })
      .Case([&](vector::InsertOp op) {
        definer.definePositions(op.getDestVectorType(), op.getStaticPosition(),
                                op.getDynamicPositionMutable());
      });
}

/// Whether an affine op divides by a value that is known only at run time.
static bool hidesDivision(Operation *op) {
  if (auto split = dyn_cast<affine::AffineDelinearizeIndexOp>(op))
    return !split.getDynamicBasis().empty();
  if (!isa_and_present<affine::AffineDialect>(op->getDialect()))
    return false;
  bool found = false;
  auto visit = [&](AffineExpr expr) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    found |= binary && expr.getKind() != AffineExprKind::Add &&
             expr.getKind() != AffineExprKind::Mul &&
             !isa<AffineConstantExpr>(binary.getRHS());
  };
  for (NamedAttribute attribute : op->getAttrDictionary()) {
    ArrayRef<AffineExpr> roots;
    if (auto map = dyn_cast<AffineMapAttr>(attribute.getValue()))
      roots = map.getValue().getResults();
    if (auto set = dyn_cast<IntegerSetAttr>(attribute.getValue()))
      roots = set.getValue().getConstraints();
    for (AffineExpr root : roots)
      root.walk(visit);
  }
  return found;
}

namespace {
struct DefineArithmeticPass
    : gmem::impl::GMemDefineArithmeticPassBase<DefineArithmeticPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<FunctionOpInterface>()) {
      WalkResult hidden = function.walk(
          [](Operation *op) { return WalkResult(failure(hidesDivision(op))); });
      if (hidden.wasInterrupted())
        gmem::lowerAffine(function);
      SmallVector<Operation *> ops;
      function.walk([&](Operation *op) { ops.push_back(op); });
      llvm::for_each(ops, define);
    }
  }
};
} // namespace
