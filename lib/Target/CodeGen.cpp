//===- CodeGen.cpp - LLVM IR to PTX text ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

static constexpr StringLiteral kTriple = "nvptx64-nvidia-cuda";

static bool hasDynamicStack(llvm::Module &module) {
  return llvm::any_of(module, [](llvm::Function &function) {
    return llvm::any_of(llvm::instructions(function), [](llvm::Instruction &i) {
      auto *alloca = dyn_cast<llvm::AllocaInst>(&i);
      return alloca && !alloca->isStaticAlloca();
    });
  });
}

std::unique_ptr<llvm::TargetMachine>
gmem::createMachine(llvm::Module &module, const Chip &chip, unsigned ptx) {
  static const llvm::Target *target = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string error;
    return llvm::TargetRegistry::lookupTarget(llvm::Triple(kTriple), error);
  }();
  constexpr unsigned kDynamicStackPtx = 73;
  if (hasDynamicStack(module))
    ptx = std::max(ptx, kDynamicStackPtx);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      llvm::Triple(kTriple), chip.getName(), "+ptx" + std::to_string(ptx), {},
      std::nullopt, std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

/// Whether to leave `pass` out, because its time grows with the square of a
/// function's `blocks`. The back end's passes go by names of their own.
static bool isTooSlow(StringRef pass, size_t blocks) {
  // ptxas does the work of these again.
  constexpr size_t kManyBlocks = 1000;
  static constexpr StringLiteral kRedundant[] = {
      "GVNPass",
      "CodeGen Prepare",
      "Straight line strength reduction",
      "Global Value Numbering",
      "Register Coalescer",
      "Machine Common Subexpression Elimination"};
  // These shorten the code, so they stay for longer. For each value they visit
  // all the branches that test it, or all the blocks that dominate it.
  constexpr size_t kVeryManyBlocks = 10000;
  static constexpr StringLiteral kUseful[] = {
      "InstCombinePass", "InstSimplifyPass",
      "EarlyCSEPass",    "CorrelatedValuePropagationPass",
      "BDCEPass",        "Nary reassociation",
      "Early CSE"};
  return (blocks > kManyBlocks && llvm::is_contained(kRedundant, pass)) ||
         (blocks > kVeryManyBlocks && llvm::is_contained(kUseful, pass));
}

/// MLIR cannot say that inline asm only computes, so LLVM would not move, merge
/// or drop a conversion, nor move a load past it.
static void markConversionsPure(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      auto *call = dyn_cast<llvm::CallInst>(&instruction);
      auto *code =
          call ? dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
      if (!code || code->hasSideEffects() ||
          !code->getAsmString().starts_with("cvt.") ||
          code->getAsmString().count(';') > 1)
        continue;
      call->setDoesNotAccessMemory();
      call->setDoesNotThrow();
      call->addFnAttr(llvm::Attribute::WillReturn);
    }
}

void gmem::optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  markConversionsPure(module);
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef pass, const llvm::Any &unit) {
        const auto *function = llvm::any_cast<const llvm::Function *>(&unit);
        return !function || !isTooSlow(pass, (*function)->size());
      });
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(calls);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3)
      .run(module, modules);
}

void gmem::hideLargeCopies(llvm::Module &module) {
  constexpr uint64_t kCopiedBytes = 128;
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      auto *store = dyn_cast<llvm::StoreInst>(&instruction);
      auto *load =
          store ? dyn_cast<llvm::LoadInst>(store->getValueOperand()) : nullptr;
      if (load && module.getDataLayout().getTypeStoreSize(load->getType()) >=
                      kCopiedBytes)
        store->setOperand(0, llvm::IRBuilder<>(store).CreateFreeze(load));
    }
}

void gmem::keepWideShiftTests(llvm::Module &module) {
  using namespace llvm::PatternMatch;
  for (llvm::Function &function : module)
    for (llvm::Instruction &shift : llvm::instructions(function)) {
      if (!shift.isLogicalShift())
        continue;
      // The fold looks through casts, and an instruction reads 32 bits.
      llvm::Value *amount = shift.getOperand(1);
      unsigned bits = amount->getType()->getScalarSizeInBits();
      auto isTruncation = [](llvm::Value *value) {
        return match(value, m_ZExtOrSelf(m_Trunc(m_Value())));
      };
      if (!llvm::isPowerOf2_32(bits) ||
          llvm::computeKnownBits(amount, module.getDataLayout())
              .getMaxValue()
              .ult(bits) ||
          (bits <= 32 && !isTruncation(amount) &&
           llvm::none_of(amount->users(), isTruncation)))
        continue;
      shift.setOperand(1,
                       llvm::IRBuilder<>(&shift).CreateAnd(amount, bits - 1));
    }
}

void gmem::selectConvertedBits(llvm::Module &module) {
  using namespace llvm::PatternMatch;
  for (llvm::Function &function : module)
    for (llvm::Instruction &cast :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      llvm::Value *bit = nullptr;
      if (!match(&cast, m_UIToFP(m_ZExtOrSelf(m_Value(bit)))) ||
          !bit->getType()->isIntOrIntVectorTy(1))
        continue;
      cast.replaceAllUsesWith(llvm::IRBuilder<>(&cast).CreateSelect(
          bit, llvm::ConstantFP::get(cast.getType(), 1),
          llvm::ConstantFP::get(cast.getType(), 0)));
      cast.eraseFromParent();
    }
}

void gmem::widenOddGlobals(llvm::Module &module) {
  for (llvm::GlobalVariable &global : module.globals()) {
    llvm::Type *type = global.getValueType();
    if (!type->isIntegerTy() || global.isDeclaration())
      continue;
    llvm::Type *whole = llvm::Type::getIntNTy(
        module.getContext(),
        module.getDataLayout().getTypeAllocSizeInBits(type));
    auto *value = dyn_cast<llvm::ConstantInt>(global.getInitializer());
    if (whole != type)
      global.replaceInitializer(
          value
              ? llvm::ConstantInt::get(
                    whole, value->getValue().zext(whole->getIntegerBitWidth()))
              : llvm::UndefValue::get(whole));
  }
}

void gmem::padSharedBuffers(llvm::Module &module) {
  constexpr uint64_t kWidestLoad = 16;
  for (llvm::GlobalVariable &global : module.globals()) {
    if (global.getAddressSpace() != llvm::NVPTXAS::ADDRESS_SPACE_SHARED ||
        global.isDeclaration())
      continue;
    const llvm::DataLayout &layout = module.getDataLayout();
    llvm::Align alignment = layout.getPreferredAlign(&global);
    uint64_t size = layout.getTypeAllocSize(global.getValueType());
    uint64_t padded =
        llvm::alignTo(size, std::min(alignment.value(), kWidestLoad));
    if (padded == size)
      continue;
    global.setAlignment(alignment);
    global.replaceInitializer(llvm::UndefValue::get(llvm::ArrayType::get(
        llvm::Type::getInt8Ty(module.getContext()), padded)));
  }
}

namespace {
/// Runs the passes that are fast enough for a module's largest function.
class LinearPassManager : public llvm::legacy::PassManager {
public:
  explicit LinearPassManager(const llvm::Module &module) {
    for (const llvm::Function &function : module)
      blocks = std::max(blocks, function.size());
  }

  void add(llvm::Pass *pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    if (!isTooSlow(pass->getPassName(), blocks))
      PassManager::add(owned.release());
  }

private:
  size_t blocks = 0;
};
} // namespace

void gmem::writePtx(llvm::Module &module, llvm::TargetMachine &machine,
                    llvm::raw_pwrite_stream &os) {
  LinearPassManager passes(module);
  machine.addPassesToEmitFile(passes, os, nullptr,
                              llvm::CodeGenFileType::AssemblyFile);
  passes.run(module);
}
