//===- NarrowAccesses.cpp - Where a wide access does not pay --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A masked vector of n elements is n predicated instructions, which is what
// upstream makes of it. To make it one, a kernel must first test its count and
// its address, and those tests take a dozen instructions. They do not pay for
//
//   - a vector of 2 elements;
//   - up to three vectors of 4 halves, or outside a loop of 4 words, if the
//     threads meet at a barrier;
//   - what is left for the original of a fast path.
//
// The copy of a long loop may drop the counts of such accesses all the same.
//
//===----------------------------------------------------------------------===//

#include "NarrowAccesses.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::gmem;

static bool isRaisedWithCount(AccessOpInterface op) {
  return op->hasAttr(GMemDialect::kRaisedAttrName) && op.getValid();
}

static void mark(Operation *op) {
  op->setAttr(GMemDialect::kNarrowAttrName, UnitAttr::get(op->getContext()));
}

NarrowMarker::NarrowMarker(Operation *function) : function(function) {
  function->walk([&](Operation *op) {
    threadsMeet |= isa<gpu::BarrierOp>(op) ||
                   isa_and_present<warp::WarpDialect>(op->getDialect());
  });
}

bool NarrowMarker::areAllShort(Block &block) const {
  constexpr int64_t kFewAccesses = 3;
  constexpr int64_t kFewElements = 4;
  auto accesses = llvm::to_vector(block.getOps<AccessOpInterface>());
  // In a loop, wide accesses of words repay their tests.
  unsigned widest = block.getParentOp() == function ? 4 : 2;
  return threadsMeet && accesses.size() <= kFewAccesses &&
         llvm::all_of(accesses, [&](AccessOpInterface op) {
           return op.getLength() <= kFewElements &&
                  (op.getElementBytes() <= widest || op.getLength() == 1);
         });
}

void NarrowMarker::markShort() const {
  function->walk([&](Block *block) {
    bool areShort = areAllShort(*block);
    for (auto op : block->getOps<AccessOpInterface>())
      if (isRaisedWithCount(op) && (areShort || op.getLength() <= 2))
        mark(op);
  });
}

void NarrowMarker::markEdge(AccessOpInterface op) const {
  // A load's later instructions hit in L1, but each of a store's goes to L2.
  // Each load of a long vector still visits all of the warp's cache lines.
  int64_t fewStores = threadsMeet ? 8 : 4;
  int64_t few = op.isRead() ? 2 * fewStores : fewStores;
  if (isRaisedWithCount(op) && op.getLength() <= few)
    mark(op);
}
