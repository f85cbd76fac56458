//===- AtomicOps.cpp - Atomics and fences ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"

using namespace mlir;
using namespace mlir::gmem;

static LogicalResult verifyKind(Operation *op, AtomicKind kind, Type element) {
  using Kind = AtomicKind;
  bool isFloat = isa<FloatType>(element);
  if (kind == Kind::Assign)
    return success();
  auto refuse = [&] {
    return op->emitOpError("cannot apply '")
           << stringifyEnum(kind) << "' to " << element << "; ";
  };
  if (isFloat && getElementBytes(element) == 1)
    return refuse() << "keep sums in 16 bits or more, or use 'assign'";
  if (kind == Kind::Add || kind == Kind::Mul ||
      isFloat == llvm::is_contained({Kind::MinNumF, Kind::MaxNumF,
                                     Kind::MinimumF, Kind::MaximumF},
                                    kind))
    return success();
  return refuse()
         << (isFloat ? "use add, mul, minnumf, maxnumf, minimumf, maximumf"
                     : "use add, mul, minsi, minui, maxsi, maxui, and, or, xor")
         << " or assign";
}

static LogicalResult verifyOrder(Operation *op, std::optional<Ordering> order) {
  if (order != Ordering::Volatile && order != Ordering::SeqCst)
    return success();
  return op->emitOpError("cannot have the ordering '")
         << stringifyEnum(*order)
         << "'; use relaxed, acquire, release or acq_rel, or add a "
            "'gmem.fence'";
}

LogicalResult gmem::verifyUpdate(AccessOpInterface op, AtomicKind kind,
                                 std::optional<Ordering> order) {
  return success(succeeded(verifyAccess(op)) &&
                 succeeded(verifyKind(
                     op, kind, op.getBase().getType().getElementType())) &&
                 succeeded(verifyOrder(op, order)));
}

LogicalResult AtomicOp::verify() {
  return verifyUpdate(*this, getKind(), getOrder());
}

void AtomicOp::getEffects(EffectList &effects) { getOrderedEffects(effects); }

LogicalResult AtomicOp::canonicalize(AtomicOp op, PatternRewriter &rewriter) {
  return canonicalizeAccess(op, nullptr, rewriter);
}

LogicalResult CompareExchangeOp::verify() {
  return verifyUpdate(*this, AtomicKind::Assign, getOrder());
}

void CompareExchangeOp::getEffects(EffectList &effects) {
  getOrderedEffects(effects);
}

LogicalResult CompareExchangeOp::canonicalize(CompareExchangeOp op,
                                              PatternRewriter &rewriter) {
  return canonicalizeAccess(op, nullptr, rewriter);
}

LogicalResult FenceOp::verify() {
  if (getOrder() != Ordering::Volatile && getOrder() != Ordering::Relaxed)
    return success();
  return emitOpError("orders nothing with '")
         << stringifyEnum(*getOrder())
         << "'; use acquire, release, acq_rel or seq_cst";
}

LogicalResult AtomOp::verify() {
  unsigned bytes = getBytes();
  TypeRange words = getWords().getTypes();
  if (failed(verifyElementType(*this, getElement())) ||
      failed(verifyKind(*this, getKind(), getElement())) ||
      failed(verifyOrder(*this, getOrder())))
    return failure();
  Type word = IntegerType::get(getContext(),
                               getElementBytes(getElement()) == 8 ? 64 : 32);
  if (!llvm::all_equal(words) || words.empty() || words[0] != word ||
      words.size() * getElementBytes(word) != std::max(bytes, 4U))
    return emitOpError("needs registers of type ")
           << word << " that hold " << bytes << " bytes";
  if (getOld().empty() ? canBeRed(getKind(), getOrder())
                       : words == TypeRange(getOld()))
    return success();
  return emitOpError("needs a result for each register");
}

bool gmem::canBeRed(AtomicKind kind, std::optional<Ordering> order) {
  return kind != AtomicKind::Assign && order != Ordering::Acquire &&
         order != Ordering::AcqRel;
}
