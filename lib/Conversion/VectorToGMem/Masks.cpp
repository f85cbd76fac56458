//===- Masks.cpp - Masks as guards ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `vector` op has one kind of guard, a mask. A `gmem` op has three, of which
// the mask is the dearest. This file looks at how a mask was made, and finds
// the cheapest guards that mean the same:
//
//   made by                        elements      guard
//   broadcast %c                   c c c c       if %c
//   create_mask %n                 1 1 1 0       valid %n
//   %i + step < broadcast %n       1 1 0 0       valid %n - %i
//   anything else                  1 0 1 0       mask
//
// The `and` of two masks has the guards of both.
//
//===----------------------------------------------------------------------===//

#include "Masks.h"

#include "gmem/Support/Int.h"
#include "gmem/Support/Types.h"
#include "gmem/Target/Hardware.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/IR/ConstantRange.h"

using namespace mlir;
using namespace mlir::gmem;
using llvm::ConstantRange;

/// Bounds the work on a long chain of arithmetic, or on a wide tree of it.
static constexpr unsigned kMaxDepth = 8;

/// The range of an integer on an NVIDIA GPU, whose grids are smaller than those
/// that upstream's analysis allows for.
static ConstantRange getRange(Value value, unsigned depth = 0) {
  unsigned bits = getElementBits(value.getType());
  auto below = [&](uint64_t end) {
    return ConstantRange(APInt(bits, 0), APInt(bits, end));
  };
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant;
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && !loop.getUnsignedCmp() && depth < kMaxDepth &&
      getRange(loop.getLowerBound(), depth + 1).isAllNonNegative())
    return below(uint64_t{1} << (std::min(bits, 64U) - 1));
  Operation *op = value.getDefiningOp();
  if (!op || depth == kMaxDepth)
    return ConstantRange::getFull(bits);
  auto in = [&](unsigned i) { return getRange(op->getOperand(i), depth + 1); };
  if (isa<gpu::ThreadIdOp, gpu::BlockDimOp, gpu::LaneIdOp>(op))
    return below(Hardware::kMaxThreads + 1);
  if (isa<gpu::BlockIdOp, gpu::GridDimOp, gpu::GlobalIdOp>(op))
    return below((Hardware::kMaxGrid[0] + 1) *
                 (isa<gpu::GlobalIdOp>(op) ? Hardware::kMaxThreads : 1));
  if (isa<arith::AddIOp>(op))
    return in(0).add(in(1));
  if (isa<arith::MulIOp>(op))
    return in(0).multiply(in(1));
  if (isa<arith::ShLIOp>(op))
    return in(0).shl(in(1));
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op))
    return in(0).sextOrTrunc(bits);
  return ConstantRange::getFull(bits);
}

/// If element `i` of `vector` is `first + i * step`, builds `first`.
static Value matchSequence(ImplicitLocOpBuilder &builder, Value vector,
                           int step, unsigned depth = 0) {
  Type element = getElementTypeOrSelf(vector);
  if (DenseIntElementsAttr constant;
      matchPattern(vector, m_Constant(&constant))) {
    APInt first = *constant.begin();
    for (auto [i, number] : llvm::enumerate(constant))
      if (number != first + i * step)
        return {};
    return arith::ConstantOp::create(builder, IntegerAttr::get(element, first));
  }
  Operation *op = vector.getDefiningOp();
  if (!op || depth == kMaxDepth)
    return {};
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(op))
    return step == 0 && broadcast.getSourceType() == element
               ? broadcast.getSource()
               : Value();
  if (isa<vector::StepOp>(op))
    return step == 1 ? Int::constant(builder, element, 0).get() : Value();

  auto in = [&](unsigned i, int step) {
    return Int(builder,
               matchSequence(builder, op->getOperand(i), step, depth + 1));
  };
  if (isa<arith::IndexCastOp, arith::TruncIOp>(op) &&
      getElementBits(getElementTypeOrSelf(op->getOperand(0))) >=
          getElementBits(element)) {
    Int first = in(0, step);
    return first.isNull() ? Value() : first.sext(element).get();
  }
  if (!isa<arith::AddIOp, arith::SubIOp>(op))
    return {};
  if (Int lhs = in(0, step), rhs = in(1, 0); !lhs.isNull() && !rhs.isNull())
    return isa<arith::AddIOp>(op) ? lhs + rhs : lhs - rhs;
  if (isa<arith::SubIOp>(op) || step == 0)
    return {};
  Int lhs = in(0, 0);
  Int rhs = in(1, step);
  return lhs.isNull() || rhs.isNull() ? Value() : (lhs + rhs).get();
}

Value gmem::matchConsecutive(ImplicitLocOpBuilder &builder, Value offsets,
                             ValueRange indices) {
  Value first = matchSequence(builder, offsets, 1);
  unsigned bits = getElementBits(offsets.getType());
  int64_t length = countElements(offsets.getType());
  if (!first || bits == 64)
    return first;
  if (!llvm::isIntN(bits, length))
    return {};
  // Narrow offsets are consecutive only if they do not wrap round. From near
  // the start of a 1-D memref, one that had wrapped would be out of bounds.
  std::optional<int64_t> start = getConstantIntValue(indices.back());
  auto sum = offsets.getDefiningOp<arith::AddIOp>();
  bool cannotWrap =
      (indices.size() == 1 && start &&
       *start <= llvm::maxIntN(bits) - length) ||
      (sum && sum.hasNoSignedWrap() &&
       llvm::any_of(sum->getOperands(),
                    [&](Value term) {
                      DenseIntElementsAttr steps;
                      return matchPattern(term, m_Constant(&steps)) &&
                             (*steps.begin()).isZero() && !steps.isSplat();
                    })) ||
      getRange(first).signedAddMayOverflow(APInt(bits, length - 1)) ==
          ConstantRange::OverflowResult::NeverOverflows;
  return cannotWrap ? first : Value();
}

/// The number of leading elements for which `sequence < bound` holds, if no
/// later one can wrap round and pass again.
static Value countBelow(ImplicitLocOpBuilder &builder, arith::CmpIOp compare,
                        Value position) {
  using Predicate = arith::CmpIPredicate;
  Predicate predicate = compare.getPredicate();
  auto isOneOf = [&](auto... cases) { return ((predicate == cases) || ...); };
  bool isSwapped =
      isOneOf(Predicate::sgt, Predicate::sge, Predicate::ugt, Predicate::uge);
  bool isSigned =
      isOneOf(Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge);
  bool orEqual =
      isOneOf(Predicate::sle, Predicate::sge, Predicate::ule, Predicate::uge);
  Value first = matchSequence(builder, compare.getOperand(isSwapped), 1);
  Value bound = matchSequence(builder, compare.getOperand(!isSwapped), 0);
  if (!first || !bound || isOneOf(Predicate::eq, Predicate::ne))
    return {};

  int64_t length = cast<VectorType>(compare.getType()).getNumElements();
  unsigned bits = getElementBits(first.getType());
  if (bits > 64 || !llvm::isIntN(bits, length))
    return {};
  ConstantRange last(APInt(bits, length - 1));
  ConstantRange range = getRange(first);
  // An element whose own index had wrapped would be out of bounds.
  if (!(isSigned && first == position) &&
      (isSigned ? range.signedAddMayOverflow(last)
                : range.unsignedAddMayOverflow(last)) !=
          ConstantRange::OverflowResult::NeverOverflows)
    return {};

  Value isAny = arith::CmpIOp::create(
      builder, predicate, isSwapped ? bound : first, isSwapped ? first : bound);
  Int distance = Int(builder, bound) - Int(builder, first);
  Int count(builder,
            builder.createOrFold<arith::MinUIOp>(
                distance.get(), distance.like(length - orEqual).get()));
  return Int(builder, isAny).select(count + orEqual, count.like(0)).toIndex();
}

Guards gmem::intersect(ImplicitLocOpBuilder &builder, Guards lhs,
                       const Guards &rhs) {
  auto merge = [&](Value &into, Value other, bool isCount) {
    if (!into || !other)
      into = into ? into : other;
    else if (isCount)
      into = arith::MinSIOp::create(builder, into, other);
    else
      into = arith::AndIOp::create(builder, into, other);
  };
  merge(lhs.condition, rhs.condition, false);
  merge(lhs.valid, rhs.valid, true);
  merge(lhs.mask, rhs.mask, false);
  return lhs;
}

static Guards analyze(ImplicitLocOpBuilder &builder, Value mask, Value position,
                      unsigned depth) {
  Operation *op = mask.getDefiningOp();
  if (!op || depth == kMaxDepth)
    return {{}, {}, mask};
  if (Value uniform = matchSequence(builder, mask, 0))
    return {uniform};
  if (isa<vector::CreateMaskOp>(op))
    return {{}, op->getOperand(0)};
  if (auto constant = dyn_cast<vector::ConstantMaskOp>(op))
    return {
        {},
        arith::ConstantIndexOp::create(builder, constant.getMaskDimSizes()[0])};
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    if (Value count = countBelow(builder, compare, position))
      return {{}, count};

  auto in = [&](unsigned i) {
    Value operand = op->getOperand(i);
    return isa<VectorType>(operand.getType())
               ? analyze(builder, operand, position, depth + 1)
               : Guards{operand};
  };
  if (isa<arith::AndIOp>(op) ||
      (isa<arith::SelectOp>(op) && matchPattern(op->getOperand(2), m_Zero()))) {
    Guards lhs = in(0);
    return intersect(builder, lhs, in(1));
  }
  return {{}, {}, mask};
}

Guards gmem::analyzeMask(ImplicitLocOpBuilder &builder, Value mask,
                         Value position) {
  return mask ? analyze(builder, mask, position, 0) : Guards();
}
