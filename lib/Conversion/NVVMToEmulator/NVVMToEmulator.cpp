//===- NVVMToEmulator.cpp - Kernels for the host --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The emulator runs a kernel as host code. This pass keeps the kernel's LLVM
// ops, and replaces what only a GPU has by calls of the functions in
// EmulatorInterface.h:
//
//   gmem.ld, gmem.st           a check, then a load or store   Memory.cpp
//   shuffles, votes, barriers  a call that waits for others    Collectives.cpp
//   conversions, min and max   what a GPU would compute        Arithmetic.cpp
//   clusters, cp.async         calls                           Blocks.cpp
//   shared globals             offsets in the block's memory   here
//
// Each check names a *site*, which is an entry in the module's table of op
// names and source locations, so that a fault is reported at the user's line.
//
//===----------------------------------------------------------------------===//

#include "Converter.h"
#include "gmem/Conversion/Passes.h"
#include "gmem/Support/MemorySpace.h"
#include "gmem/Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Matchers.h"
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

void EmulatorConverter::expect(Operation *op, Value condition,
                               const Twine &message, ValueRange values) {
  SmallVector<Value> arguments{
      i32(sites.add(op, message.str())),
      LLVM::ZExtOp::create(builder, builder.getI32Type(), condition)};
  llvm::append_range(arguments, values);
  arguments.resize(4, i64(0));
  call("gmemEmuExpect", {}, arguments);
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

/// Whether an intrinsic touches memory in a way that cannot be checked.
static bool hidesAccesses(Operation *op) {
  StringRef name = op->getName().getStringRef();
  return name.consume_front("llvm.intr.") &&
         (name.contains("load") || name.contains("store") ||
          name.contains("gather") || name.contains("scatter")) &&
         !isa<LLVM::StackRestoreOp>(op);
}

static LogicalResult convertOp(EmulatorConverter &c, Operation *op) {
  c.builder.setInsertionPoint(op);
  c.builder.setLoc(op->getLoc());
  if (c.convertMemoryOp(op) || c.convertCollective(op) ||
      c.convertArithmetic(op) || c.convertClusterOp(op) || c.convertCopy(op))
    return success();
  if (auto call = dyn_cast<LLVM::CallOp>(op))
    return convertCall(c, call);
  if (auto expect = dyn_cast<ExpectOp>(op)) {
    if (op->hasAttr(GMemDialect::kUniformAttrName)) {
      SmallVector<Value> arguments{c.i32(c.sites.add(op, expect.getMessage()))};
      llvm::append_range(arguments, expect.getValues());
      arguments.resize(3, c.i64(0));
      c.call("gmemEmuExpectUniform", {}, arguments);
    } else {
      c.expect(op, expect.getCondition(), expect.getMessage(),
               expect.getValues());
    }
    op->erase();
    return success();
  }
  if (auto assume = dyn_cast<LLVM::AssumeOp>(op);
      assume && !matchPattern(assume.getCond(), m_One()))
    c.expect(op, assume.getCond(), "'llvm.intr.assume' is false");
  if (isa<LLVM::Trap, LLVM::DebugTrap, LLVM::UBSanTrap, LLVM::UnreachableOp>(
          op))
    c.call("gmemEmuTrap", {},
           {c.i32(c.sites.add(op)),
            LLVM::ZeroOp::create(c.builder,
                                 c.builder.getType<LLVM::LLVMPointerType>())});
  if (isa_and_present<LLVM::LLVMDialect>(op->getDialect()) &&
      !isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp>(op) && !hidesAccesses(op))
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
    // An array, which stands for a vector of several dimensions, has no
    // bitcast.
    if (auto constant = dyn_cast<LLVM::ConstantOp>(op))
      if (auto rows = dyn_cast<DenseElementsAttr>(constant.getValue());
          rows && rows.getElementType().isBF16() &&
          isa<LLVM::LLVMArrayType>(constant.getType())) {
        constant.setValueAttr(rows.bitcast(builder.getI16Type()));
        carriers.push_back(constant);
      }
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
    if (global.getAddrSpace() != Space::Shared) {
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
  using Base::Base;

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    FailureOr<Chip> chip = Chip::of(module);
    if (failed(chip) || failed(checkGMemInstructions(module)))
      return signalPassFailure();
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
    }
    SmallVector<Operation *> ops;
    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      llvm::append_range(ops, llvm::make_pointer_range(function.getOps()));

    EmulatorConverter converter(module);
    converter.watchControlFlow(module);
    converter.trackUndefinedValues(module);
    for (Operation *op : ops)
      if (failed(convertOp(converter, op)))
        return signalPassFailure();
    convertGlobals(converter, module);
    module->setAttr(
        emulator::kMaxSharedAttrName,
        converter.builder.getI64IntegerAttr(chip->getMaxSharedBytes()));
    if (checkRaces)
      module->setAttr(emulator::kRacesAttrName,
                      converter.builder.getUnitAttr());
    if (converter.hasReadOnlyLoads)
      module->setAttr(emulator::kReadOnlyAttrName,
                      converter.builder.getUnitAttr());
    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      moveBF16AsIntegers(converter.builder, function);
  }
};
} // namespace
