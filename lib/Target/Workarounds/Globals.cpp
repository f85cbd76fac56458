//===- Globals.cpp - Globals that are declared wrongly --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "llvm/IR/Constants.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace mlir;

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
  constexpr uint64_t kWidestLoad = Chip::kAccess128Bytes;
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
