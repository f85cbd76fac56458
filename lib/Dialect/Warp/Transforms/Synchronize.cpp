//===- Synchronize.cpp - Decides which threads wait, and where ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tiles need a `warp.sync` for two reasons.
//
// A tile may be stored back where it was loaded from. If the two ops give an
// element to different lanes, the store could overtake the load:
//
//   element           0 1 2 3 4 5 6 7
//   loaded by lane    0 0 1 1 2 2 3 3
//   stored by lane    0 1 2 3 0 1 2 3    lane 1 must wait for lane 0's load
//
// And tiles take turns at one scratch buffer, so the next must not write what
// the last is still reading. The wider of the two groups waits, since it holds
// all lanes that are concerned:
//
//   width 32, sync 32, width 8           width 8, sync 32, width 32
//
// For the tiles of a block, each of these is a `gpu.barrier`. A sync also keeps
// the two passes of a short store together, which is only for speed.
//
// The pass also finds where the logical warps of a warp run together: in a
// kernel's first block, unless one lane may spin there waiting for another. Ops
// there wait for the whole warp. A constant member mask spares the hardware a
// search for the lanes that share it.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"
#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/ThreadGroup.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPSYNCHRONIZEPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;

/// Volatile, ordered and atomic accesses both read and write, and so may calls.
static bool canPoll(Operation *op) {
  if (isa<SyncOp, gpu::BarrierOp, gpu::GPUFuncOp>(op) ||
      op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
      op->hasTrait<OpTrait::IsTerminator>())
    return false;
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return true;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffectsOnResource(SideEffects::DefaultResource::get(), effects);
  return effects.size() > 1;
}

/// Stands for a whole block, which holds every logical warp whatever its size.
static constexpr unsigned kBlock = UINT_MAX - 1;

static unsigned getThreads(TileOpInterface op) {
  return isSharedByBlock(op) ? kBlock : countSharingThreads(op);
}

/// Whether `store` could put back the tile of `load` with another warp than the
/// one that loaded an element.
static bool crossesWarps(TileOpInterface load, TileOpInterface store) {
  auto from = cast<gmem::AccessOpInterface>(*load);
  auto to = cast<gmem::AccessOpInterface>(*store);
  return getGroup(load) && from.getRunLength() == to.getRunLength() &&
         from.getElementBytes() == to.getElementBytes() &&
         gmem::isShared(from) == gmem::isShared(to) &&
         (load.getTileLayout() != store.getTileLayout() ||
          load.getShift() != store.getShift());
}

namespace {
class Synchronizer {
public:
  explicit Synchronizer(FunctionOpInterface function);
  void run();

private:
  enum class Side : uint8_t { Before, After };

  void orderStoresAfterLoads();
  /// `users` are the tiles of one phase that go through shared memory.
  void orderScratchUses(ArrayRef<TileOpInterface> users);
  void addSync(Side side, TileOpInterface op, unsigned threads);
  bool isConverged(Operation *op) const {
    return op->getBlock() == convergedBlock;
  }

  FunctionOpInterface function;
  /// The block in which all lanes of a warp run together, if there is one.
  Block *convergedBlock = nullptr;
  /// In the order in which they pass elements between threads.
  SmallVector<TileOpInterface> tiles;
  /// The ops that become shuffles among less than a warp.
  SmallVector<Operation *> narrowOps;
  bool hasCalls = false;
  bool hasWarpOps = false;
};
} // namespace

Synchronizer::Synchronizer(FunctionOpInterface function) : function(function) {
  bool mayPoll = false;
  function.walk([&](Operation *op) {
    mayPoll |= canPoll(op);
    hasCalls |= isa<CallOpInterface>(op);
    hasWarpOps |= isa_and_present<WarpDialect>(op->getDialect());
    auto finish = dyn_cast<FinishLoadOp>(op);
    auto tile = finish ? finish.getTile().getDefiningOp<TileOpInterface>()
                       : dyn_cast<TileOpInterface>(op);
    if (tile && getExchangePoint(tile) == op)
      tiles.push_back(tile);
    llvm::TypeSwitch<Operation *>(op)
        .Case<LoadOp, StoreOp, AtomicOp, ExchangeOp, ReduceOp, ScanOp>(
            [&](auto op) {
              if (getWidestWhole(countThreads(op, op.getWidth())) < kWarpSize)
                narrowOps.push_back(op);
            });
  });
  if (isKernel(function) && !mayPoll)
    convergedBlock = &function.front();
}

void Synchronizer::addSync(Side side, TileOpInterface op, unsigned threads) {
  Operation *point = getExchangePoint(op);
  unsigned width = isConverged(op) ? kWarpSize : threads;
  Operation *next =
      side == Side::Before ? point->getPrevNode() : point->getNextNode();
  auto neighbour = dyn_cast_if_present<SyncOp>(next);
  if (threads == 1 || isa_and_present<gpu::BarrierOp>(next) ||
      (threads != kBlock && neighbour && !neighbour.getMask() &&
       neighbour.getWidth() >= width))
    return;
  OpBuilder builder(point);
  if (side == Side::After)
    builder.setInsertionPointAfter(point);
  if (threads == kBlock)
    gpu::BarrierOp::create(builder, op.getLoc());
  else
    SyncOp::create(builder, op.getLoc(), Value(), width);
}

void Synchronizer::orderStoresAfterLoads() {
  auto getPlan = [](TileOpInterface op) {
    return TilePlan::getRecorded(cast<gmem::AccessOpInterface>(*op));
  };
  // One load stands for all, unless they differ or some are out of sight.
  std::optional<TilePlan> load;
  bool hidesLoads = hasCalls || !isKernel(function);
  bool loadsDiffer = hidesLoads;
  // Of a block's loads, one of each kind.
  DenseMap<std::tuple<Attribute, Type, Value>, TileOpInterface> blockLoads;
  for (TileOpInterface op : tiles) {
    if (!isa<LoadOp>(*op))
      continue;
    loadsDiffer |= load && !load->assignsSameThreads(getPlan(op));
    load = getPlan(op);
    if (getGroup(op))
      blockLoads[{op.getTileLayout(), cast<LoadOp>(*op).getBase().getType(),
                  op.getShift()}] = op;
  }
  bool hasStored = false;
  for (TileOpInterface op : tiles) {
    if (!isa<StoreOp, AtomicOp>(*op) || sharesTest(op->getPrevNode(), op))
      continue;
    TilePlan store = getPlan(op);
    bool syncsAnyway =
        store.strategy == Strategy::Transpose && !store.prefersVectors;
    auto isCrossed = [&](auto &entry) {
      return crossesWarps(entry.second, op);
    };
    // L1 merges the passes of a store only if they follow at once, and ptxas
    // would mix them with those of the next.
    bool isStore = isa<StoreOp>(*op);
    bool hasPasses =
        isStore && hasStored && store.strategy == Strategy::Vectorized &&
        store.items == 2 &&
        store.address.getAlignment() < store.getChunkBytes() && isConverged(op);
    hasStored |= isStore;
    if (getGroup(op) && !(syncsAnyway && isSharedByBlock(op)) &&
        (hidesLoads || llvm::any_of(blockLoads, isCrossed)))
      addSync(Side::Before, op, kBlock);
    else if (!syncsAnyway && (hasPasses || loadsDiffer ||
                              (load && !load->assignsSameThreads(store))))
      addSync(Side::Before, op, getWidestWhole(store.width));
  }
}

void Synchronizer::orderScratchUses(ArrayRef<TileOpInterface> users) {
  // The size of the narrowest group from each user on.
  SmallVector<unsigned> narrowestFrom(users.size() + 1, UINT_MAX);
  for (size_t i : llvm::reverse(llvm::seq(users.size())))
    narrowestFrom[i] = std::min(narrowestFrom[i + 1], getThreads(users[i]));

  unsigned narrowestBefore = UINT_MAX;
  for (auto [i, op] : llvm::enumerate(users)) {
    // In a loop, any user may come before this one, and any after it.
    bool isInOrder = runsInOrder(op);
    if ((isInOrder ? narrowestBefore : narrowestFrom[0]) < getThreads(op))
      addSync(Side::Before, op, getThreads(op));
    if (narrowestFrom[isInOrder ? i + 1 : 0] <= getThreads(op))
      addSync(Side::After, op, getThreads(op));
    narrowestBefore = std::min(narrowestBefore, getThreads(op));
  }
}

void Synchronizer::run() {
  if (!hasWarpOps)
    return;
  gmem::BarrierPhases phases(function);
  SmallVector<SmallVector<TileOpInterface>, 1> users(phases.getCount());
  for (TileOpInterface op : tiles)
    if (getScratchBytes(op))
      users[phases.getPhase(getExchangePoint(op))].push_back(op);
  for (ArrayRef<TileOpInterface> inPhase : users)
    orderScratchUses(inPhase);
  orderStoresAfterLoads();

  auto mark = UnitAttr::get(function.getContext());
  for (Operation *op : narrowOps)
    if (isConverged(op))
      op->setAttr(WarpDialect::kConvergedAttrName, mark);
  function->setAttr(WarpDialect::kSynchronizedAttrName, mark);
}

void warp::synchronize(FunctionOpInterface function) {
  planTiles(function);
  Synchronizer(function).run();
}

namespace {
struct SynchronizePass : warp::impl::WarpSynchronizePassBase<SynchronizePass> {
  void runOnOperation() override {
    llvm::for_each(getFunctions(getOperation()), synchronize);
  }
};
} // namespace
