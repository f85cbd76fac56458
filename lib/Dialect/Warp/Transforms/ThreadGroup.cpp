//===- ThreadGroup.cpp - Threads that work together -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/ThreadGroup.h"

#include "Packing.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Support/Addresses.h"
#include "gmem/Support/Assert.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::warp;

Value ThreadGroup::exchange(function_ref<void()> write,
                            function_ref<Value()> read) const {
  write();
  sync();
  return read();
}

ThreadBlock::ThreadBlock(ImplicitLocOpBuilder &builder) : ThreadGroup(builder) {
  size = buildBlockThreads(builder);
  rank = buildThreadIndex(builder);
}

void ThreadBlock::sync() const { gpu::BarrierOp::create(builder); }

ThreadCluster::ThreadCluster(ImplicitLocOpBuilder &builder, unsigned blocks)
    : ThreadGroup(builder),
      ownBlock(builder,
               NVVM::ClusterId::create(builder, builder.getI32Type())) {
  ThreadBlock block(builder);
  size = block.size * blocks;
  rank = ownBlock * block.size + block.rank;
}

void ThreadCluster::sync() const {
  NVVM::ClusterArriveOp::create(builder, UnitAttr());
  NVVM::ClusterWaitOp::create(builder, UnitAttr());
}

void ThreadCluster::arrive() const {
  NVVM::ClusterArriveRelaxedOp::create(builder, UnitAttr());
}

void ThreadCluster::wait() const {
  NVVM::ClusterWaitOp::create(builder, UnitAttr());
}

void ThreadCluster::writeTo(Int block, Value memref, Int position,
                            Value word) const {
  using Space = NVVM::NVVMMemorySpace;
  auto getPointerType = [&](Space space) {
    return builder.getType<LLVM::LLVMPointerType>(static_cast<unsigned>(space));
  };
  Int address = gmem::buildAddress(builder, memref, position.toIndex().get());
  Value own = LLVM::IntToPtrOp::create(builder, getPointerType(Space::Shared),
                                       address.get());
  LLVM::StoreOp::create(
      builder, word,
      NVVM::MapaOp::create(builder, getPointerType(Space::SharedCluster), own,
                           block.get()));
}

LogicalWarp::LogicalWarp(ImplicitLocOpBuilder &builder, unsigned width,
                         Value mask)
    : ThreadGroup(builder), width(width) {
  GMEM_ASSERT(llvm::isPowerOf2_32(width) && width <= kWarpSize,
              "logical warps must divide a warp evenly");
  Int lane = buildLaneId(builder);
  size = lane.like(width);
  rank = width == kWarpSize ? lane : lane & (width - 1);
  firstLane = lane & (kWarpSize - width);
  ownLanes = lane.like(llvm::maskTrailingOnes<uint32_t>(width)) << firstLane;
  members = mask ? Int(builder, mask) : ownLanes;
}

LogicalWarp::LogicalWarp(ImplicitLocOpBuilder &builder, unsigned width,
                         Operation *op)
    : LogicalWarp(builder, width) {
  if (op->hasAttr(WarpDialect::kConvergedAttrName))
    convergedBlock = op->getBlock();
}

Value LogicalWarp::getWaitMask() const {
  // Under a branch of the expansion's own, the groups may have parted.
  return builder.getBlock() == convergedBlock ? members.like(-1) : members;
}

void LogicalWarp::sync() const {
  SyncOp::create(builder, getWaitMask(), kWarpSize);
}

Int LogicalWarp::getFirstThread() const {
  return buildThreadIndex(builder) & -int64_t{width};
}

Int LogicalWarp::shuffle(ShuffleMode mode, Value value, Int operand,
                         Value *inRange) const {
  SmallVector<Int> words = packBits(builder, value);
  Value mask = getWaitMask();
  for (Int &word : words) {
    auto op = ShuffleOp::create(builder, mode, word.get(), operand.get(), mask,
                                width);
    word = Int(builder, op.getResult());
    if (inRange)
      *inRange = op.getInRange();
  }
  return {builder, unpackBits(words, value.getType())};
}

Words LogicalWarp::readLane(const Words &words, Int source) const {
  Words result = words.cleaned();
  for (Int &word : result.registers)
    word = shuffle(ShuffleMode::Idx, word, source);
  return result;
}

Int LogicalWarp::ballot(Int predicate) const {
  return toRanks({builder, BallotOp::create(builder, predicate.get(),
                                            members.get(), kWarpSize)});
}
