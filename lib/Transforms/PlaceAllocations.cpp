//===- PlaceAllocations.cpp - A fixed place for buffers -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Support/MemorySpace.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMPLACEALLOCATIONSPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Whether a thread comes to `op` at most once in a launch.
static bool runsOnce(Operation *op) {
  for (; !isa<FunctionOpInterface>(op); op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op) ||
        op->getBlock()->isReachable(op->getBlock()))
      return false;
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  return kernel && kernel.isKernel();
}

template <typename Op>
static LogicalResult share(Op op, SymbolTable &symbols) {
  MemRefType type = op.getType();
  std::optional<SmallVector<int64_t>> shape =
      getConstantIntValues(op.getMixedSizes());
  if (!shape || !type.getLayout().isIdentity() ||
      llvm::any_of(*shape, [](int64_t size) { return size < 0; }))
    return op.emitOpError("of workgroup memory needs constant sizes and the "
                          "identity layout; use gpu.dynamic_shared_memory");
  if (!runsOnce(op))
    return op.emitOpError("of workgroup memory may run more than once, but a "
                          "block has one such buffer; move it to the start of "
                          "the kernel");

  auto kernel = op->template getParentOfType<gpu::GPUFuncOp>();
  memref::GlobalOp global =
      warp::declareSharedBuffer(kernel, "buffer", type.clone(*shape),
                                op.getAlignment().value_or(1), symbols);
  global->setLoc(op.getLoc());
  OpBuilder builder(op);
  Value buffer = memref::GetGlobalOp::create(
      builder, op.getLoc(), global.getType(), global.getName());
  op.replaceAllUsesWith(
      builder.createOrFold<memref::CastOp>(op.getLoc(), type, buffer));
  op.erase();
  return success();
}

/// Whether `buffer` may still be in use when its op runs again.
static bool mayEscape(Value buffer) {
  SmallVector<Value> views{buffer};
  while (!views.empty())
    for (OpOperand &use : views.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isa<ViewLikeOpInterface>(user))
        views.push_back(user->getResult(0));
      else if (!isa<memref::DimOp>(user) &&
               !hasEffect<MemoryEffects::Read>(user, use.get()) &&
               !hasEffect<MemoryEffects::Write>(user, use.get()))
        return true;
    }
  return false;
}

static void hoist(memref::AllocaOp op) {
  Block &entry = op->getParentOfType<FunctionOpInterface>().front();
  if (op != &entry.front() && op->getNumOperands() == 0 &&
      (runsOnce(op) || !mayEscape(op)))
    op->moveBefore(&entry.front());
}

static LogicalResult place(Operation *op, SymbolTable &symbols) {
  if (isa<memref::DeallocOp>(op)) {
    if (getSpace(op->getOperand(0).getType()) == Space::Shared)
      op->erase();
    return success();
  }
  auto onStack = dyn_cast<memref::AllocaOp>(op);
  Space space = getSpace(op->getResult(0).getType());
  if (space == Space::Shared)
    return onStack ? share(onStack, symbols)
                   : share(cast<memref::AllocOp>(op), symbols);
  if (space != Space::Generic &&
      space != (onStack ? Space::Local : Space::Global))
    return op->emitOpError("cannot allocate ")
           << op->getResult(0).getType()
           << "; use memref.alloca for private memory, and memref.alloc for "
              "global or workgroup memory";
  if (onStack)
    hoist(onStack);
  return success();
}

namespace {
struct PlaceAllocationsPass
    : gmem::impl::GMemPlaceAllocationsPassBase<PlaceAllocationsPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      function.walk([&](Operation *op) {
        if (isa<memref::AllocOp, memref::AllocaOp, memref::DeallocOp>(op))
          ops.push_back(op);
      });
    SymbolTable symbols(getOperation());
    for (Operation *op : ops)
      if (failed(place(op, symbols)))
        return signalPassFailure();
  }
};
} // namespace
