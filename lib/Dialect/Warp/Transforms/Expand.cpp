//===- Expand.cpp - The warp-expand pass ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"
#include "Tile.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPEXPANDPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;

namespace {
class FunctionExpander : public OpBuilder::Listener {
public:
  FunctionExpander(FunctionOpInterface function, const gmem::Chip &chip)
      : function(function), chip(chip),
        allowance(Scratch::getAllowance(function)) {}

  LogicalResult run();

  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    if (isa<ShuffleOp, SyncOp>(op))
      meetings.push_back(op);
  }

private:
  void meetAsWholeWarp();
  void survey(Operation *op);
  SmallVector<Value> expandOne(ImplicitLocOpBuilder &builder, Operation *op);
  bool mayOvertakeLoad(const TilePlan &store) const;

  FunctionOpInterface function;
  const gmem::Chip &chip;
  unsigned allowance;
  SmallVector<Operation *> ops;
  DenseMap<Operation *, TilePlan> plans;
  /// The shuffles and syncs inside tiles, exchanges, reductions and scans.
  SmallVector<Operation *> meetings;
  /// Whether a thread may spin until another has done something.
  bool mayPoll = false;
  Scratch scratch;
  /// For each tile load, the op before which it waits for memory.
  DenseMap<Operation *, Operation *> completions;
  /// A tile load that stands for all, unless `loadsDiffer`.
  std::optional<TilePlan> load;
  bool loadsDiffer = false;
};
} // namespace

/// The first op after `load` that needs it or that it cannot be moved past.
static Operation *findCompletionPoint(Operation *load) {
  // Keeps the search linear. Loads further apart gain little.
  constexpr unsigned kMaxDistance = 256;
  Operation *op = load->getNextNode();
  for (unsigned i = 0;
       i < kMaxDistance && gmem::isPlainLoad(load) &&
       (gmem::isPlainLoad(op) || gmem::canLoadsOvertake(op)) &&
       !llvm::is_contained(op->getOperands(), load->getResult(0));
       ++i)
    op = op->getNextNode();
  return op;
}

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

void FunctionExpander::survey(Operation *op) {
  loadsDiffer |= isa<CallOpInterface>(op);
  mayPoll |= canPoll(op);
  if (!isa_and_present<WarpDialect>(op->getDialect()) ||
      isa<YieldOp, OrderOp>(op) || isOneInstruction(op))
    return;
  ops.push_back(op);
  if (auto exchange = dyn_cast<ExchangeOp>(op))
    if (unsigned bytes = getScratchBytes(exchange))
      scratch.reserve(op, exchange.getWidth(), bytes);
  auto access = dyn_cast<gmem::AccessOpInterface>(op);
  if (!access)
    return;
  const TilePlan &tile =
      plans.try_emplace(op, TilePlan::get(access, allowance)).first->second;
  if (unsigned bytes = tile.getScratchBytes())
    scratch.reserve(op, tile.width, bytes);
  if (isa<LoadOp>(op)) {
    loadsDiffer |= load && !load->hasSameMovers(tile);
    load = tile;
  }
}

/// A tile may be stored back in place with no `warp.sync`, so the store needs
/// one of its own if a lane could write what another has yet to load.
bool FunctionExpander::mayOvertakeLoad(const TilePlan &store) const {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
  return store.width > 1 && (!kernel || !kernel.isKernel() || loadsDiffer ||
                             (load && !load->hasSameMovers(store)));
}

SmallVector<Value> FunctionExpander::expandOne(ImplicitLocOpBuilder &builder,
                                               Operation *op) {
  using Results = SmallVector<Value>;
  return llvm::TypeSwitch<Operation *, Results>(op)
      .Case([&](LoadOp op) {
        Tile tile(builder, op, plans.at(op));
        Completion complete = tile.load(scratch);
        builder.setInsertionPoint(completions.lookup(op));
        return Results{complete()};
      })
      .Case([&](StoreOp op) {
        Tile tile(builder, op, plans.at(op));
        bool syncsAnyway =
            tile.strategy == Strategy::Transpose && !tile.prefersVectors;
        if (!syncsAnyway && mayOvertakeLoad(tile))
          tile.lanes.sync();
        tile.store(scratch);
        return Results();
      })
      .Case([&](ExchangeOp op) { return expand(builder, op, scratch); })
      .Case([&](ReduceOp op) { return expand(builder, op, chip); })
      .Case<PositionsOp, ShuffleOp, ScanOp, VoteOp, BallotOp, MatchOp, SyncOp>(
          [&](auto op) { return expand(builder, op); });
}

/// All lanes come to a kernel's first block, unless one waits there for
/// another. A constant mask spares the hardware a search for those that share
/// it.
void FunctionExpander::meetAsWholeWarp() {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
  if (!kernel || !kernel.isKernel() || mayPoll)
    return;
  for (Operation *op : meetings) {
    if (op->getBlock() != &kernel.front())
      continue;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    auto shuffle = dyn_cast<ShuffleOp>(op);
    (shuffle ? shuffle.getMaskMutable() : cast<SyncOp>(op).getMaskMutable())
        .assign(Int::i32(builder, -1).get());
  }
}

LogicalResult FunctionExpander::run() {
  function.walk([&](Operation *op) { survey(op); });
  if (failed(scratch.allocate(function)))
    return failure();
  for (Operation *op : ops)
    if (auto store = dyn_cast<StoreOp>(op))
      prefetchLastSector(store, plans.at(op));
  for (Operation *op : ops)
    if (isa<LoadOp>(op))
      completions[op] = findCompletionPoint(op);

  for (Operation *op : ops) {
    // The source's own shuffles and syncs keep their member masks.
    ImplicitLocOpBuilder builder(op->getLoc(), op,
                                 isa<ShuffleOp, SyncOp>(op) ? nullptr : this);
    op->replaceAllUsesWith(expandOne(builder, op));
    op->erase();
  }
  meetAsWholeWarp();
  // These go last, as tiles look at where their shift comes from.
  function.walk([](OrderOp op) {
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    op->replaceAllUsesWith(expand(builder, op));
    op.erase();
  });
  return success();
}

namespace {
struct ExpandPass : warp::impl::WarpExpandPassBase<ExpandPass> {
  /// Shared memory is declared beside the function that uses it.
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    SmallVector<FunctionOpInterface> functions;
    getOperation()->walk([&](FunctionOpInterface function) {
      if (function->getParentOp()->hasTrait<OpTrait::SymbolTable>())
        functions.push_back(function);
    });
    for (FunctionOpInterface function : functions) {
      FailureOr<gmem::Chip> chip = gmem::Chip::of(function);
      if (failed(chip) || failed(FunctionExpander(function, *chip).run()))
        return signalPassFailure();
    }
  }
};
} // namespace
