//===- ThreadBlock.cpp - A block's threads and shared memory --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"

#include "gmem/Analysis/Registers.h"
#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using gmem::Int;

std::optional<int64_t> warp::getKnownBlockThreads(Operation *op) {
  return gmem::getKnownBlockThreads(op);
}

template <typename Op>
static Int read(ImplicitLocOpBuilder &builder, gpu::Dimension dimension) {
  return Int(builder, Op::create(builder, dimension)).toI32();
}

Int warp::buildBlockThreads(ImplicitLocOpBuilder &builder) {
  if (auto known = getKnownBlockThreads(builder.getBlock()->getParentOp()))
    return Int::i32(builder, *known);
  Int threads = Int::i32(builder, 1);
  for (auto axis : {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z})
    threads = threads * read<gpu::BlockDimOp>(builder, axis);
  return threads;
}

Int warp::buildLaneId(ImplicitLocOpBuilder &builder) {
  return Int(builder,
             gpu::LaneIdOp::create(builder, builder.getIndexAttr(kWarpSize)))
      .toI32();
}

Int warp::buildThreadIndex(ImplicitLocOpBuilder &builder) {
  Int index = read<gpu::ThreadIdOp>(builder, gpu::Dimension::z);
  for (auto axis : {gpu::Dimension::y, gpu::Dimension::x}) {
    index = index * read<gpu::BlockDimOp>(builder, axis);
    index = index + read<gpu::ThreadIdOp>(builder, axis);
  }
  return index;
}

MemRefType warp::getSharedType(int64_t size, Type elementType) {
  return MemRefType::get(
      size, elementType, MemRefLayoutAttrInterface(),
      gpu::AddressSpaceAttr::get(elementType.getContext(),
                                 gpu::AddressSpace::Workgroup));
}

memref::GlobalOp warp::declareSharedBuffer(Operation *function,
                                           StringRef purpose, int64_t size,
                                           Type elementType) {
  SymbolTable symbols(function->getParentOp());
  return declareSharedBuffer(function, purpose,
                             getSharedType(size, elementType), 1, symbols);
}

memref::GlobalOp warp::declareSharedBuffer(Operation *function,
                                           StringRef purpose, MemRefType type,
                                           uint64_t alignment,
                                           SymbolTable &symbols) {
  OpBuilder builder(function->getContext());
  StringRef owner = SymbolTable::getSymbolName(function);
  auto global = memref::GlobalOp::create(
      builder, function->getLoc(), (owner + "_" + purpose).str(),
      builder.getStringAttr("private"), type, builder.getUnitAttr(),
      /*constant=*/false,
      builder.getI64IntegerAttr(std::max(alignment, gmem::kSharedAlignment)));
  symbols.insert(global, function->getIterator());
  return global;
}
