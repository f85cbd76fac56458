//===- ShortAtomics.cpp - Atomics of 16 bits ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The only 16-bit atomic that LLVM 22.1 emits as such is the addition of
// floats. It does every other one on the enclosing 32-bit word, which may reach
// past the end of an array:
//
//   array of 3 x i16     | a a b b | c c . . |
//   atomic on c, LLVM                ^^^^^^^
//   atomic on c, here                ^^^
//
// Here each becomes PTX's own `atom.cas.b16`, in a loop where needed.
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/AtomicExpandUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace mlir;
using llvm::AtomicOrdering;

static StringRef getScope(llvm::LLVMContext &context, llvm::SyncScope::ID id) {
  StringRef name = context.getSyncScopeName(id).value_or("");
  if (name == "block" || name == "singlethread")
    return "cta";
  if (name == "device")
    return "gpu";
  return name == "cluster" ? "cluster" : "sys";
}

/// Builds an `atom.cas.b16`, and returns what the element held.
static llvm::Value *buildSwap(llvm::IRBuilderBase &builder,
                              llvm::Value *pointer, llvm::Value *expected,
                              llvm::Value *desired, AtomicOrdering ordering,
                              llvm::SyncScope::ID id) {
  StringRef scope = getScope(builder.getContext(), id);
  std::string text;
  if (ordering == AtomicOrdering::SequentiallyConsistent)
    text = ("fence.sc." + scope + "; ").str();
  text += (Twine(ordering == AtomicOrdering::Monotonic ? "atom.relaxed."
                                                       : "atom.acq_rel.") +
           scope + ".cas.b16 $0, [$1], $2, $3;")
              .str();
  llvm::Type *bits = builder.getInt16Ty();
  llvm::Type *generic = builder.getPtrTy();
  auto *code = llvm::InlineAsm::get(
      llvm::FunctionType::get(bits, {generic, bits, bits}, /*isVarArg=*/false),
      text, "=h,l,h,h,~{memory}", /*hasSideEffects=*/true);
  return builder.CreateCall(code,
                            {builder.CreateAddrSpaceCast(pointer, generic),
                             builder.CreateBitCast(expected, bits),
                             builder.CreateBitCast(desired, bits)});
}

static void expand(llvm::AtomicCmpXchgInst *swap) {
  llvm::IRBuilder<> builder(swap);
  llvm::Value *expected = swap->getCompareOperand();
  llvm::Value *old = buildSwap(
      builder, swap->getPointerOperand(), expected, swap->getNewValOperand(),
      swap->getMergedOrdering(), swap->getSyncScopeID());
  llvm::Value *pair = builder.CreateInsertValue(
      llvm::PoisonValue::get(swap->getType()), old, 0);
  swap->replaceAllUsesWith(
      builder.CreateInsertValue(pair, builder.CreateICmpEQ(old, expected), 1));
  swap->eraseFromParent();
}

static void expand(llvm::AtomicRMWInst *update) {
  llvm::expandAtomicRMWToCmpXchg(
      update,
      [](llvm::IRBuilderBase &builder, llvm::Value *pointer,
         llvm::Value *expected, llvm::Value *desired, llvm::Align,
         AtomicOrdering ordering, llvm::SyncScope::ID id,
         llvm::Value *&succeeded, llvm::Value *&found, llvm::Instruction *) {
        llvm::Value *old =
            buildSwap(builder, pointer, expected, desired, ordering, id);
        succeeded = builder.CreateICmpEQ(
            old, builder.CreateBitCast(expected, old->getType()));
        found = builder.CreateBitCast(old, expected->getType());
      });
}

void gmem::expandShortAtomics(llvm::Module &module, const Chip &chip) {
  // PTX has no atomics on a thread's own memory, and LLVM makes them plain.
  auto isShort = [](llvm::Value *value, llvm::Value *pointer) {
    return value->getType()->getPrimitiveSizeInBits() == 16 &&
           !isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer));
  };
  for (llvm::Function &function : module)
    for (llvm::Instruction *instruction : llvm::to_vector(
             llvm::make_pointer_range(llvm::instructions(function)))) {
      if (auto *swap = dyn_cast<llvm::AtomicCmpXchgInst>(instruction)) {
        if (isShort(swap->getCompareOperand(), swap->getPointerOperand()))
          expand(swap);
        continue;
      }
      auto *update = dyn_cast<llvm::AtomicRMWInst>(instruction);
      if (!update || !isShort(update, update->getPointerOperand()))
        continue;
      bool isNative =
          update->getOperation() == llvm::AtomicRMWInst::FAdd &&
          (update->getType()->isHalfTy() || chip.has(Feature::AtomicAddBF16));
      if (!isNative)
        expand(update);
    }
}
