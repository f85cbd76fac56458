//===- ThreadBlock.cpp - A block's threads and shared memory --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using gmem::Int;

std::optional<int64_t> warp::getKnownBlockThreads(Operation *op) {
  while (op && !isa<FunctionOpInterface>(op))
    op = op->getParentOp();
  if (!op)
    return std::nullopt;
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  DenseI32ArrayAttr sizes = kernel ? kernel.getKnownBlockSizeAttr() : nullptr;
  if (!sizes)
    sizes = op->getAttrOfType<DenseI32ArrayAttr>(
        gpu::GPUDialect::KnownBlockSizeAttrHelper::getNameStr());
  return sizes ? gmem::Chip::countThreads(sizes) : std::nullopt;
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

memref::GlobalOp warp::declareSharedBuffer(Operation *function,
                                           StringRef purpose, int64_t size,
                                           Type elementType) {
  OpBuilder builder(function->getContext());
  auto type = MemRefType::get(
      size, elementType, MemRefLayoutAttrInterface(),
      builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  StringRef owner = SymbolTable::getSymbolName(function);
  auto global = memref::GlobalOp::create(
      builder, function->getLoc(), (owner + "_" + purpose).str(),
      builder.getStringAttr("private"), type, builder.getUnitAttr(),
      /*constant=*/false, builder.getI64IntegerAttr(16));
  SymbolTable(function->getParentOp()).insert(global, function->getIterator());
  return global;
}
