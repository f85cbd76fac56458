//===- TileLayout.cpp - Layouts and the strategies that serve them --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Support/Assert.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;

TileLayoutAttr TileLayoutAttr::get(MLIRContext *context, Layout keyword,
                                   unsigned threads, unsigned items,
                                   unsigned rotatedRun) {
  if (keyword == Layout::Rotated)
    return get(context, threads, items, rotatedRun, /*rotated=*/true);
  // One thread holds all elements in order, whatever the keyword.
  bool isBlocked = keyword == Layout::Blocked || threads == 1;
  return get(context, threads, items, isBlocked ? items : 1, /*rotated=*/false);
}

LogicalResult
TileLayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                       unsigned threads, unsigned items, unsigned run, bool) {
  if (!threads || !items || !run || items % run != 0)
    return emitError() << "a layout needs threads, items, and a run that "
                          "divides the items";
  return success();
}

Int TileLayoutAttr::getPosition(Int thread, unsigned item, Int shift) const {
  GMEM_ASSERT(item < getItems(), "the thread has no such item");
  GMEM_ASSERT(getRotated() != shift.isNull(), "only rotation takes a shift");
  unsigned run = getRun();
  Int start = getRotated() ? shift + thread * run : thread * run;
  Int position = start + (item / run * run * getThreads() + item % run);
  // The shift is below the run, so only a thread's last run can wrap round.
  if (!getRotated() || item + run < getItems())
    return position;
  return (position < getSize()).select(position, position - getSize());
}

PlanAttr TileOpInterface::getPlan() {
  return (*this)->getAttrOfType<PlanAttr>(WarpDialect::kPlanAttrName);
}

ScratchAttr TileOpInterface::getScratch() {
  return (*this)->getAttrOfType<ScratchAttr>(WarpDialect::kScratchAttrName);
}

template <typename Op>
static TileLayoutAttr getAccessLayout(Op op) {
  return TileLayoutAttr::get(op.getContext(), op.getLayout(), op.getNumLanes(),
                             gmem::countElements(op.getValueType()),
                             op.getRun().value_or(1));
}

TileLayoutAttr LoadOp::getTileLayout() { return getAccessLayout(*this); }

TileLayoutAttr StoreOp::getTileLayout() { return getAccessLayout(*this); }

TileLayoutAttr AtomicOp::getTileLayout() { return getAccessLayout(*this); }

TileLayoutAttr ExchangeOp::getTileLayout() {
  return TileLayoutAttr::get(getContext(), getLayout(),
                             countThreads(*this, getWidth()),
                             getType().getNumElements());
}

TileLayoutAttr PositionsOp::getTileLayout() {
  return TileLayoutAttr::get(getContext(), Layout::Rotated,
                             countThreads(*this, getWidth()),
                             getType().getNumElements(), getRun());
}

template <typename Op>
static bool accessAllows(Op op, Strategy strategy, bool isOrdered) {
  TileLayoutAttr layout = op.getTileLayout();
  // A mask is about a thread's own items, and an ordering holds only for the
  // thread that makes the access.
  if (op.getMask() || isOrdered)
    return strategy == Strategy::Direct ||
           (strategy == Strategy::Vectorized && layout.isBlocked());
  // Only shared memory can bring a block's stripes together.
  if (getGroup(op) && layout.isStriped())
    return strategy == Strategy::Direct || strategy == Strategy::Transpose;
  return !layout.getRotated() || strategy == Strategy::Direct ||
         strategy == Strategy::Shuffle;
}

bool LoadOp::allowsStrategy(Strategy strategy) {
  return accessAllows(*this, strategy, getOrder().has_value());
}

bool StoreOp::allowsStrategy(Strategy strategy) {
  return accessAllows(*this, strategy, getOrder().has_value());
}

bool AtomicOp::allowsStrategy(Strategy strategy) {
  return strategy != Strategy::Transpose &&
         accessAllows(*this, strategy,
                      getOrder().value_or(gmem::Ordering::Relaxed) !=
                          gmem::Ordering::Relaxed);
}

bool ExchangeOp::allowsStrategy(Strategy strategy) {
  return strategy == Strategy::Transpose ||
         (strategy == Strategy::Shuffle && !getRanks() && !getGroup(*this));
}
