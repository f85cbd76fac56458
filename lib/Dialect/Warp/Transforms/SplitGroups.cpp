//===- SplitGroups.cpp - Blocks and clusters in terms of warps ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SplitGroups.h"
#include "Steps.h"

#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Analysis/Uniformity.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Support/Addresses.h"
#include "gmem/Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPSPLITGROUPSPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;

ImplicitLocOpBuilder GroupSplitter::getBuilder(Operation *op) {
  return {NameLoc::get(op->getName().getIdentifier(), op->getLoc()), op};
}

Value GroupSplitter::declare(ImplicitLocOpBuilder &builder, StringRef purpose,
                             int64_t size, Type elementType) {
  memref::GlobalOp global = declareSharedBuffer(
      function, purpose, getSharedType(size, elementType), 1, symbols);
  return memref::GetGlobalOp::create(builder, global.getType(),
                                     global.getName());
}

Value GroupSplitter::takeDynamicBytes(ImplicitLocOpBuilder &builder,
                                      int64_t bytes) {
  Type byte = builder.getI8Type();
  Value all = gpu::DynamicSharedMemoryOp::create(
      builder, getSharedType(ShapedType::kDynamic, byte));
  Value start = arith::ConstantIndexOp::create(builder, dynamicBytes);
  dynamicBytes += llvm::alignTo(bytes, gmem::kSharedAlignment);
  return memref::ViewOp::create(builder, getSharedType(bytes, byte), all, start,
                                ValueRange());
}

void GroupSplitter::protectReads(ImplicitLocOpBuilder &builder, Operation *op) {
  if (!runsInOrder(op))
    protections.push_back(gpu::BarrierOp::create(builder));
}

// Between two runs of an op lie all other ops of its block.
void GroupSplitter::dropSpareBarriers() {
  DenseMap<Block *, int64_t> counts;
  for (Operation *barrier : protections) {
    Block *block = barrier->getBlock();
    auto [count, isNew] = counts.try_emplace(block);
    if (isNew)
      count->second = llvm::range_size(block->getOps<gpu::BarrierOp>());
    --count->second;
  }
  for (Operation *barrier : protections)
    if (counts[barrier->getBlock()] > 1)
      barrier->erase();
}

/// The threads that `op` takes its block to have, or zero for any number.
/// Absent if it is no block's op.
static std::optional<int64_t> getNeededThreads(Operation *op) {
  auto count = [](ArrayRef<int64_t> shape, VectorType items) {
    return shape[0] * shape[1] / items.getNumElements();
  };
  if (GroupAttr group = getGroup(op))
    return group.getThreads();
  return llvm::TypeSwitch<Operation *, std::optional<int64_t>>(op)
      .Case<Load2DOp, TransposeOp>(
          [&](auto op) { return count(op.getShape(), op.getType()); })
      .Case([&](Store2DOp op) {
        return count(op.getShape(), op.getValue().getType());
      })
      .Case<StageOp, WaitOp>([](Operation *) { return 0; })
      .Default(std::nullopt);
}

static LogicalResult checkGroup(FunctionOpInterface function, Operation *op,
                                int64_t needed) {
  std::optional<int64_t> threads = getKnownBlockThreads(function);
  if (!threads)
    return op->emitOpError("is run by a whole block, so its kernel needs a "
                           "known_block_size");
  if (needed && needed != *threads)
    return op->emitOpError("is for a block of ")
           << needed << " threads, but the kernel's has " << *threads;
  if (auto transpose = dyn_cast<TransposeOp>(op))
    if (uint64_t bytes =
            needed * transpose.getType().getNumElements() *
            gmem::getElementBytes(transpose.getType().getElementType());
        bytes > gmem::Chip::kMaxStaticSharedBytes)
      return op->emitOpError("needs ")
             << bytes << " bytes of shared memory, but the limit is "
             << gmem::Chip::kMaxStaticSharedBytes << "; use a smaller tile";
  GroupAttr group = getGroup(op);
  if (!group || group.getBlocks() == 1)
    return success();
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
  DenseI32ArrayAttr sizes = kernel ? kernel.getKnownClusterSizeAttr() : nullptr;
  if (!sizes || gmem::Chip::countThreads(sizes) != group.getBlocks())
    return op->emitOpError("is for a cluster of ")
           << group.getBlocks()
           << " blocks, so its kernel needs that known_cluster_size";
  return gmem::requireFeature(op, gmem::Feature::Cluster);
}

/// Makes the emulator check that the threads agree on where `op` starts, if
/// anywhere, and on its counts. Each comes with its limit.
static void expectUniform(Operation *op, Value base, ValueRange indices,
                          ArrayRef<std::pair<Value, int64_t>> counts,
                          gmem::Uniformity &uniformity) {
  if (uniformity.isUniform(base) && uniformity.areUniform(indices) &&
      llvm::all_of(counts, [&](auto count) {
        return uniformity.isUniform(count.first);
      }))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  gmem::Int zero = gmem::Int::constant(builder, builder.getI64Type(), 0);
  gmem::Int digits = zero;
  gmem::Int isOn = gmem::Int::i1(builder, true);
  for (auto [given, most] : counts) {
    if (!given)
      continue;
    gmem::Int count(builder, given);
    count = given.getType().isIndex() ? count.clamp(0, most).toI64()
                                      : count.zext(zero.getType());
    digits = digits * (most + 1) + count;
    isOn = isOn & (count != 0);
  }
  gmem::Int start = base ? gmem::buildAddress(builder, base, indices) : zero;
  gmem::ExpectOp::create(
      builder, gmem::Int::i1(builder, true).get(), op->getName().getStringRef(),
      ValueRange{isOn.select(start, zero), isOn.select(digits, zero)})
      ->setAttr(gmem::GMemDialect::kUniformAttrName, builder.getUnitAttr());
}

static void expectUniform(ArrayRef<Operation *> ops) {
  gmem::Uniformity uniformity;
  for (Operation *op : ops)
    llvm::TypeSwitch<Operation *>(op)
        .Case<Load2DOp, Store2DOp>([&](auto op) {
          expectUniform(op, op.getBase(), op.getIndices(),
                        {{op.getRows(), op.getShape()[0]},
                         {op.getColumns(), op.getShape()[1]},
                         {op.getCondition(), 1}},
                        uniformity);
        })
        .Case([&](StageOp op) {
          expectUniform(op, op.getBase(), op.getIndices(),
                        {{op.getValid(), op.getType().getSize()}}, uniformity);
        })
        .Case<ReduceOp, ScanOp>([&](auto op) {
          expectUniform(op, {}, {}, {{op.getValid(), countThreads(op, 0)}},
                        uniformity);
        });
}

static void splitSync(SyncOp op) {
  ImplicitLocOpBuilder builder = GroupSplitter::getBuilder(op);
  if (unsigned blocks = getGroup(op).getBlocks(); blocks > 1)
    ThreadCluster(builder, blocks).sync();
  else
    ThreadBlock(builder).sync();
}

LogicalResult warp::splitGroups(FunctionOpInterface function,
                                SymbolTableCollection &symbols) {
  SmallVector<Operation *> ops;
  WalkResult checked = function.walk([&](Operation *op) -> WalkResult {
    std::optional<int64_t> needed = getNeededThreads(op);
    if (!needed)
      return WalkResult::advance();
    ops.push_back(op);
    return checkGroup(function, op, *needed);
  });
  if (checked.wasInterrupted() || ops.empty())
    return failure(checked.wasInterrupted());

  expectUniform(ops);
  GroupSplitter splitter(function,
                         symbols.getSymbolTable(function->getParentOp()));
  for (Operation *op : ops) {
    if (!isa<SyncOp, ReduceOp, ScanOp>(op))
      continue;
    if (auto sync = dyn_cast<SyncOp>(op))
      splitSync(sync);
    else if (auto reduce = dyn_cast<ReduceOp>(op))
      op->replaceAllUsesWith(splitter.split(reduce));
    else
      op->replaceAllUsesWith(splitter.split(cast<ScanOp>(op)));
    op->erase();
  }
  splitter.split2DTiles();
  if (failed(splitter.splitStages()))
    return failure();
  function->removeAttr(WarpDialect::kDynamicStagesAttrName);
  splitter.dropSpareBarriers();
  return success();
}

namespace {
struct SplitGroupsPass : warp::impl::WarpSplitGroupsPassBase<SplitGroupsPass> {
  /// Shared memory is declared beside the function that uses it.
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (FunctionOpInterface function : getFunctions(getOperation()))
      if (failed(splitGroups(function, symbols)))
        return signalPassFailure();
  }
};
} // namespace
