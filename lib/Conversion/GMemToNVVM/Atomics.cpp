//===- Atomics.cpp - Atomics and fences as PTX ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Atomics.h"

#include "PtxBuilder.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::gmem;

/// The operation and the type of an atomic, as in `add.noftz.v4.bf16x2`.
static void addOperation(PtxBuilder &ptx, AtomOp op) {
  StringRef kind = stringifyEnum(op.getKind());
  size_t count = op.getWords().size();
  unsigned bits = op.getWords()[0].getType().getIntOrFloatBitWidth();
  bool isExtremum = kind.starts_with("m");
  if (op.getKind() != AtomicKind::Add && !isExtremum) {
    ptx.qualify(op.getKind() == AtomicKind::Assign ? "exch" : kind)
        .qualify("b" + Twine(bits));
    return;
  }
  ptx.qualify(kind.take_front(3));
  if (!isa<FloatType>(op.getElement())) {
    ptx.qualify((kind.ends_with("si") ? "s" : "u") + Twine(bits));
    return;
  }
  bool hasHalves = getElementBytes(op.getElement()) == 2;
  if (hasHalves)
    ptx.qualify("noftz");
  if (count > 1 || isExtremum)
    ptx.qualify("v" + Twine(std::max<size_t>(count, 2)));
  bool isPacked = hasHalves && op.getBytes() > (isExtremum ? 4 : 2);
  ptx.qualify(llvm::to_string(op.getElement()) + (isPacked ? "x2" : ""));
}

/// The type of the registers that the instruction takes. A pair of halves is
/// one register in a sum, but two in a minimum or a maximum.
static Type getRegisterType(AtomOp op) {
  Type word = op.getWords()[0].getType();
  if (!isa<FloatType>(op.getElement()) || op.getKind() == AtomicKind::Assign)
    return word;
  if (getElementBytes(op.getElement()) > 2)
    return op.getElement();
  return op.getBytes() > (op.getKind() == AtomicKind::Add ? 2 : 4)
             ? word
             : IntegerType::get(op.getContext(), 16);
}

static LogicalResult convertAtom(AtomOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Type type = getRegisterType(op);
  Type word = op.getWords()[0].getType();
  bool hasHalves = type.isInteger(16);
  SmallVector<Value> registers;
  for (Value value : op.getWords()) {
    if (!hasHalves) {
      registers.push_back(b.createOrFold<LLVM::BitcastOp>(type, value));
      continue;
    }
    for (unsigned at = 0; at < op.getBytes(); at += 2)
      registers.push_back(LLVM::TruncOp::create(
          b, type,
          LLVM::LShrOp::create(
              b, value, LLVM::ConstantOp::create(b, word, 8 * int64_t{at}))));
  }

  bool isRed = op.getOld().empty();
  SmallVector<Type> types(isRed ? 0 : registers.size(), type);
  PtxBuilder ptx(isRed ? "red" : "atom", types);
  ptx.qualify(stringifyEnum(op.getOrder().value_or(Ordering::Relaxed)))
      .qualify(stringifyEnum(op.getScope().value_or(Scope::GPU)))
      .qualify(op.getShared() ? "shared" : "global");
  addOperation(ptx, op);
  if (!isRed)
    ptx.results();
  SmallVector<Value> fill;
  if (op.getCondition())
    fill.assign(types.size(), LLVM::ZeroOp::create(b, type));
  ptx.address(op.getAddress(), static_cast<int32_t>(op.getOffset()))
      .registers(registers)
      .predicate(op.getCondition(), fill);
  SmallVector<Value> old = ptx.build(rewriter, op.getLoc(), true);
  for (Value &value : old)
    value = hasHalves ? LLVM::ZExtOp::create(b, word, value).getResult()
                      : b.createOrFold<LLVM::BitcastOp>(word, value);
  if (hasHalves && old.size() == 2)
    old = {LLVM::OrOp::create(
        b, old[0],
        LLVM::ShlOp::create(b, old[1], LLVM::ConstantOp::create(b, word, 16)))};
  rewriter.replaceOp(op, old);
  return success();
}

static LogicalResult convertFence(FenceOp op, PatternRewriter &rewriter) {
  // Not every chip has a fence that only acquires or only releases.
  PtxBuilder ptx(
      op.getOrder() == Ordering::SeqCst ? "fence.sc" : "fence.acq_rel", {});
  ptx.qualify(stringifyEnum(op.getScope().value_or(Scope::GPU)));
  rewriter.replaceOp(op, ptx.build(rewriter, op.getLoc(), true));
  return success();
}

void gmem::populateAtomicToNVVMPatterns(RewritePatternSet &patterns) {
  patterns.add(convertAtom).add(convertFence);
}
