//===- ArithmeticOps.cpp - The chip's own arithmetic ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace mlir::gmem;

OpFoldResult CvtOp::fold(FoldAdaptor adaptor) {
  auto constant = dyn_cast_if_present<FloatAttr>(adaptor.getValue());
  if (!constant)
    return {};
  unsigned bits = getType().getIntOrFloatBitWidth();
  // APFloat saturates as the chip does, but makes every NaN zero.
  if (constant.getValue().isNaN() && (bits == 64 || constant.getType().isF64()))
    return IntegerAttr::get(getType(), APInt::getSignMask(bits));
  APSInt result(bits, getIsUnsigned());
  bool isExact = false;
  constant.getValue().convertToInteger(result, APFloat::rmTowardZero, &isExact);
  return IntegerAttr::get(getType(), result);
}

bool InlinePtxOp::hasEffects() {
  // Text without results is there for its effects, and a stand-in shows them.
  auto onlyComputes = [](Operation *op) {
    return WalkResult(success(op->getNumRegions() || isa<ExpectOp>(op) ||
                              isMemoryEffectFree(op)));
  };
  return getIsVolatile() || getOutputs().empty() ||
         llvm::any_of(getInputs().getTypes(), llvm::IsaPred<MemRefType>) ||
         getStandIn().walk(onlyComputes).wasInterrupted();
}

void InlinePtxOp::getEffects(EffectList &effects) {
  if (hasEffects())
    getOrderedEffects(effects);
}

static bool fitsRegister(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return type.isSignlessInteger(1) || getElementBytes(type) > 1;
  return vector.getRank() == 1 && !vector.isScalable() &&
         !vector.getElementType().isIndex() && vector.getDimSize(0) <= 8 &&
         llvm::is_contained({2, 4, 8},
                            vector.getDimSize(0) *
                                getElementBytes(vector.getElementType()));
}

/// LLVM ends the process on a `$` that it cannot read.
static LogicalResult verifyText(InlinePtxOp op) {
  size_t count = op.getNumResults() + op.getNumOperands();
  StringRef rest = op.getText();
  if (!llvm::all_of(
          rest, [](char c) { return llvm::isPrint(c) || llvm::isSpace(c); }))
    return op.emitOpError("has a character that PTX does not allow; use ASCII");
  while (rest.contains('$')) {
    rest = rest.split('$').second;
    if (rest.consume_front("$"))
      continue;
    if (size_t number = 0; rest.consumeInteger(10, number) || number >= count)
      return op.emitOpError("has ")
             << count
             << " results and operands, so each '$' must be followed by a "
                "number below that; write '$$' for a dollar sign";
  }
  return success();
}

/// ptxas would report an unfinished statement at whatever follows it.
static LogicalResult verifyEnd(InlinePtxOp op) {
  std::string code;
  for (StringRef line : llvm::split(op.getText(), '\n'))
    code += line.split("//").first.trim();
  if (llvm::count(code, '{') != llvm::count(code, '}'))
    return op.emitOpError("has text whose braces do not match");
  if (!code.empty() && !StringRef(";}:/").contains(code.back()))
    return op.emitOpError("has text whose last statement lacks its ';'");
  return success();
}

LogicalResult InlinePtxOp::verifyRegions() {
  auto end = dyn_cast<YieldOp>(getBody()->back());
  if (!end || end.getValues().getTypes() != getResultTypes())
    return emitOpError(
        "needs a stand-in that ends in a 'gmem.yield' of its result types");
  for (Value value :
       llvm::concat<Value>(ValueRange(getOutputs()), ValueRange(getInputs()))) {
    auto memref = dyn_cast<MemRefType>(value.getType());
    if (memref ? value.getDefiningOp() == *this || !memref.isStrided() ||
                     !getElementBytes(memref.getElementType())
               : !fitsRegister(value.getType()))
      return emitOpError("has no register for ")
             << value.getType() << "; use an i1, or 16, 32 or 64 bits in all";
  }
  return success(succeeded(verifyText(*this)) && succeeded(verifyEnd(*this)));
}
