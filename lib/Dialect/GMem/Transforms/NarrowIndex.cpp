//===- NarrowIndex.cpp - Index arithmetic in 32 bits ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An `index` has 64 bits, and a GPU takes two registers and several
// instructions for arithmetic on one. If the caller promises that all indices
// fit in 32 bits, this pass does each op in i32, between casts:
//
//   %c = arith.addi %a, %b : index
//     =>  index_cast(arith.addi(index_cast %a, index_cast %b) : i32)
//
// The casts between one such op and the next cancel when they are folded.
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "gmem/Support/Int.h"
#include "gmem/Target/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMNARROWINDEXPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static void narrowOperands(ImplicitLocOpBuilder &builder,
                           MutableArrayRef<OpOperand> operands) {
  for (OpOperand &operand : operands)
    if (operand.get().getType().isIndex())
      operand.set(Int(builder, operand.get()).toI32());
}

/// Makes `value` an i32, and gives its users an index made from it.
static void narrowDefinition(ImplicitLocOpBuilder &builder, Value value) {
  if (!value.getType().isIndex())
    return;
  value.setType(builder.getI32Type());
  builder.setInsertionPointAfterValue(value);
  auto wide =
      arith::IndexCastOp::create(builder, builder.getIndexType(), value);
  value.replaceAllUsesExcept(wide, wide);
}

/// A constant that does not fit, such as a `valid` of "everything", is exempt
/// from the caller's promise, and so are the ops that use it.
static bool hasWideConstant(Operation *op) {
  return llvm::any_of(op->getOperands(), [](Value operand) {
    return !llvm::isInt<32>(getConstantIntValue(operand).value_or(0));
  });
}

/// Whether a memref's type alone shows that its positions do not all fit.
static bool isTooLarge(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || !memref.isStrided())
    return false;
  auto [strides, offset] = memref.getStridesAndOffset();
  uint64_t reach =
      ShapedType::isStatic(offset) ? llvm::AbsoluteValue(offset) : 0;
  for (auto [size, stride] : llvm::zip(memref.getShape(), strides))
    if (size > 0 && ShapedType::isStatic(stride))
      reach = llvm::SaturatingMultiplyAdd<uint64_t>(
          size - 1, llvm::AbsoluteValue(stride), reach);
  return reach >= INT32_MAX;
}

bool gmem::canNarrowIndex(Operation *function) {
  return succeeded(checkTypes(
      function, [](Type type, Location) { return failure(isTooLarge(type)); }));
}

static void narrow(Operation *op) {
  using namespace arith;
  if (hasWideConstant(op))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    narrowOperands(
        builder, op->getOpOperands().take_front(loop.getNumControlOperands()));
    narrowDefinition(builder, loop.getInductionVar());
    return;
  }
  // Shifts are left alone, since an index may be shifted by 32 or more bits and
  // an i32 may not.
  if (!isa<AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp, CeilDivSIOp, CeilDivUIOp,
           FloorDivSIOp, RemSIOp, RemUIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp,
           AndIOp, OrIOp, XOrIOp, CmpIOp, SelectOp>(op))
    return;
  narrowOperands(builder, op->getOpOperands());
  narrowDefinition(builder, op->getResult(0));
}

namespace {
struct NarrowIndexPass : gmem::impl::GMemNarrowIndexPassBase<NarrowIndexPass> {
  void runOnOperation() override {
    getOperation()->walk([](FunctionOpInterface function) {
      if (canNarrowIndex(function))
        function.walk(narrow);
    });
  }
};
} // namespace
