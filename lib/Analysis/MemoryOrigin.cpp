//===- MemoryOrigin.cpp - Where a memref's memory lies --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A memref or pointer with no address space may point anywhere. This file
// follows it back through views and control flow to its sources. It is global
// only if all of them are:
//
//   kernel argument --> subview --> scf.if result     Global
//   alloca ----------> cast                           Other
//   result of a call                                  Unknown
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/MemoryOrigin.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/MemorySpace.h"
#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::gmem;

/// What a value says of itself, without a look at what it is made from.
static std::optional<MemoryOrigin> getOwnOrigin(Value value) {
  if (auto memref = dyn_cast<BaseMemRefType>(value.getType());
      memref && memref.getMemorySpace())
    return isGlobalSpace(memref.getMemorySpace()) ? MemoryOrigin::Global
                                                  : MemoryOrigin::Other;
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(value.getType());
      pointer && pointer.getAddressSpace())
    return pointer.getAddressSpace() == Space::Global ? MemoryOrigin::Global
                                                      : MemoryOrigin::Other;
  if (isa_and_present<memref::AllocaOp, LLVM::AllocaOp>(value.getDefiningOp()))
    return MemoryOrigin::Other;
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return std::nullopt;
  auto function = dyn_cast<gpu::GPUFuncOp>(argument.getOwner()->getParentOp());
  if (!function)
    return std::nullopt;
  if (argument.getArgNumber() >= function.getNumArguments())
    return MemoryOrigin::Other;
  return function.isKernel() ? MemoryOrigin::Global : MemoryOrigin::Unknown;
}

/// Workaround (MLIR 22.1): `getControlFlowPredecessors` counts the counter of
/// an `scf.for` among the values that it hands on, and so reads past their end.
static std::optional<SmallVector<Value>> getPredecessors(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return getControlFlowPredecessors(value);
  auto parent =
      dyn_cast<RegionBranchOpInterface>(argument.getOwner()->getParentOp());
  RegionBranchSuccessorMapping flows;
  if (parent)
    parent.getSuccessorOperandInputMapping(flows);
  SmallVector<Value> sources;
  for (auto &[operand, receivers] : flows)
    if (llvm::is_contained(receivers, value))
      sources.push_back(operand->get());
  return sources.empty() ? std::nullopt : std::optional(sources);
}

MemoryOrigin gmem::getMemoryOrigin(Value memory) {
  MemoryOrigin all = MemoryOrigin::Global;
  walkSlice(memory, [&](Value value) {
    std::optional<MemoryOrigin> own = getOwnOrigin(value);
    Operation *op = value.getDefiningOp();
    if (!own) {
      if (auto view = dyn_cast_if_present<ViewLikeOpInterface>(op))
        return WalkContinuation::advanceTo(view.getViewSource());
      if (isa_and_present<ViewOp, LLVM::GEPOp, memref::TransposeOp>(op))
        return WalkContinuation::advanceTo(op->getOperand(0));
      if (auto sources = getPredecessors(value))
        return WalkContinuation::advanceTo(*sources);
    }
    if (own != MemoryOrigin::Global)
      all = own.value_or(MemoryOrigin::Unknown);
    return all == MemoryOrigin::Other ? WalkContinuation::interrupt()
                                      : WalkContinuation::skip();
  });
  return all;
}
