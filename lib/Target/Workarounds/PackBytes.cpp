//===- PackBytes.cpp - Four bytes into a word -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A byte lives in a 16-bit register. LLVM 22.1 widens each with zeros before it
// permutes four into a word, and ptxas keeps those instructions, so a word
// takes seven. Joining the registers in pairs first takes three:
//
//   a .  b .   c .  d .     four registers
//   a . b .    c . d .      two moves
//   a b c d                 one permute
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace mlir;

static constexpr unsigned kWordBytes = 4;

/// Whether a byte is in a register of its own. One that is still in a word is
/// better permuted from there.
static bool isLoose(llvm::Value *byte) {
  return isa_and_present<llvm::Instruction>(byte) &&
         !isa<llvm::ExtractElementInst>(byte);
}

/// Word `number` of the vector `bytes`, or null if LLVM packs that well.
static llvm::Value *pack(llvm::IRBuilder<> &builder, llvm::Value *bytes,
                         unsigned number) {
  SmallVector<llvm::Value *, kWordBytes> own;
  for (unsigned i = 0; i < kWordBytes; ++i)
    own.push_back(llvm::findScalarElement(bytes, number * kWordBytes + i));
  using namespace llvm::PatternMatch;
  if (own[0] && llvm::all_of(llvm::drop_begin(own), [](llvm::Value *byte) {
        return byte && match(byte, m_ZeroInt());
      }))
    return builder.CreateZExt(own[0], builder.getInt32Ty());
  if (llvm::count_if(own, isLoose) < 2)
    return nullptr;
  // The other bytes come from the vector into which these were inserted.
  for (llvm::Value *older = nullptr;
       match(bytes, m_InsertElt(m_Value(older), m_Value(), m_ConstantInt()));)
    bytes = older;
  for (auto [i, byte] : llvm::enumerate(own))
    if (!byte)
      byte = builder.CreateExtractElement(bytes, number * kWordBytes + i);
    else if (isa<llvm::UndefValue>(byte))
      byte = builder.getInt8(0);
  SmallVector<llvm::Type *, kWordBytes> types(kWordBytes, builder.getInt8Ty());
  llvm::CallInst *call = builder.CreateCall(
      llvm::InlineAsm::get(
          llvm::FunctionType::get(builder.getInt32Ty(), types, false),
          "{ .reg .b32 low, high; mov.b32 low, {$1, $2}; "
          "mov.b32 high, {$3, $4}; prmt.b32 $0, low, high, 0x6420; }",
          "=r,h,h,h,h", /*hasSideEffects=*/false),
      own);
  call->setDoesNotAccessMemory();
  return call;
}

void gmem::packBytes(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &cast :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      if (!isa<llvm::BitCastInst>(cast) ||
          !cast.getType()->isIntOrIntVectorTy(32) ||
          !cast.getType()->isVectorTy() ||
          !cast.getOperand(0)->getType()->isIntOrIntVectorTy(8))
        continue;
      llvm::IRBuilder<> builder(cast.getNextNode());
      SmallVector<llvm::Use *> uses(llvm::make_pointer_range(cast.uses()));
      llvm::Value *words = &cast;
      unsigned count =
          llvm::cast<llvm::FixedVectorType>(cast.getType())->getNumElements();
      for (unsigned i = 0; i < count; ++i)
        if (llvm::Value *word = pack(builder, cast.getOperand(0), i))
          words = builder.CreateInsertElement(words, word, i);
      for (llvm::Use *use : uses)
        use->set(words);
    }
}
