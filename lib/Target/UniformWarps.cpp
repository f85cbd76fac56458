//===- UniformWarps.cpp - Shows ptxas what a warp's lanes share -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The lanes of a warp differ only in the low five bits of their thread index,
// but ptxas takes all that comes from that index to differ by lane. It does
// know that a shuffle from a fixed lane gives every lane the same:
//
//   before   warp = tid.x >> 5
//   after    warp = shuffle(tid.x, lane 0) >> 5
//
// A tile's address is then computed once a warp, in uniform registers, and a
// bulk prefetch of it needs no loop over the lanes. Kernels without one gain
// nothing, and are left as they are.
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"

#include "gmem/Target/Hardware.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace mlir;
namespace Intrinsic = llvm::Intrinsic;

/// The uses of the thread's x index that do not depend on its lane.
static SmallVector<llvm::Use *> findWarpUses(llvm::Function &kernel) {
  llvm::DominatorTree dominators(kernel);
  llvm::AssumptionCache assumptions(kernel);
  llvm::DemandedBits demanded(kernel, assumptions, dominators);
  SmallVector<llvm::Use *> uses;
  for (llvm::Instruction &instruction : llvm::instructions(kernel)) {
    auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::nvvm_read_ptx_sreg_tid_x)
      continue;
    for (llvm::Use &use : call->uses())
      if (use.getUser()->getType()->isIntegerTy() &&
          !demanded.getDemandedBits(&use).intersects({32, gmem::kWarpSize - 1}))
        uses.push_back(&use);
  }
  return uses;
}

static bool hasBulkPrefetch(const llvm::Function &kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const auto &instruction) {
    return gmem::getInlinePtx(instruction).contains("cp.async.bulk.prefetch");
  });
}

void gmem::markUniformWarps(llvm::Function &kernel) {
  if (!hasBulkPrefetch(kernel))
    return;
  SmallVector<llvm::Use *> uses = findWarpUses(kernel);
  if (uses.empty())
    return;
  // All lanes are sure to be there only at the start.
  llvm::BasicBlock &entry = kernel.getEntryBlock();
  llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  llvm::Value *own =
      builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  llvm::Value *first =
      builder.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                              {builder.getInt32(~0U), own, builder.getInt32(0),
                               builder.getInt32(kWarpSize - 1)});
  for (llvm::Use *use : uses)
    use->set(first);
}
