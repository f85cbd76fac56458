//===- Addresses.cpp - Mends to upstream's addresses ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Addresses.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gmem;

/// Whether a term of the address of a `memref.load` or `store` may be negative.
static bool mayStepBack(Operation *op) {
  if (!isa<memref::LoadOp, memref::StoreOp>(op))
    return false;
  auto type =
      cast<MemRefType>(op->getOperand(isa<memref::StoreOp>(op)).getType());
  // A dynamic stride may be negative. `ShapedType::kDynamic` is negative too,
  // so one test finds both.
  return op->hasAttr(GMemDialect::kCrossesRowsAttrName) ||
         (!type.getLayout().isIdentity() &&
          llvm::any_of(type.getStridesAndOffset().first,
                       [](int64_t stride) { return stride < 0; }));
}

DenseSet<Location> gmem::findNegativeTerms(Operation *root) {
  DenseSet<Location> locations;
  root->walk([&](Operation *op) {
    if (mayStepBack(op))
      locations.insert(op->getLoc());
  });
  return locations;
}

void gmem::allowNegativeTerms(Operation *root,
                              const DenseSet<Location> &locations) {
  root->walk([&](Operation *op) {
    if (!locations.contains(op->getLoc()))
      return;
    if (auto step = dyn_cast<LLVM::GEPOp>(op))
      step.setNoWrapFlags(step.getNoWrapFlags() & ~LLVM::GEPNoWrapFlags::nuw);
    auto drop = [](auto term) {
      term.setOverflowFlags(term.getOverflowFlags() &
                            ~LLVM::IntegerOverflowFlags::nuw);
    };
    llvm::TypeSwitch<Operation *>(op).Case<LLVM::AddOp, LLVM::MulOp>(drop);
  });
}

static bool isOnlyAccessed(Value pointer) {
  return llvm::all_of(pointer.getUsers(), [&](Operation *user) {
    if (auto call = dyn_cast<LLVM::CallOp>(user))
      return call.getCallee() == "vprintf" ||
             call.getCallee().value_or("").starts_with("__nv_");
    if (auto store = dyn_cast<LLVM::StoreOp>(user))
      return store.getValue() != pointer;
    return isa<LLVM::LoadOp>(user) ||
           (isa<LLVM::GEPOp>(user) && isOnlyAccessed(user->getResult(0)));
  });
}

void gmem::hoistAllocas(Operation *root) {
  root->walk([](LLVM::AllocaOp op) {
    Block &entry = op->getParentRegion()->front();
    if (op->getBlock() == &entry ||
        !matchPattern(op.getArraySize(), m_Constant()) || !isOnlyAccessed(op))
      return;
    op->moveBefore(&entry.front());
    Operation *count = OpBuilder(op).clone(*op.getArraySize().getDefiningOp());
    op.getArraySizeMutable().set(count->getResult(0));
  });
}
