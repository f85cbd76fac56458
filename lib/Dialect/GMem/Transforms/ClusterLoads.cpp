//===- ClusterLoads.cpp - Issuing loads early -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thread does not wait at a load, but at the first use of its result. So
// loads overlap only if no such use stands between them. This pass moves the
// arithmetic on loaded values down past the loads that follow:
//
//   %a = gmem.load ...              %a = gmem.load ...
//   %x = arith.mulf %a, %a    =>    %b = gmem.load ...
//   %b = gmem.load ...              %x = arith.mulf %a, %a
//
// A raised store moves down too, past loads that do not conflict with it. A
// *cluster* of loads ends at any other op that loads may not overtake, at a
// load that depends on the cluster, or when the loads would take too many
// registers.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Overlap.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "gmem/Support/Types.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMCLUSTERLOADSPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Bounds the registers that loads in flight take.
static constexpr int64_t kMaxBytesInFlight = 128;

static int64_t getLoadedBytes(AccessOpInterface op) {
  return std::max<int64_t>(4, countElements(op.getValueType()) *
                                  op.getElementBytes());
}

static void cluster(Block &block, OverlapAnalysis &overlap) {
  // The loads so far, and the arithmetic that waits for them.
  DenseSet<Operation *> pending;
  SmallVector<Operation *> waiting;
  MemoryUse stores;
  size_t numOvertaken = 0;
  Operation *last = nullptr;
  int64_t bytes = 0;
  auto flush = [&] {
    for (Operation *op :
         llvm::reverse(ArrayRef(waiting).take_front(numOvertaken)))
      op->moveAfter(last);
    pending.clear();
    waiting.clear();
    stores = {};
    numOvertaken = bytes = 0;
  };

  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    bool waits = llvm::any_of(op->getOperands(), [&](Value operand) {
      return pending.contains(operand.getDefiningOp());
    });
    if (isPlainLoad(op)) {
      int64_t more = getLoadedBytes(cast<AccessOpInterface>(op));
      if (waits || bytes + more > kMaxBytesInFlight ||
          (!stores.empty() && stores.conflictsWith(*overlap.getAccess(op))))
        flush();
      bytes += more;
      pending.insert(op);
      numOvertaken = waiting.size();
      last = op;
    } else if (waits && isa<StoreOp>(op) &&
               op->hasAttr(GMemDialect::kRaisedAttrName) &&
               overlap.getAccess(op)) {
      stores.accesses.push_back(*overlap.getAccess(op));
      waiting.push_back(op);
    } else if (!canLoadsOvertake(op) || (waits && !isMemoryEffectFree(op))) {
      flush();
    } else if (waits) {
      pending.insert(op);
      waiting.push_back(op);
    }
  }
  flush();
}

namespace {
struct ClusterLoadsPass
    : gmem::impl::GMemClusterLoadsPassBase<ClusterLoadsPass> {
  void runOnOperation() override {
    OverlapAnalysis overlap;
    getOperation()->walk([&](Block *block) { cluster(*block, overlap); });
  }
};
} // namespace
