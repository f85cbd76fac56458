//===- AlignmentAnalysis.cpp - Known bits of addresses --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This is a forward dataflow analysis of *known bits*: each bit of an integer
// or address is known to be 0, known to be 1, or unknown. Where control flow
// joins, a bit stays known only if all paths agree. The known low bits of an
// access's address give its residue modulo a power of two:
//
//   %p, aligned to 16              ? ? ? 0 0 0 0
//   %i = 4 * %thread + 1           ? ? ? ? ? 0 1
//   address of the f32 %p[%i]      ? ? ? 0 1 0 0     4 modulo 16
//
// A loop's induction variable is its lower bound plus an unknown multiple of
// its step. The rule for each other op is in KnownValues.cpp.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/AlignmentAnalysis.h"

#include "KnownValues.h"
#include "gmem/Target/Hardware.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::gmem;
using llvm::KnownBits;

/// No decision depends on more of an address than a cache line's worth.
static constexpr unsigned kMaxProvenBits =
    llvm::ConstantLog2<Hardware::kCacheLineBytes>();

KnownValue KnownValue::join(const KnownValue &lhs, const KnownValue &rhs) {
  if (!lhs.bits || !rhs.bits)
    return lhs.bits ? lhs : rhs;
  // Types may differ along a control-flow edge.
  auto common = [](const KnownBits &a, const KnownBits &b) {
    return a.intersectWith(b.anyextOrTrunc(a.getBitWidth()));
  };
  KnownValue result{common(*lhs.bits, *rhs.bits), {}};
  for (auto [a, b] : llvm::zip(lhs.strides, rhs.strides))
    result.strides.push_back(common(a, b));
  return result;
}

bool KnownValue::operator==(const KnownValue &other) const {
  return bits == other.bits && strides == other.strides;
}

void KnownValue::print(raw_ostream &os) const {
  if (bits)
    bits->print(os);
  else
    os << "<uninitialized>";
}

LogicalResult
AlignmentAnalysis::visitOperation(Operation *op,
                                  ArrayRef<const KnownValueLattice *> operands,
                                  ArrayRef<KnownValueLattice *> results) {
  if (results.size() != 1) {
    setAllToEntryStates(results);
    return success();
  }
  if (llvm::any_of(operands, [](const KnownValueLattice *operand) {
        return !operand->getValue().bits;
      }))
    return success();
  KnownValue known = inferResult(
      op, [&](Value value) { return getLatticeElement(value)->getValue(); });
  // An operation that is poison for all inputs may claim contradictory bits.
  if (known.bits->hasConflict())
    known.bits->resetAll();
  propagateIfChanged(results[0], results[0]->join(known));
  return success();
}

void AlignmentAnalysis::visitNonControlFlowArguments(
    Operation *op, const RegionSuccessor &successor,
    ArrayRef<KnownValueLattice *> arguments, unsigned firstIndex) {
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  std::optional<Value> variable;
  if (loop && loop.getSingleLowerBound() && loop.getSingleStep())
    variable = loop.getSingleInductionVar();
  if (!variable ||
      arguments.size() != successor.getSuccessorInputs().size() + 1 ||
      arguments[0]->getAnchor() != *variable)
    return SparseForwardDataFlowAnalysis::visitNonControlFlowArguments(
        op, successor, arguments, firstIndex);

  bool reached = true;
  auto lookup = [&](Value value) {
    ProgramPoint *body = getProgramPointBefore(variable->getParentBlock());
    KnownValue known = getLatticeElementFor(body, value)->getValue();
    reached &= known.bits.has_value();
    return known.bits ? known : getEntryValue(value);
  };
  KnownBits start = getBits(*loop.getSingleLowerBound(), lookup);
  KnownBits step = getBits(*loop.getSingleStep(), lookup);
  if (!reached)
    return;
  KnownBits bits =
      KnownBits::add(start, getMultiple(64, step.countMinTrailingZeros()));
  unsigned width = getEntryValue(*variable).bits->getBitWidth();
  propagateIfChanged(arguments[0], arguments[0]->join(KnownValue{
                                       bits.anyextOrTrunc(width), {}}));
}

void AlignmentAnalysis::setToEntryState(KnownValueLattice *lattice) {
  propagateIfChanged(lattice,
                     lattice->join(getEntryValue(lattice->getAnchor())));
}

Congruence gmem::getProvenAddress(const DataFlowSolver &solver,
                                  AccessOpInterface op) {
  auto lookup = [&](Value value) {
    const auto *lattice = solver.lookupState<KnownValueLattice>(value);
    return lattice && lattice->getValue().bits ? lattice->getValue()
                                               : getEntryValue(value);
  };
  KnownBits address = getElementAddress(
      op.getBase(), getAsOpFoldResult(op.getIndices()), lookup);
  if (RunOffsets offsets = op.getRunOffsets()) {
    // Only low bits are kept, and those are the same for either extension.
    KnownBits scale = KnownBits::makeConstant(
        APInt(64, offsets.inBytes ? 1 : op.getElementBytes()));
    address = KnownBits::add(
        address, KnownBits::mul(getBits(offsets.values, lookup), scale));
  }
  unsigned bits = (address.Zero | address.One).countr_one();
  uint64_t modulus = uint64_t{1} << std::min(bits, kMaxProvenBits);
  return {address.One.getZExtValue() & (modulus - 1), modulus};
}
