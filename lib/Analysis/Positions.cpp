//===- Positions.cpp - Where in its memref an access lies -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An index is taken apart into a polynomial. Its variables are *atoms*: the
// values that are no sum or product, and the strides known only at run time.
// Two positions are a constant apart if their polynomials differ only in the
// constant, whatever views and arithmetic led to them:
//
//   element of a memref<?x3xi8>         polynomial       family   offset
//   [4 * t, 2]                          12 t + 2         0        2
//   subview [4 * t, 0], then [1, 0]     12 t + 3         0        3
//   [t * n, 0]                          3 t n            1        0
//
// Addresses wrap round as index arithmetic does, so positions are exact. The
// *guesses* at the end of this file are not. They may only decide what is worth
// doing.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Positions.h"

#include "gmem/Support/Types.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::gmem;
using Polynomial = std::map<std::vector<unsigned>, uint64_t>;

/// A value that is further away, or has more or longer terms, is an atom.
static constexpr unsigned kMaxDepth = 128;
static constexpr size_t kMaxTerms = 24;
static constexpr size_t kMaxDegree = 4;

static Polynomial makeConstant(uint64_t number) {
  return number ? Polynomial{{{}, number}} : Polynomial();
}

/// `lhs + factor * rhs`.
static Polynomial add(Polynomial lhs, const Polynomial &rhs,
                      uint64_t factor = 1) {
  for (const auto &[product, own] : rhs) {
    lhs[product] += factor * own;
    if (lhs[product] == 0)
      lhs.erase(product);
  }
  return lhs;
}

static Polynomial multiply(const Polynomial &lhs, const Polynomial &rhs) {
  Polynomial result;
  for (const auto &left : lhs)
    for (const auto &right : rhs) {
      std::vector<unsigned> product = left.first;
      llvm::append_range(product, right.first);
      llvm::sort(product);
      result = add(std::move(result), {{product, left.second}}, right.second);
    }
  return result;
}

/// Removes the constant from `sum`, and returns it.
static int64_t takeConstant(Polynomial &sum) {
  auto constant = sum.extract(std::vector<unsigned>());
  return constant ? static_cast<int64_t>(constant.mapped()) : 0;
}

static std::optional<int64_t> asConstant(Polynomial sum) {
  int64_t constant = takeConstant(sum);
  return sum.empty() ? std::optional(constant) : std::nullopt;
}

static Value getOperand(AffineExpr expr, AffineMap map, ValueRange operands) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  auto symbol = dyn_cast<AffineSymbolExpr>(expr);
  return symbol ? operands[map.getNumDims() + symbol.getPosition()] : Value();
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

Polynomial PositionAnalysis::makeAtom(Value source) {
  atoms.push_back(source);
  return {{{static_cast<unsigned>(atoms.size() - 1)}, 1}};
}

Polynomial PositionAnalysis::get(OpFoldResult value) {
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return makeConstant(*number);
  return get(cast<Value>(value));
}

Polynomial PositionAnalysis::get(Value value) {
  if (auto known = polynomials.find(value); known != polynomials.end())
    return known->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Polynomial sum = depth < kMaxDepth ? compute(value) : makeAtom(value);
  if (sum.size() > kMaxTerms || llvm::any_of(sum, [](const auto &term) {
        return term.first.size() > kMaxDegree;
      }))
    sum = makeAtom(value);
  return polynomials[value] = sum;
}

std::optional<Polynomial> PositionAnalysis::evaluate(AffineExpr expr,
                                                     AffineMap map,
                                                     ValueRange operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return makeConstant(constant.getValue());
  if (Value operand = getOperand(expr, map, operands))
    return get(operand);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  bool adds = expr.getKind() == AffineExprKind::Add;
  if (!adds && expr.getKind() != AffineExprKind::Mul)
    return std::nullopt;
  std::optional<Polynomial> lhs = evaluate(binary.getLHS(), map, operands);
  std::optional<Polynomial> rhs = evaluate(binary.getRHS(), map, operands);
  if (!lhs || !rhs || lhs->size() * rhs->size() > kMaxTerms * kMaxDegree)
    return std::nullopt;
  return adds ? add(*lhs, *rhs) : multiply(*lhs, *rhs);
}

/// A narrow sum may wrap round where the wide one does not. So a constant
/// leaves the extension only if the source promises no overflow, or if the
/// constant fills low bits that are zero in all other terms.
Polynomial PositionAnalysis::extend(Value narrow) {
  auto sumOp = narrow.getDefiningOp<arith::AddIOp>();
  if (sumOp && sumOp.hasNoSignedWrap() && depth < kMaxDepth)
    if (std::optional<int64_t> more = getConstantIntValue(sumOp.getRhs())) {
      llvm::SaveAndRestore deeper(depth, depth + 1);
      return add(extend(sumOp.getLhs()), makeConstant(*more));
    }
  Polynomial sum = get(narrow);
  unsigned bits = getElementBits(narrow.getType());
  uint64_t constant = takeConstant(sum);
  uint64_t factors = uint64_t{1} << (bits - 1);
  for (const auto &term : sum)
    factors |= term.second;
  uint64_t low = constant & ((factors & -factors) - 1);
  auto [entry, isNew] =
      extensions.try_emplace({bits, add(sum, makeConstant(constant - low))});
  if (isNew)
    entry->second = makeAtom(narrow);
  return add(entry->second, makeConstant(low));
}

Polynomial PositionAnalysis::compute(Value value) {
  Operation *op = value.getDefiningOp();
  unsigned bits = getElementBits(value.getType());
  if (!op || bits > 64)
    return makeAtom(value);
  if (APInt number; matchPattern(value, m_ConstantInt(&number)))
    return makeConstant(number.getSExtValue());
  auto in = [&](unsigned i) { return get(op->getOperand(i)); };
  if (isa<arith::AddIOp, index::AddOp>(op))
    return add(in(0), in(1));
  if (isa<arith::SubIOp, index::SubOp>(op))
    return add(in(0), in(1), -1);
  if (isa<arith::MulIOp, index::MulOp>(op))
    return multiply(in(0), in(1));
  if (isa<arith::ShLIOp, index::ShlOp>(op))
    if (uint64_t shift = asConstant(in(1)).value_or(bits); shift < bits)
      return add({}, in(0), uint64_t{1} << shift);
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    if (std::optional<Polynomial> sum = evaluate(
            apply.getMap().getResult(0), apply.getMap(), op->getOperands()))
      return *sum;
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op)) {
    // Polynomials are exact modulo the width of their value.
    unsigned from = getElementBits(op->getOperand(0).getType());
    if (from && from <= 64)
      return from < bits ? extend(op->getOperand(0)) : in(0);
  }
  return makeAtom(value);
}

bool gmem::isInvariant(Value value, scf::ForOp loop, unsigned depth) {
  constexpr unsigned kLevels = 4;
  Operation *op = value.getDefiningOp();
  return loop.isDefinedOutsideOfLoop(value) ||
         (op && depth < kLevels && !op->getNumRegions() && isPure(op) &&
          llvm::all_of(
              op->getOperands(),
              [&](Value operand) {
                return isInvariant(operand, loop, depth + 1);
              }));
}

bool PositionAnalysis::countsDown(Value count, scf::ForOp loop) {
  if (!count.getType().isIndex() || !loop.getStep().getType().isIndex())
    return false;
  for (const auto &term : add(get(count), get(loop.getInductionVar())))
    for (unsigned atom : term.first)
      if (!isInvariant(atoms[atom], loop))
        return false;
  return true;
}

//===----------------------------------------------------------------------===//
// Memrefs
//===----------------------------------------------------------------------===//

Value gmem::getFoldableSource(Value view) {
  Operation *op = view.getDefiningOp();
  if (!isa_and_present<memref::SubViewOp, memref::ExpandShapeOp,
                       memref::CastOp>(op))
    return {};
  auto type = dyn_cast<MemRefType>(op->getOperand(0).getType());
  auto cast = dyn_cast<memref::CastOp>(op);
  if (!type || !type.isStrided() || !type.isLastDimUnitStride() ||
      (cast && !memref::CastOp::canFoldIntoConsumerOp(cast)))
    return {};
  return op->getOperand(0);
}

/// The elements from the first of the memref under the views, which `base` is
/// set to.
Polynomial PositionAnalysis::flatten(Value &base, ValueRange indices) {
  SmallVector<Polynomial> at;
  for (Value index : indices)
    at.push_back(get(index));
  for (; Value source = getFoldableSource(base); base = source) {
    SmallVector<Polynomial> outer;
    if (auto view = base.getDefiningOp<memref::SubViewOp>()) {
      llvm::SmallBitVector dropped = view.getDroppedDims();
      const Polynomial *inner = at.begin();
      for (auto [dim, offset, step] :
           llvm::enumerate(view.getMixedOffsets(), view.getMixedStrides()))
        outer.push_back(dropped[dim]
                            ? get(offset)
                            : add(get(offset), multiply(*inner++, get(step))));
    } else if (auto expand = base.getDefiningOp<memref::ExpandShapeOp>()) {
      SmallVector<OpFoldResult> sizes = expand.getMixedOutputShape();
      for (const auto &group : expand.getReassociationIndices()) {
        Polynomial &sum = outer.emplace_back();
        for (int64_t dim : group)
          sum = add(multiply(sum, get(sizes[dim])), at[dim]);
      }
    } else {
      continue;
    }
    if (llvm::any_of(outer, [](auto &sum) { return sum.size() > kMaxTerms; }))
      break;
    at = std::move(outer);
  }

  Polynomial sum;
  auto known = cast<MemRefType>(base.getType()).getStridesAndOffset().first;
  for (auto [dim, stride] : llvm::enumerate(known)) {
    auto [entry, isNew] = strides.try_emplace({base, dim});
    if (isNew)
      entry->second =
          ShapedType::isDynamic(stride) ? makeAtom(base) : makeConstant(stride);
    sum = add(std::move(sum), multiply(at[dim], entry->second));
  }
  return sum;
}

Position PositionAnalysis::locate(Value base, ValueRange indices) {
  Polynomial sum = flatten(base, indices);
  int64_t offset = takeConstant(sum);
  // A huge offset starts a family of its own, so that distances cannot
  // overflow.
  if (!llvm::isInt<48>(offset))
    sum = add(std::move(sum), makeConstant(std::exchange(offset, 0)));
  auto family =
      families.try_emplace({base.getAsOpaquePointer(), sum}, families.size());
  return {family.first->second, offset};
}

//===----------------------------------------------------------------------===//
// Guesses
//===----------------------------------------------------------------------===//

static bool growsWithLane(Operation *op) {
  if (auto id = dyn_cast<gpu::ThreadIdOp>(op))
    return id.getDimension() == gpu::Dimension::x;
  if (auto id = dyn_cast<gpu::GlobalIdOp>(op))
    return id.getDimension() == gpu::Dimension::x;
  return isa<gpu::LaneIdOp>(op);
}

std::optional<int64_t> PositionAnalysis::computeSlope(Value value,
                                                      Value variable) {
  Operation *op = value.getDefiningOp();
  if (variable ? value == variable : op && growsWithLane(op))
    return 1;
  // A loop's counter is taken to advance alike in all lanes.
  auto slopeOf = [&](Value other) {
    return other.getType().isIntOrIndex() ? getSlope(get(other), variable)
                                          : getSlope(other, variable);
  };
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return slopeOf(loop.getLowerBound());
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop =
        dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
    OpOperand *start = loop ? loop.getTiedLoopInit(argument) : nullptr;
    return start ? slopeOf(start->get()) : 0;
  }
  if (op->getNumRegions() || depth >= kMaxDepth)
    return std::nullopt;
  for (Value operand : op->getOperands())
    if (slopeOf(operand) != 0)
      return std::nullopt;
  return 0;
}

std::optional<int64_t> PositionAnalysis::getSlope(Value value, Value variable) {
  if (auto known = slopes.find({value, variable}); known != slopes.end())
    return known->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<int64_t> slope = computeSlope(value, variable);
  return slopes[{value, variable}] = slope;
}

std::optional<int64_t> PositionAnalysis::getSlope(const Polynomial &sum,
                                                  Value variable) {
  uint64_t total = 0;
  for (const auto &[product, factor] : sum)
    for (unsigned atom : product) {
      // The atom of an extension has the slope of the narrow sum.
      Value source = atoms[atom];
      Polynomial own = polynomials.lookup(source);
      bool isExtension = !own.empty() && !own.count({atom});
      std::optional<int64_t> slope =
          isExtension ? getSlope(own, variable) : getSlope(source, variable);
      if (!slope || (*slope && product.size() > 1))
        return std::nullopt;
      total += factor * *slope;
    }
  auto slope = static_cast<int64_t>(total);
  return llvm::isInt<32>(slope) ? std::optional(slope) : std::nullopt;
}

std::optional<int64_t>
PositionAnalysis::guessStep(Value base, ValueRange indices, Value variable) {
  Polynomial sum = flatten(base, indices);
  return getSlope(base, variable) == 0 ? getSlope(sum, variable) : std::nullopt;
}

/// The least of the bounds that are known for a minimum, and for a maximum the
/// greatest, if all are known.
template <typename Range, typename Fn>
static std::optional<int64_t> combine(bool isMinimum, Range &&parts, Fn bound) {
  std::optional<int64_t> best;
  for (auto part : parts) {
    std::optional<int64_t> own = bound(part);
    if (!own && !isMinimum)
      return std::nullopt;
    if (own && (!best || (*own < *best) == isMinimum))
      best = own;
  }
  return best;
}

std::optional<int64_t> PositionAnalysis::guessMost(AffineExpr expr,
                                                   AffineMap map,
                                                   ValueRange operands,
                                                   const Polynomial &start) {
  if (Value operand = getOperand(expr, map, operands))
    return guessMost(operand, start);
  if (std::optional<Polynomial> sum = evaluate(expr, map, operands))
    return asConstant(add(*sum, start, -1));
  auto quotient = cast<AffineBinaryOpExpr>(expr);
  auto divisor = dyn_cast<AffineConstantExpr>(quotient.getRHS());
  if (expr.getKind() != AffineExprKind::CeilDiv || !start.empty() || !divisor ||
      divisor.getValue() <= 0)
    return std::nullopt;
  std::optional<int64_t> most = guessMost(quotient.getLHS(), map, operands, {});
  return most ? llvm::divideCeilSigned(*most, divisor.getValue()) : most;
}

std::optional<int64_t> PositionAnalysis::guessMost(Value value,
                                                   const Polynomial &start) {
  // The search is not cached, so it is kept shallow.
  constexpr unsigned kLevels = 6;
  if (std::optional<int64_t> exact = asConstant(add(get(value), start, -1)))
    return exact;
  Operation *op = value.getDefiningOp();
  llvm::SaveAndRestore deeper(depth, depth + kMaxDepth / (2 * kLevels));
  if (!op || depth > kMaxDepth / 2)
    return std::nullopt;
  bool isMinimum = isa<arith::MinSIOp, arith::MinUIOp, index::MinSOp,
                       index::MinUOp, affine::AffineMinOp>(op);
  if (isa<affine::AffineMinOp, affine::AffineMaxOp, affine::AffineApplyOp>(
          op)) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    return combine(isMinimum, map.getResults(), [&](AffineExpr expr) {
      return guessMost(expr, map, op->getOperands(), start);
    });
  }
  if (!isMinimum && !isa<arith::MaxSIOp, index::MaxSOp>(op))
    return std::nullopt;
  return combine(isMinimum, op->getOperands(),
                 [&](Value operand) { return guessMost(operand, start); });
}

std::optional<int64_t> PositionAnalysis::guessDistance(Value start, Value end) {
  return guessMost(end, get(start));
}
