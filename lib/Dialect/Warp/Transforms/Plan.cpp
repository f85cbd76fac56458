//===- Plan.cpp - Decides how each tile moves -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Four things are decided here, and each is left in the IR:
//
// - the strategy of each tile, from the cost model in TilePlan.cpp;
// - whether a ragged store's last sector is prefetched (TilePrefetch.cpp);
// - which stores stand together, so that one test serves their addresses;
// - where each load waits for memory. That is as late as possible, so that
//   independent loads are in flight together:
//
//     as written          as planned
//     a = load            a' = load            issue a
//     b = load            b' = load            issue b
//                         a = finish_load a'   wait for a, and deal it out
//                         b = finish_load b'   wait for b, and deal it out
//     a + b               a + b
//
//===----------------------------------------------------------------------===//

#include "Steps.h"
#include "Tile.h"
#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Tuning.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Remarks.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPPLANPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;

/// The bytes of shared memory a thread that a tile may take unasked. None if
/// the block's size is unknown, or if the kernel's own buffers might then not
/// fit.
static unsigned getScratchBudget(FunctionOpInterface function) {
  // What rounding, and the alignment of other buffers, may add.
  constexpr unsigned kSlackPerThread = 16;
  constexpr uint64_t kLimit = gmem::Chip::kMaxStaticSharedBytes;
  std::optional<int64_t> threads = getKnownBlockThreads(function);
  if (!threads || !isa<gpu::GPUFuncOp>(*function))
    return 0;
  uint64_t used = gmem::SharedMemoryUse(function).totalBytes.value_or(kLimit);
  uint64_t room =
      (kLimit - std::min(used, kLimit)) / llvm::alignTo(*threads, kWarpSize);
  return std::clamp<int64_t>(room - kSlackPerThread, 0,
                             gmem::Tuning::get().tileScratchBytes);
}

/// Tiles of one kind mostly lie alike, and so share their set-up.
using TileKind = std::tuple<Block *, OperationName, Attribute, Value>;

static TileKind getKind(TileOpInterface op) {
  auto access = dyn_cast<gmem::AccessOpInterface>(*op);
  return {op->getBlock(), op->getName(), op.getTileLayout(),
          access ? access.getBase() : Value()};
}

static PlanAttr pickPlan(TileOpInterface op, unsigned scratchBudget,
                         bool isOneOfMany) {
  if (auto exchange = dyn_cast<ExchangeOp>(*op))
    return PlanAttr::get(
        op.getContext(), op.getTileLayout(),
        exchange.getStrategy().value_or(op.allowsStrategy(Strategy::Shuffle)
                                            ? Strategy::Shuffle
                                            : Strategy::Transpose),
        /*vectorized_if_aligned=*/false);
  TilePlan plan = TilePlan::get(cast<gmem::AccessOpInterface>(*op),
                                scratchBudget, isOneOfMany);
  return PlanAttr::get(op.getContext(), op.getTileLayout(), plan.strategy,
                       plan.prefersVectors, plan.hasSectorEdges);
}

static void remarkOnPlan(TileOpInterface op) {
  if (!op.getContext()->getRemarkEngine())
    return;
  PlanAttr plan = op.getPlan();
  auto report = remark::passed(
      op.getLoc(), remark::RemarkOpts::name("Plan").category("warp"));
  report << remark::metric("Strategy", stringifyEnum(plan.getStrategy()));
  if (plan.getVectorizedIfAligned())
    report << remark::add("vectorized where a run-time test finds the address "
                          "aligned");
}

/// The first op after `load` that needs it, or that it cannot be moved past.
static Operation *findFinishPoint(Operation *load) {
  // Keeps the search linear. Loads further apart gain little.
  constexpr unsigned kMaxDistance = 256;
  Operation *op = load->getNextNode();
  for (unsigned i = 0;
       op && i < kMaxDistance && gmem::isPlainLoad(load) &&
       (gmem::isPlainLoad(op) || gmem::canLoadsOvertake(op)) &&
       !llvm::is_contained(op->getOperands(), load->getResult(0));
       ++i)
    op = op->getNextNode();
  return op;
}

/// Moves stores down to the next one that can share their test.
static void gatherStores(ArrayRef<TileOpInterface> tiles) {
  // These keep the search linear, and the waiting values in few registers.
  constexpr unsigned kMaxDistance = 256, kMaxBytes = 64;
  unsigned waiting = 0;
  for (TileOpInterface op : llvm::reverse(tiles)) {
    if (!sharesTest(op, op))
      continue;
    Operation *next = op->getNextNode();
    for (unsigned i = 0; next && i < kMaxDistance && isPure(next); ++i)
      next = next->getNextNode();
    unsigned bytes = TilePlan::getRecorded(cast<StoreOp>(*op)).getLaneBytes();
    if (waiting + bytes <= kMaxBytes && sharesTest(op, next))
      op->moveBefore(next);
    else
      waiting = 0;
    waiting += bytes;
  }
}

void warp::planTiles(FunctionOpInterface function) {
  SmallVector<TileOpInterface> tiles;
  function.walk([&](TileOpInterface op) {
    if (!op.getPlan())
      tiles.push_back(op);
  });
  if (tiles.empty())
    return;
  function->removeAttr(WarpDialect::kSynchronizedAttrName);
  unsigned scratchBudget = getScratchBudget(function);
  constexpr unsigned kManyTiles = 3;
  DenseMap<TileKind, unsigned> counts;
  for (TileOpInterface op : tiles)
    ++counts[getKind(op)];
  for (TileOpInterface op : tiles) {
    op->setAttr(WarpDialect::kPlanAttrName,
                pickPlan(op, scratchBudget, counts[getKind(op)] >= kManyTiles));
    remarkOnPlan(op);
    if (auto store = dyn_cast<StoreOp>(*op))
      prefetchLastSector(store);
  }
  gatherStores(tiles);

  // All points are found first, as a `finish_load` would end a later search.
  SmallVector<std::pair<LoadOp, Operation *>> delayed;
  for (TileOpInterface op : tiles)
    if (auto load = dyn_cast<LoadOp>(*op); load && getExchangePoint(op) == op)
      delayed.emplace_back(load, findFinishPoint(load));
  for (auto [load, point] : delayed) {
    if (!point || load->getNextNode() == point)
      continue;
    OpBuilder builder(point);
    auto finish = FinishLoadOp::create(builder, load.getLoc(), load);
    load.getResult().replaceAllUsesExcept(finish, finish);
  }
}

namespace {
struct PlanPass : warp::impl::WarpPlanPassBase<PlanPass> {
  void runOnOperation() override {
    llvm::for_each(getFunctions(getOperation()), planTiles);
  }
};
} // namespace
