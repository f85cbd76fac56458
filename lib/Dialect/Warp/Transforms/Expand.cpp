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
class FunctionExpander {
public:
  FunctionExpander(FunctionOpInterface function, const gmem::Chip &chip)
      : function(function), chip(chip),
        allowance(Scratch::getAllowance(function)) {}

  LogicalResult run();

private:
  void survey(Operation *op);
  SmallVector<Value> expandOne(ImplicitLocOpBuilder &builder, Operation *op);
  bool mayOvertakeLoad(const TilePlan &store) const;

  FunctionOpInterface function;
  const gmem::Chip &chip;
  unsigned allowance;
  SmallVector<Operation *> ops;
  /// These go last, as tiles look at where their shift comes from.
  SmallVector<Operation *> orders;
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

void FunctionExpander::survey(Operation *op) {
  loadsDiffer |= isa<CallOpInterface>(op);
  if (!isa_and_present<WarpDialect>(op->getDialect()) || isa<YieldOp>(op) ||
      isOneInstruction(op))
    return;
  (isa<OrderOp>(op) ? orders : ops).push_back(op);
  if (auto exchange = dyn_cast<ExchangeOp>(op))
    if (unsigned bytes = getScratchBytes(exchange))
      scratch.reserve(op, exchange.getWidth(), bytes);
  auto access = dyn_cast<gmem::AccessOpInterface>(op);
  if (!access)
    return;
  TilePlan tile = TilePlan::get(access, allowance);
  if (unsigned bytes = tile.getScratchBytes())
    scratch.reserve(op, tile.width, bytes);
  if (isa<LoadOp>(op)) {
    loadsDiffer |= load && !load->hasSameMovers(tile);
    load = tile;
    completions[op] = findCompletionPoint(op);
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
        Tile tile(builder, op, TilePlan::get(op, allowance));
        Completion complete = tile.load(scratch);
        builder.setInsertionPoint(completions.lookup(op));
        return Results{complete()};
      })
      .Case([&](StoreOp op) {
        Tile tile(builder, op, TilePlan::get(op, allowance));
        bool syncsAnyway =
            tile.strategy == Strategy::Transpose && !tile.prefersVectors;
        if (!syncsAnyway && mayOvertakeLoad(tile))
          tile.lanes.sync();
        tile.store(scratch);
        return Results();
      })
      .Case([&](ExchangeOp op) { return expand(builder, op, scratch); })
      .Case([&](ReduceOp op) { return expand(builder, op, chip); })
      .Case<OrderOp, PositionsOp, ShuffleOp, ScanOp, VoteOp, BallotOp, MatchOp,
            SyncOp>([&](auto op) { return expand(builder, op); });
}

LogicalResult FunctionExpander::run() {
  function.walk([&](StoreOp op) {
    prefetchLastSector(op, TilePlan::get(op, allowance));
  });
  function.walk([&](Operation *op) { survey(op); });
  if (failed(scratch.allocate(function)))
    return failure();
  for (Operation *op : llvm::concat<Operation *>(ops, orders)) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    op->replaceAllUsesWith(expandOne(builder, op));
    op->erase();
  }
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
