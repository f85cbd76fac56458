//===- NVVMToEmulator.cpp - Kernels for the host --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Converter.h"
#include "gmem/Conversion/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_CONVERTTOEMULATORPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

Value EmulatorConverter::call(StringRef name, Type result,
                              ValueRange arguments) {
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    OpBuilder detached(builder.getContext());
    callee = LLVM::LLVMFuncOp::create(
        detached, builder.getLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : builder.getType<LLVM::LLVMVoidType>(),
            llvm::to_vector(arguments.getTypes())));
    symbols.insert(callee);
  }
  return LLVM::CallOp::create(builder, callee, arguments).getResult();
}

/// A GPU gives some number for a division that would stop the host. That is
/// common in lanes that hold a fill of zero.
static void defuseDivision(ImplicitLocOpBuilder &builder, Operation *op) {
  Type type = op->getResult(0).getType();
  unsigned bits = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  auto constant = [&](const APInt &number) -> Value {
    Attribute value =
        builder.getIntegerAttr(getElementTypeOrSelf(type), number);
    if (auto vector = dyn_cast<VectorType>(type))
      value = DenseElementsAttr::get(vector, value);
    return LLVM::ConstantOp::create(builder, type, value);
  };
  Value divisor = LLVM::FreezeOp::create(builder, op->getOperand(1));
  auto equals = [&](Value value, const APInt &number) -> Value {
    return LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::eq, value,
                                constant(number));
  };
  Value traps = equals(divisor, APInt::getZero(bits));
  if (isa<LLVM::SDivOp, LLVM::SRemOp>(op)) {
    Value lowest = equals(op->getOperand(0), APInt::getSignedMinValue(bits));
    traps = LLVM::OrOp::create(
        builder, traps,
        LLVM::AndOp::create(builder, lowest,
                            equals(divisor, APInt::getAllOnes(bits))));
  }
  op->setOperand(1, LLVM::SelectOp::create(builder, traps,
                                           constant(APInt(bits, 1)), divisor));
}

static LogicalResult convertCall(EmulatorConverter &c, LLVM::CallOp op) {
  StringRef name = op.getCallee().value_or("");
  auto callee = c.symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (name == "__assertfail") {
    c.call("gmemEmuTrap", {}, {c.i32(c.sites.add(op)), op.getOperand(0)});
    op.erase();
    return success();
  }
  if (!callee || !callee.isExternal() || name == "vprintf" ||
      emulator::getMathFunctions().contains(name))
    return success();
  return emitError(op.getLoc(), "the emulator cannot run '")
         << name << "', which is called but not defined";
}

static LogicalResult convertOp(EmulatorConverter &c, Operation *op) {
  c.builder.setInsertionPoint(op);
  c.builder.setLoc(op->getLoc());
  if (c.convertMemoryOp(op) || c.convertCollective(op))
    return success();
  if (auto call = dyn_cast<LLVM::CallOp>(op))
    return convertCall(c, call);
  if (isa<LLVM::SDivOp, LLVM::UDivOp, LLVM::SRemOp, LLVM::URemOp>(op))
    defuseDivision(c.builder, op);
  if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op);
      call && call.getIntrin() == emulator::kFastExp2) {
    op->replaceAllUsesWith(ValueRange{
        c.call("__nv_fast_exp2f", c.builder.getF32Type(), call.getArgs())});
    op->erase();
    return success();
  }
  if (isa<LLVM::Trap>(op))
    c.call("gmemEmuTrap", {},
           {c.i32(c.sites.add(op)),
            LLVM::ZeroOp::create(c.builder,
                                 c.builder.getType<LLVM::LLVMPointerType>())});
  if (isa_and_present<LLVM::LLVMDialect>(op->getDialect()) &&
      !isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp>(op))
    return success();
  return emitError(op->getLoc(), "the emulator cannot run '")
         << op->getName() << "'; use --device=cuda";
}

static bool onlyMovesBits(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() ||
         isa<LLVM::LoadOp, LLVM::StoreOp, LLVM::SelectOp, LLVM::InsertElementOp,
             LLVM::ExtractElementOp, LLVM::InsertValueOp, LLVM::ExtractValueOp,
             LLVM::ShuffleVectorOp, LLVM::BitcastOp, LLVM::CallOp,
             LLVM::PoisonOp, LLVM::UndefOp, LLVM::ZeroOp, LLVM::FreezeOp>(op);
}

/// Hosts move a bf16 by way of an f32, which makes a signalling NaN quiet. This
/// leaves the type only in the ops that compute with it.
static void moveBF16AsIntegers(ImplicitLocOpBuilder &builder,
                               LLVM::LLVMFuncOp function) {
  AttrTypeReplacer types;
  types.addReplacement([&](BFloat16Type) { return builder.getI16Type(); });
  auto ops = llvm::to_vector(llvm::make_pointer_range(function.getOps()));
  SmallVector<Value> carriers;
  for (Block &block : function.getBody())
    llvm::append_range(carriers, block.getArguments());
  for (Operation *op : ops) {
    if (onlyMovesBits(op)) {
      llvm::append_range(carriers, op->getResults());
      continue;
    }
    builder.setInsertionPoint(op);
    for (OpOperand &operand : op->getOpOperands())
      if (Type type = operand.get().getType();
          getElementTypeOrSelf(type).isBF16())
        operand.set(LLVM::BitcastOp::create(builder, type, operand.get()));
  }
  for (Operation *op : ops) {
    Type type = op->getNumResults() ? op->getResultTypes()[0] : Type();
    if (!type || onlyMovesBits(op) || !getElementTypeOrSelf(type).isBF16())
      continue;
    builder.setInsertionPointAfter(op);
    auto bits =
        LLVM::BitcastOp::create(builder, types.replace(type), op->getResult(0));
    op->getResult(0).replaceAllUsesExcept(bits, bits);
  }
  for (Value value : carriers)
    value.setType(types.replace(value.getType()));
  function.setType(types.replace(function.getFunctionType()));
}

/// Turns shared globals into offsets in the block's memory, and lists the rest.
static void convertGlobals(EmulatorConverter &c, gpu::GPUModuleOp module) {
  ImplicitLocOpBuilder &builder = c.builder;
  llvm::MapVector<LLVM::GlobalOp, uint64_t> offsets;
  NamedAttrList others;
  uint64_t end = 0;
  auto getSize = [&](LLVM::GlobalOp global) -> uint64_t {
    return c.layout.getTypeSize(global.getType());
  };
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    if (global.getAddrSpace() != 3) {
      global.setLinkage(LLVM::Linkage::External);
      others.append(
          global.getName(),
          builder.getI64IntegerAttr(static_cast<int64_t>(getSize(global))));
      continue;
    }
    offsets[global] = llvm::alignTo(end, global.getAlignment().value_or(16));
    end = offsets[global] + getSize(global);
  }
  end = llvm::alignTo(end, 16);
  module->setAttr(emulator::kSharedAttrName,
                  builder.getI64IntegerAttr(static_cast<int64_t>(end)));
  module->setAttr(emulator::kGlobalsAttrName,
                  others.getDictionary(module.getContext()));

  module.walk([&](LLVM::AddressOfOp op) {
    auto global = c.symbols.lookup<LLVM::GlobalOp>(op.getGlobalName());
    if (!offsets.contains(global))
      return;
    builder.setInsertionPoint(op);
    auto offset = static_cast<int32_t>(getSize(global) ? offsets[global] : end);
    op->replaceAllUsesWith(LLVM::GEPOp::create(
        builder, op.getType(), builder.getI8Type(),
        c.call("gmemEmuShared", op.getType(), {}), LLVM::GEPArg(offset)));
    op.erase();
  });
  for (LLVM::GlobalOp global : offsets.keys())
    c.symbols.erase(global);
}

namespace {
struct ConvertToEmulatorPass
    : gmem::impl::ConvertToEmulatorPassBase<ConvertToEmulatorPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    if (failed(checkGMemInstructions(module)))
      return signalPassFailure();
    SmallVector<Operation *> ops;
    for (Operation &symbol : *module.getBody()) {
      if (!isa<LLVM::LLVMFuncOp, LLVM::GlobalOp>(symbol)) {
        symbol.emitOpError(
            "is not converted; run -gmem-convert-kernels-to-llvm "
            "first");
        return signalPassFailure();
      }
      for (NamedAttribute attribute :
           llvm::to_vector(symbol.getDiscardableAttrs()))
        if (attribute.getName().strref().starts_with("nvvm."))
          symbol.removeAttr(attribute.getName());
      if (isa<LLVM::LLVMFuncOp>(symbol))
        llvm::append_range(
            ops, llvm::make_pointer_range(symbol.getRegion(0).getOps()));
    }
    EmulatorConverter converter(module);
    for (Operation *op : ops)
      if (failed(convertOp(converter, op)))
        return signalPassFailure();
    convertGlobals(converter, module);
    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      moveBF16AsIntegers(converter.builder, function);
  }
};
} // namespace
