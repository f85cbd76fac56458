//===- ClusterLoads.cpp - Issuing loads early -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMCLUSTERLOADSPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Bounds the registers that loads in flight take.
static constexpr int64_t kMaxBytesInFlight = 128;

static int64_t getLoadedBytes(AccessOpInterface op) {
  auto vector = dyn_cast<VectorType>(op.getValueType());
  return std::max<int64_t>(4, (vector ? vector.getNumElements() : 1) *
                                  op.getElementBytes());
}

static void cluster(Block &block) {
  // The loads so far, and the arithmetic that waits for them.
  DenseSet<Operation *> pending;
  SmallVector<Operation *> waiting;
  size_t numOvertaken = 0;
  Operation *last = nullptr;
  int64_t bytes = 0;
  auto flush = [&] {
    for (Operation *op :
         llvm::reverse(ArrayRef(waiting).take_front(numOvertaken)))
      op->moveAfter(last);
    pending.clear();
    waiting.clear();
    numOvertaken = bytes = 0;
  };

  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    bool waits = llvm::any_of(op->getOperands(), [&](Value operand) {
      return pending.contains(operand.getDefiningOp());
    });
    if (isPlainLoad(op)) {
      int64_t more = getLoadedBytes(cast<AccessOpInterface>(op));
      if (waits || bytes + more > kMaxBytesInFlight)
        flush();
      bytes += more;
      pending.insert(op);
      numOvertaken = waiting.size();
      last = op;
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
    getOperation()->walk([](Block *block) { cluster(*block); });
  }
};
} // namespace
