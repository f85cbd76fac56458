//===- Jit.cpp - Running LLVM-dialect modules on the host -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Host/Jit.h"

#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/ExecutionEngine/Orc/Mangling.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

/// A compiler builtin that older versions of libgcc lack. A bf16 is returned in
/// the low bits of a floating-point register.
template <typename From>
static float truncateToBF16(From number) {
  llvm::APFloat value(number);
  bool losesInfo = false;
  value.convert(llvm::APFloat::BFloat(), llvm::RoundingMode::NearestTiesToEven,
                &losesInfo);
  return llvm::bit_cast<float>(
      static_cast<uint32_t>(value.bitcastToAPInt().getZExtValue()));
}

/// Workaround (LLVM 22.1): x86 sign-extends the operands of an op on a `<1 x
/// i4>`, even if the op is unsigned. This does each op on a vector of one
/// integer on the element instead, where it is right.
static llvm::Error unwrapLoneElements(llvm::Module *module) {
  for (llvm::Function &function : *module)
    for (llvm::Instruction &op :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto *type = dyn_cast<llvm::FixedVectorType>(op.getType());
      if (!type || type->getNumElements() != 1 || !type->isIntOrIntVectorTy() ||
          !isa<llvm::BinaryOperator, llvm::MinMaxIntrinsic>(op))
        continue;
      llvm::IRBuilder<> builder(&op);
      llvm::Value *a = builder.CreateExtractElement(op.getOperand(0), 0ul);
      llvm::Value *b = builder.CreateExtractElement(op.getOperand(1), 0ul);
      auto *extreme = dyn_cast<llvm::MinMaxIntrinsic>(&op);
      op.replaceAllUsesWith(builder.CreateVectorSplat(
          1, extreme ? builder.CreateBinaryIntrinsic(extreme->getIntrinsicID(),
                                                     a, b)
                     : builder.CreateNAryOp(op.getOpcode(), {a, b})));
      op.eraseFromParent();
    }
  return llvm::Error::success();
}

static llvm::Error prepare(llvm::Module *module) {
  // Upstream lowers `async` to coroutines, which only LLVM's passes can split.
  if (module->getFunction("llvm.coro.id"))
    if (llvm::Error error = makeOptimizingTransformer(0, 0, nullptr)(module))
      return error;
  return unwrapLoneElements(module);
}

llvm::Expected<std::unique_ptr<ExecutionEngine>>
gmem::compileForHost(Operation *module,
                     const llvm::StringMap<void *> &symbols) {
  [[maybe_unused]] static const bool initialized =
      llvm::InitializeNativeTarget() ||
      llvm::InitializeNativeTargetAsmPrinter();
  // The time goes into compiling and into the emulator's checks, not into
  // running the code itself.
  auto builder = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!builder)
    return builder.takeError();
  builder->setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  // x86's own conversions to bf16 flush subnormals to zero.
  if (builder->getTargetTriple().isX86())
    builder->addFeatures({"-avx512bf16", "-avxneconvert"});
  auto machine = builder->createTargetMachine();
  if (!machine)
    return machine.takeError();

  ExecutionEngineOptions options;
  options.transformer = prepare;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options, std::move(*machine));
  if (!engine)
    return engine;
  (*engine)->registerSymbols([&](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap map;
    auto add = [&](StringRef name, auto *address) {
      map[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                           llvm::JITSymbolFlags::Exported};
    };
    add("__truncsfbf2", truncateToBF16<float>);
    add("__truncdfbf2", truncateToBF16<double>);
    for (const auto &[name, address] : symbols) {
      Operation *own = SymbolTable::lookupSymbolIn(module, name);
      if (!own || (own->getNumRegions() && own->getRegion(0).empty()))
        add(name, address);
    }
    return map;
  });
  return engine;
}
