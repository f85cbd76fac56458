//===- EarlyStart.cpp - Overlapping the launch before ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A kernel that is launched *early* starts while the one before it in its
// stream is still ending. It may read its parameters and compute addresses, but
// must wait before it touches memory:
//
//   kernel before   ... stores | flush |
//   this kernel          | set-up | wait| loads ...
//
// The wait stands as late as it can on each path, as ptxas would move the
// set-up behind one in the entry block. Right after it, the kernel lets the
// next one start in the same way. If it did so before, the next could run
// beside the kernel before this one, whose results it may read without a wait.
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace mlir;

/// ptxas may move a load through the read-only cache up past the wait.
static bool mayLoadReadOnly(const llvm::Function &kernel) {
  auto isPromised = [](const llvm::Argument &a) { return a.hasNoAliasAttr(); };
  return llvm::any_of(kernel.args(), isPromised) ||
         llvm::any_of(llvm::instructions(kernel), [](const auto &instruction) {
           return gmem::getInlinePtx(instruction).contains(".nc") ||
                  instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load);
         });
}

bool gmem::waitForEarlierLaunch(llvm::Function &kernel) {
  if (mayLoadReadOnly(kernel))
    return false;
  llvm::InlineAsm *wait = llvm::InlineAsm::get(
      llvm::FunctionType::get(llvm::Type::getVoidTy(kernel.getContext()),
                              /*isVarArg=*/false),
      "griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;", "~{memory}",
      /*hasSideEffects=*/true);
  // The blocks that a thread may come to without having waited. One that has
  // waited on another path only waits again.
  llvm::SetVector<llvm::BasicBlock *> open;
  open.insert(&kernel.getEntryBlock());
  for (size_t i = 0; i < open.size(); ++i) {
    auto first = llvm::find_if(*open[i], [](llvm::Instruction &instruction) {
      return instruction.mayReadFromMemory() ||
             instruction.mayHaveSideEffects() ||
             isa<llvm::ReturnInst>(instruction);
    });
    if (first == open[i]->end())
      open.insert_range(llvm::successors(open[i]));
    else
      llvm::IRBuilder<>(&*first).CreateCall(wait);
  }
  return true;
}
