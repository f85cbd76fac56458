//===- SimplifyRows.cpp - One form for the region of warp.rows ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RowFunction.h"

#include "gmem/Analysis/Continuity.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;

static Value buildZero(ImplicitLocOpBuilder &builder, Type type) {
  if (TypedAttr zero = builder.getZeroAttr(type))
    return arith::ConstantOp::create(builder, zero);
  return ub::PoisonOp::create(builder, type);
}

void warp::cloneIf(Int condition, Operation *op, IRMapping &mapping) {
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  if (isRowOp(op) || (!op->getNumRegions() && isMemoryEffectFree(op)))
    return (void)builder.clone(*op, mapping);
  SmallVector<Int> results = gmem::buildIf(
      condition,
      [&] {
        return llvm::map_to_vector(
            builder.clone(*op, mapping)->getResults(),
            [&](Value result) { return Int(builder, result); });
      },
      [&] {
        return llvm::map_to_vector(op->getResultTypes(), [&](Type type) {
          return Int(builder, buildZero(builder, type));
        });
      });
  for (auto [old, result] : llvm::zip(op->getResults(), results))
    mapping.map(old, result.get());
}

/// Runs both sides of a branch that has row ops, as all threads must meet
/// there.
static void flatten(scf::IfOp branch) {
  if (llvm::none_of(branch->getRegions(), [](Region &region) {
        return llvm::any_of(region.getOps(),
                            [](Operation &op) { return isRowOp(&op); });
      }))
    return;
  ImplicitLocOpBuilder builder(branch.getLoc(), branch);
  Int test(builder, branch.getCondition());
  IRMapping mapping;
  for (Operation &op : branch.thenBlock()->without_terminator())
    cloneIf(test, &op, mapping);
  if (branch.elseBlock())
    for (Operation &op : branch.elseBlock()->without_terminator())
      cloneIf(~test, &op, mapping);
  for (auto [i, result] : llvm::enumerate(branch.getResults()))
    result.replaceAllUsesWith(
        test.select(mapping.lookupOrDefault(branch.thenYield().getOperand(i)),
                    mapping.lookupOrDefault(branch.elseYield().getOperand(i))));
  branch.erase();
}

/// Gives the scalar results of a branch or a loop a copy of their own, which
/// has nothing that varies, and no effects.
static void splitOffScalars(Operation *op, const DenseSet<Value> &varying) {
  auto isVarying = [&](Value value) { return varying.contains(value); };
  auto usesVarying = [&](Operation *inner) {
    return WalkResult(failure(llvm::any_of(inner->getOperands(), isVarying)));
  };
  auto scalars = llvm::filter_to_vector(op->getResults(), [&](Value result) {
    return !isVarying(result) && !result.use_empty();
  });
  if (scalars.empty() || !op->getNumRegions() ||
      !op->walk(usesVarying).wasInterrupted())
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  IRMapping mapping;
  builder.clone(*op, mapping);
  SmallVector<Operation *> unwanted;
  op->walk<WalkOrder::PreOrder>([&](Operation *old) {
    Operation *copy = mapping.lookup(old);
    if (!old->hasTrait<OpTrait::IsTerminator>() &&
        llvm::all_of(old->getResults(), isVarying)) {
      unwanted.push_back(copy);
      return WalkResult::skip();
    }
    builder.setInsertionPoint(copy);
    for (auto [i, operand] : llvm::enumerate(old->getOperands()))
      if (isVarying(operand))
        copy->setOperand(i, buildZero(builder, operand.getType()));
    return WalkResult::advance();
  });
  for (Operation *copy : llvm::reverse(unwanted))
    copy->erase();
  for (Value scalar : scalars)
    scalar.replaceAllUsesWith(mapping.lookup(scalar));
}

/// One thread has the element and the others zero, so `or` gives it to all. A
/// scan has no value at one position by itself, so all positions are tried.
static void pickBits(RowElementOp op, bool followsScan) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Type type = op.getType();
  Type word = type.isIntOrIndex()
                  ? type
                  : builder.getIntegerType(type.getIntOrFloatBitWidth());
  auto convert = [&](Value value, Type to) -> Value {
    return word == type ? value : arith::BitcastOp::create(builder, to, value);
  };
  Int bits(builder, convert(op.getValue(), word));
  Value picked;
  if (followsScan) {
    Int isWanted = Int(builder, RowPositionOp::create(builder)) ==
                   Int(builder, op.getPosition());
    picked = RowReduceOp::create(builder, Kind::Or,
                                 isWanted.select(bits, bits.like(0)).get());
  } else {
    picked = RowElementOp::create(builder, bits.get(), op.getPosition());
  }
  op.replaceAllUsesWith(convert(picked, type));
  op.erase();
}

/// One instruction compares two 16-bit floats, and widening keeps their order.
static void reduceBeforeWidening(RowReduceOp op) {
  auto widen = op.getValue().getDefiningOp<arith::ExtFOp>();
  if (!widen || op.getKind() == Kind::Add || op.getKind() == Kind::Mul ||
      widen.getIn().getType().getIntOrFloatBitWidth() != 16)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.replaceAllUsesWith(
      arith::ExtFOp::create(
          builder, op.getType(),
          RowReduceOp::create(builder, op.getKind(), widen.getIn()).getResult(),
          arith::FastMathFlagsAttr())
          .getResult());
  op.erase();
}

/// The ops that depend on one that `isSource`, and those themselves.
static DenseSet<Operation *>
findDependents(Block &body, function_ref<bool(Operation *)> isSource) {
  DenseSet<Operation *> found;
  for (Operation &op : body)
    if (isSource(&op) || found.contains(&op)) {
      found.insert(&op);
      for (Operation *user : op.getUsers())
        found.insert(body.findAncestorOpInBlock(*user));
    }
  return found;
}

/// The hardware's `exp2` flushes subnormal results, which a later logarithm or
/// division would show. The square of its result for half the power has them.
static void approximateExp(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  float factor = isa<math::ExpOp>(op) ? llvm::numbers::log2ef / 2 : 0.5F;
  Value half = arith::MulFOp::create(
      builder, op->getOperand(0),
      arith::ConstantOp::create(builder, builder.getF32FloatAttr(factor)));
  Value root = math::Exp2Op::create(builder, half, arith::FastMathFlags::afn);
  op->replaceAllUsesWith(arith::MulFOp::create(builder, root, root));
  op->erase();
}

/// An approximation errs by far less than the last place of a 16-bit float. It
/// is used where the last bits are open anyway: in `exp`, and after a sum.
static void approximate(Block &body) {
  DenseSet<Operation *> afterSum = findDependents(body, [](Operation *op) {
    auto sum = dyn_cast<RowReduceOp>(op);
    return sum && sum.getKind() == Kind::Add && isa<FloatType>(sum.getType());
  });
  DenseSet<Operation *> endsNarrow;
  SmallVector<Operation *> powers;
  for (Operation &op : llvm::reverse(body)) {
    bool rounds = isa<arith::TruncFOp, gmem::SaturateOp>(op) &&
                  gmem::getElementBits(op.getResult(0).getType()) <= 16;
    if (!rounds && !((gmem::isContinuousArithmetic(&op) || isRowOp(&op)) &&
                     llvm::all_of(op.getUsers(), [&](Operation *user) {
                       return endsNarrow.contains(user);
                     })))
      continue;
    endsNarrow.insert(&op);
    auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
    if (!op.getResult(0).getType().isF32() || !flags ||
        !isa<math::ExpOp, math::Exp2Op, arith::DivFOp, math::SqrtOp,
             math::RsqrtOp>(op))
      continue;
    arith::FastMathFlags given = flags.getFastMathFlagsAttr().getValue();
    if (bitEnumContainsAll(given, arith::FastMathFlags::afn))
      continue;
    if (isa<math::ExpOp, math::Exp2Op>(op))
      powers.push_back(&op);
    else if (afterSum.contains(&op))
      op.setAttr(flags.getFastMathAttrName(),
                 arith::FastMathFlagsAttr::get(
                     op.getContext(), given | arith::FastMathFlags::afn));
  }
  llvm::for_each(powers, approximateExp);
}

/// The order of a sum is open, so its terms need not be rounded either.
static void allowFusedProducts(Block &body) {
  for (RowReduceOp sum : body.getOps<RowReduceOp>())
    if (auto product = sum->getOperand(0).getDefiningOp<arith::MulFOp>();
        product && product->getBlock() == &body && sum.getKind() == Kind::Add)
      product.setFastmath(product.getFastmath() |
                          arith::FastMathFlags::contract);
}

void warp::simplifyRows(RowsOp op) {
  Block &body = op.getRegion().front();
  body.walk([&](RowPositionOp position) {
    if (position->getBlock() != &body)
      position->moveBefore(body.findAncestorOpInBlock(*position));
  });
  body.walk(flatten);
  DenseSet<Value> varying = op.findVarying();
  for (Operation &inner : body)
    splitOffScalars(&inner, varying);
  DenseSet<Operation *> afterScan =
      findDependents(body, llvm::IsaPred<RowScanOp>);
  for (RowElementOp element : llvm::to_vector(body.getOps<RowElementOp>()))
    pickBits(element, afterScan.contains(element));
  body.walk(reduceBeforeWidening);
  for (Operation &inner : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&inner))
      inner.erase();
  if (op.getApproximate()) {
    approximate(body);
    allowFusedProducts(body);
  }
  op.setApproximate(false);
}
