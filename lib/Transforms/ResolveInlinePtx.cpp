//===- ResolveInlinePtx.cpp - The text or its stand-in --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Words.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Toolkit.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMRESOLVEINLINEPTXPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// The type of the register that holds a value. PTX takes untyped bits wherever
/// it takes a number.
static IntegerType getRegisterType(Type type) {
  unsigned bits =
      isa<MemRefType>(type) ? 64 : countElements(type) * getElementBits(type);
  return IntegerType::get(type.getContext(), bits);
}

static StringRef getConstraint(IntegerType type) {
  if (type.isInteger(1))
    return "b";
  return type.isInteger(16) ? "h" : (type.isInteger(32) ? "r" : "l");
}

static Value toRegister(ImplicitLocOpBuilder &builder, Value value) {
  IntegerType type = getRegisterType(value.getType());
  if (auto memref = dyn_cast<TypedValue<MemRefType>>(value)) {
    SmallVector<Value> zeros(memref.getType().getRank(),
                             Int::constant(builder, builder.getIndexType(), 0));
    return buildAddress(builder, memref, zeros);
  }
  if (value.getType() == type)
    return value;
  return Words::pack(builder, value, std::max(type.getWidth() / 8, 4U))
      .registers[0]
      .zext(type);
}

static Value fromRegister(Int bits, Type type) {
  if (bits.getType() == type)
    return bits;
  unsigned bytes = getElementBytes(bits.getType());
  return Words{{bytes < 4 ? bits.zext(bits.getBuilder().getI32Type()) : bits},
               bytes}
      .unpack(type);
}

static void useText(InlinePtxOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Type> types;
  SmallVector<std::string> constraints;
  // The text may write a result before it has read all operands.
  for (Type type : op.getResultTypes()) {
    types.push_back(getRegisterType(type));
    constraints.push_back(("=&" + getConstraint(getRegisterType(type))).str());
  }
  SmallVector<Value> inputs;
  for (Value input : op.getInputs()) {
    inputs.push_back(toRegister(builder, input));
    constraints.emplace_back(getConstraint(getRegisterType(input.getType())));
  }
  if (op.hasEffects())
    constraints.emplace_back("~{memory}");
  Type result = types.empty() ? Type() : types[0];
  if (types.size() > 1)
    result = LLVM::LLVMStructType::getLiteral(op.getContext(), types);
  Value all =
      LLVM::InlineAsmOp::create(
          builder, result, inputs, markInlinePtx(op.getText(), op.getLoc()),
          llvm::join(constraints, ","), op.hasEffects(),
          /*is_align_stack=*/false, LLVM::TailCallKind::None,
          LLVM::AsmDialectAttr(), ArrayAttr())
          .getRes();
  for (OpResult output : op.getResults()) {
    Value bits = types.size() == 1
                     ? all
                     : LLVM::ExtractValueOp::create(builder, all,
                                                    output.getResultNumber());
    output.replaceAllUsesWith(fromRegister({builder, bits}, output.getType()));
  }
  op.erase();
}

static void useStandIn(InlinePtxOp op) {
  IRRewriter rewriter(op);
  Operation *end = op.getBody()->getTerminator();
  rewriter.inlineBlockBefore(op.getBody(), op);
  rewriter.replaceOp(op, end->getOperands());
  end->erase();
}

namespace {
struct ResolveInlinePtxPass
    : gmem::impl::GMemResolveInlinePtxPassBase<ResolveInlinePtxPass> {
  using Base::Base;

  LogicalResult resolve(InlinePtxOp op) {
    FailureOr<Chip> chip = Chip::of(op);
    if (failed(chip))
      return failure();
    FailureOr<Chip> oldest =
        Chip::lookup(op.getSince().value_or(Chip::getAll().front().getName()),
                     [&] { return emitError(op.getLoc()); });
    if (failed(oldest))
      return failure();
    if (emulator || !chip->includes(*oldest)) {
      useStandIn(op);
      return success();
    }
    requirePtxVersion(getOperation(), *chip, Chip::kRecentPtx);
    useText(op);
    return success();
  }

  void runOnOperation() override {
    if (getOperation()
            .walk([&](InlinePtxOp op) { return WalkResult(resolve(op)); })
            .wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
