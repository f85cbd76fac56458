//===- ReuseAccesses.cpp - Repeated loads and dead stores -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `gmem` access becomes inline PTX, which LLVM must take to change any
// memory. So this pass does for straight code what LLVM would have done,
// wherever no access in between conflicts:
//
//   a = load x[i]; b = load x[i]          b is a
//   store v, x[i]; b = load x[i]          b is v
//   store v, x[i]; store w, x[i]          the first store goes
//
//===----------------------------------------------------------------------===//

#include "Forwarding.h"
#include "gmem/Analysis/Overlap.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMREUSEACCESSESPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// How many accesses are remembered, which keeps the time linear.
static constexpr size_t kWindow = 256;

static void remember(SmallVectorImpl<MemoryAccess> &list,
                     const MemoryAccess &access) {
  if (list.size() == kWindow)
    list.erase(list.begin());
  list.push_back(access);
}

static Value getFill(const MemoryAccess &access) {
  auto load = dyn_cast<LoadOp>(access.op);
  return load ? load.getFill() : Value();
}

namespace {
class Reuser {
public:
  /// `known` are the accesses whose values memory still holds.
  void visit(Block &block, SmallVector<MemoryAccess, 0> known);
  ~Reuser() {
    for (Operation *op : dead)
      op->erase();
  }

private:
  void visitRegions(Operation &op, ArrayRef<MemoryAccess> known);

  OverlapAnalysis overlap;
  /// These are erased last, as the analysis may have seen them.
  SmallVector<Operation *> dead;
};
} // namespace

void Reuser::visitRegions(Operation &op, ArrayRef<MemoryAccess> known) {
  if (op.mightHaveTrait<OpTrait::IsIsolatedFromAbove>())
    known = {};
  for (Region &region : op.getRegions())
    for (Block &block : region)
      visit(block, SmallVector<MemoryAccess, 0>(known));
}

void Reuser::visit(Block &block, SmallVector<MemoryAccess, 0> known) {
  // The stores whose values nothing has read yet.
  SmallVector<MemoryAccess, 0> unread;
  for (Operation &op : block) {
    MemoryUse use = overlap.getUse(&op);
    std::optional<MemoryAccess> access = overlap.getAccess(&op);
    if (access && !access->isRewritable())
      access.reset();
    if (access && !access->isWrite) {
      const auto *same = llvm::find_if(known, [&](const MemoryAccess &earlier) {
        return earlier.isSameAs(*access) &&
               (!access->isGuarded() || earlier.isWrite ||
                getFill(earlier) == getFill(*access));
      });
      if (same != known.end()) {
        ImplicitLocOpBuilder builder(op.getLoc(), &op);
        access->value.replaceAllUsesWith(
            same->isWrite ? buildForwarded(builder, &op, same->value)
                          : same->value);
        dead.push_back(&op);
        continue;
      }
    }
    if (!use.empty()) {
      llvm::erase_if(unread, [&](const MemoryAccess &store) {
        if (access && access->isWrite && access->isSameAs(store))
          dead.push_back(store.op);
        return use.conflictsWith(store);
      });
      llvm::erase_if(known, [&](MemoryAccess earlier) {
        earlier.isWrite = false;
        return use.conflictsWith(earlier);
      });
    }
    visitRegions(op, known);
    if (access)
      remember(known, *access);
    if (access && access->isWrite && access->origin == MemoryOrigin::Global)
      remember(unread, *access);
  }
}

namespace {
struct ReuseAccessesPass
    : gmem::impl::GMemReuseAccessesPassBase<ReuseAccessesPass> {
  void runOnOperation() override {
    getOperation()->walk([](FunctionOpInterface function) {
      if (!hasRewritableAccess(function))
        return;
      Reuser reuser;
      for (Block &block : function.getFunctionBody())
        reuser.visit(block, {});
    });
  }
};
} // namespace
