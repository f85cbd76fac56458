//===- CodeGen.cpp - LLVM IR to PTX text ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"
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
  if (hasDynamicStack(module))
    ptx = std::max(ptx, Chip::kDynamicStackPtx);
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

StringRef gmem::getInlinePtx(const llvm::Instruction &instruction) {
  const auto *call = dyn_cast<llvm::CallInst>(&instruction);
  return call && call->isInlineAsm()
             ? cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString()
             : StringRef();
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

/// Whether `function` has a `gmem` access of several words.
static bool hasWideAccess(const llvm::Function &function) {
  return llvm::any_of(llvm::instructions(function), [](const auto &i) {
    StringRef text = gmem::getInlinePtx(i);
    return text.contains(".global") && text.contains(".v");
  });
}

namespace {
/// Runs the passes that are fast enough for a module's largest function, and
/// that do its accesses no harm.
class LinearPassManager : public llvm::legacy::PassManager {
public:
  explicit LinearPassManager(const llvm::Module &module) {
    for (const llvm::Function &function : module)
      blocks = std::max(blocks, function.size());
    hasAccesses = llvm::any_of(module, hasWideAccess);
  }

  void add(llvm::Pass *pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    // Workaround (LLVM 22.1): this pass gives the address of each narrow path a
    // 64-bit counter of its own, which doubles a loop's registers.
    bool isHarmful =
        hasAccesses && pass->getPassName() == "Loop Strength Reduction";
    if (!isHarmful && !isTooSlow(pass->getPassName(), blocks))
      PassManager::add(owned.release());
  }

private:
  size_t blocks = 0;
  bool hasAccesses = false;
};
} // namespace

void gmem::writePtx(llvm::Module &module, llvm::TargetMachine &machine,
                    llvm::raw_pwrite_stream &os) {
  LinearPassManager passes(module);
  machine.addPassesToEmitFile(passes, os, nullptr,
                              llvm::CodeGenFileType::AssemblyFile);
  passes.run(module);
}
