//===- Expand.cpp - Turns tiles and collectives into instructions ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"
#include "Steps.h"
#include "Tile.h"
#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Support/Assert.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPEXPANDPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;

/// `warp.scratch` can be written by hand, and a wrong one would corrupt memory.
static LogicalResult checkScratch(TileOpInterface op,
                                  SymbolTableCollection &symbols) {
  ScratchAttr scratch = op.getScratch();
  uint64_t group = countSharingThreads(op);
  uint64_t threads = llvm::alignTo(
      getKnownBlockThreads(op).value_or(gmem::Chip::kMaxThreads), group);
  auto global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
      op, scratch.getBuffer());
  uint64_t groupBytes = group * scratch.getBytesPerThread();
  int64_t end = scratch.getOffset() + threads * scratch.getBytesPerThread();
  int64_t size = global ? global.getType().getNumElements() : 0;
  if (global &&
      global.getType() ==
          getSharedType(size, IntegerType::get(op.getContext(), 8)) &&
      size >= end && groupBytes >= getScratchBytes(op) &&
      llvm::MinAlign(global.getAlignment().value_or(1),
                     (isSharedByBlock(op) ? 0 : groupBytes) |
                         scratch.getOffset()) >= gmem::kSharedAlignment)
    return success();
  return op->emitOpError("needs ")
         << getScratchBytes(op) << " aligned bytes of shared memory for each "
         << group << " threads, which " << scratch
         << " does not give; remove 'warp.scratch' to have them allocated";
}

static SmallVector<Value> expandTile(ImplicitLocOpBuilder &builder,
                                     TileOpInterface op,
                                     SymbolTableCollection &symbols) {
  LogicalWarp lanes(builder, getWidestWhole(op.getTileLayout().getThreads()),
                    op);
  std::optional<ThreadBlock> block;
  const ThreadGroup *sharing = &lanes;
  if (isSharedByBlock(op))
    sharing = &block.emplace(builder);
  const ThreadGroup &group = *sharing;
  Scratch scratch(op, symbols);
  if (auto exchange = dyn_cast<ExchangeOp>(*op))
    return {expandExchange(exchange, group, scratch)};
  Tile tile(cast<gmem::AccessOpInterface>(*op), group, lanes);
  if (isa<AtomicOp>(*op))
    return {tile.update()};
  if (isa<StoreOp>(*op) && !tile.plan.prefersVectors) {
    tile.store(scratch);
    return {};
  }
  if (isa<StoreOp>(*op)) {
    SmallVector<Tile, 1> tiles{tile};
    for (Operation *last = op; sharesTest(last, last->getNextNode());) {
      last = last->getNextNode();
      tiles.emplace_back(cast<gmem::AccessOpInterface>(last), group, lanes);
    }
    storeTested(tiles, scratch);
    for (const Tile &other : llvm::drop_begin(tiles))
      other.op->erase();
    return {};
  }
  PendingLoad finish = tile.load(scratch);
  builder.setInsertionPoint(getExchangePoint(op));
  return {finish()};
}

static SmallVector<Value> expandOne(Operation *op, const gmem::Chip &chip,
                                    SymbolTableCollection &symbols) {
  using Results = SmallVector<Value>;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  return llvm::TypeSwitch<Operation *, Results>(op)
      .Case(
          [&](TileOpInterface op) { return expandTile(builder, op, symbols); })
      .Case([&](FinishLoadOp op) { return Results{op.getTile()}; })
      .Case([&](ReduceOp op) { return expand(builder, op, chip); })
      .Case<OrderOp, PositionsOp, ShuffleOp, ScanOp, VoteOp, BallotOp, MatchOp,
            SyncOp>([&](auto op) { return expand(builder, op); })
      .Default([](Operation *) -> Results {
        gmem::failAssertion("a warp op has no expansion", "expandOne");
      });
}

/// Runs the steps before this one, unless they have been run.
static LogicalResult decide(FunctionOpInterface function,
                            SymbolTableCollection &symbols) {
  if (failed(expandRows(function)) || failed(splitGroups(function, symbols)))
    return failure();
  auto isDecided = [](TileOpInterface op) {
    return WalkResult(
        success(op.getPlan() && (op.getScratch() || !getScratchBytes(op))));
  };
  if (function.walk(isDecided).wasInterrupted() &&
      failed(allocateSharedMemory(function, symbols)))
    return failure();
  if (!function->hasAttr(WarpDialect::kSynchronizedAttrName))
    synchronize(function);
  function->removeAttr(WarpDialect::kSynchronizedAttrName);
  return success();
}

static LogicalResult expandFunction(FunctionOpInterface function,
                                    SymbolTableCollection &symbols) {
  FailureOr<gmem::Chip> chip = gmem::Chip::of(function);
  if (failed(chip) || failed(decide(function, symbols)))
    return failure();
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa_and_present<WarpDialect>(op->getDialect()) &&
        !isa<YieldOp, OrderOp>(op) && !isOneInstruction(op) &&
        !sharesTest(op->getPrevNode(), op))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (auto tile = dyn_cast<TileOpInterface>(op);
        tile && getScratchBytes(tile) && failed(checkScratch(tile, symbols)))
      return failure();

  auto replace = [&](Operation *op) {
    SmallVector<Value> results = expandOne(op, *chip, symbols);
    if (!op->use_empty())
      op->replaceAllUsesWith(results);
    op->erase();
  };
  llvm::for_each(ops, replace);
  // These go last, as tiles look at where their shift comes from.
  function.walk([&](OrderOp op) { replace(op); });
  return success();
}

namespace {
struct ExpandPass : warp::impl::WarpExpandPassBase<ExpandPass> {
  /// Shared memory is declared beside the function that uses it.
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (FunctionOpInterface function : getFunctions(getOperation()))
      if (failed(expandFunction(function, symbols)))
        return signalPassFailure();
  }
};
} // namespace
