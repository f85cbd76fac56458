//===- UnrollLoads.cpp - More loads in flight in loops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMUNROLLLOADSPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static uint64_t pickFactor(scf::ForOp loop) {
  constexpr int64_t kWantedBytes = 64;
  constexpr size_t kMostOps = 32;
  if (!loop.getInductionVar().getType().isIndex() || loop.getUnsignedCmp() ||
      !llvm::hasNItemsOrLess(*loop.getBody(), kMostOps))
    return 1;
  // Upstream's unrolling aborts unless it can count a constant loop's turns.
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  std::optional<int64_t> start = getConstantIntValue(loop.getLowerBound());
  if (step.value_or(1) < 1 || !llvm::isInt<32>(step.value_or(1)) ||
      !llvm::isUInt<32>(start.value_or(0)))
    return 1;
  int64_t bytes = 0;
  for (Operation &op : loop.getBody()->without_terminator()) {
    auto load = dyn_cast<LoadOp>(op);
    AccessOpInterface access = load;
    if (load && isPlainLoad(load) && !load.getAlignment() &&
        !load.getProvenAttr() && access.getLength() > 1)
      bytes += access.getLength() * access.getElementBytes();
    else if (!canLoadsOvertake(&op))
      return 1;
  }
  return bytes ? std::clamp<int64_t>(kWantedBytes / bytes, 1, 4) : 1;
}

namespace {
struct UnrollLoadsPass : gmem::impl::GMemUnrollLoadsPassBase<UnrollLoadsPass> {
  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation()->walk([&](scf::ForOp loop) {
      if (pickFactor(loop) > 1)
        loops.push_back(loop);
    });
    for (scf::ForOp loop : loops) {
      // Upstream's unrolling takes the number of turns not to be negative.
      OpBuilder builder(loop);
      loop.setUpperBound(builder.createOrFold<arith::MaxSIOp>(
          loop.getLoc(), loop.getUpperBound(), loop.getLowerBound()));
      (void)loopUnrollByFactor(loop, pickFactor(loop));
    }
  }
};
} // namespace
