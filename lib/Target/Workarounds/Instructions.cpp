//===- Instructions.cpp - Instructions that are compiled wrongly ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace mlir;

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
      // NVPTX's fold looks through casts, and a PTX shift reads 32 bits of its
      // amount. So the fold is safe only if the amount is no wider than that
      // and is never truncated.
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
