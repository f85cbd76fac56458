//===- Scratch.cpp - Shared memory for tiles ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scratch.h"

#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Chip;

unsigned Scratch::getAllowance(Operation *function) {
  // With more, fewer threads would fit in a multiprocessor.
  constexpr unsigned kMostPerThread = 72;
  // What rounding, and the alignment of other buffers, may add.
  constexpr unsigned kSlackPerThread = 16;
  std::optional<int64_t> threads = getKnownBlockThreads(function);
  auto kernel = dyn_cast<gpu::GPUFuncOp>(function);
  if (!threads || !kernel ||
      kernel
          .walk([](gpu::DynamicSharedMemoryOp) {
            return WalkResult::interrupt();
          })
          .wasInterrupted())
    return 0;
  auto room = static_cast<int64_t>(Chip::kMaxStaticSharedBytes);
  DataLayout layout = DataLayout::closest(function);
  auto take = [&](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    bool isKnown = memref && memref.hasStaticShape() &&
                   (memref.getElementType().isIntOrIndexOrFloat() ||
                    isa<VectorType>(memref.getElementType()));
    room -= isKnown ? memref.getNumElements() *
                          static_cast<int64_t>(
                              layout.getTypeSize(memref.getElementType()))
                    : room;
  };
  for (Value buffer : kernel.getWorkgroupAttributions())
    take(buffer.getType());
  kernel.walk([&](Operation *op) {
    if (isa<memref::GetGlobalOp, LLVM::AddressOfOp>(op))
      take(op->getResult(0).getType());
    else if (isa<CallOpInterface>(op))
      take(NoneType::get(op->getContext()));
  });
  return std::clamp<int64_t>(
      room / static_cast<int64_t>(llvm::alignTo(*threads, kWarpSize)) -
          kSlackPerThread,
      0, kMostPerThread);
}

void Scratch::reserve(Operation *op, unsigned width, unsigned bytes) {
  minWidth = std::min(minWidth, width);
  maxWidth = std::max(maxWidth, width);
  unsigned share = llvm::divideCeil(bytes, width);
  if (share <= bytesPerThread)
    return;
  bytesPerThread = share;
  largest = op;
}

LogicalResult Scratch::allocate(Operation *function) {
  if (!largest)
    return success();
  bytesPerThread =
      llvm::alignTo(bytesPerThread, llvm::divideCeil(16, minWidth));
  std::optional<int64_t> known = getKnownBlockThreads(function);
  uint64_t threads = known.value_or(Chip::kMaxThreads);
  uint64_t size = llvm::alignTo(threads, maxWidth) * bytesPerThread;
  if (size > Chip::kMaxStaticSharedBytes)
    return largest->emitOpError("needs ")
           << size << " bytes of shared memory for " << threads
           << " threads, but the limit is " << Chip::kMaxStaticSharedBytes
           << "; use fewer items or another strategy"
           << (known ? "" : ", or give the kernel a known_block_size");
  buffer =
      declareSharedBuffer(function, "warp_scratch", static_cast<int64_t>(size),
                          IntegerType::get(function->getContext(), 8));
  return success();
}

Value Scratch::acquire(const Lanes &lanes, Type elementType,
                       int64_t size) const {
  // The last sync of a narrower op holds back only some of these lanes.
  if (lanes.width > minWidth)
    lanes.sync();
  ImplicitLocOpBuilder &builder = lanes.builder;
  memref::GlobalOp global = buffer;
  Value all =
      memref::GetGlobalOp::create(builder, global.getType(), global.getName());
  Int start =
      (buildThreadIndex(builder) & -int64_t{lanes.width}) * bytesPerThread;
  return memref::ViewOp::create(builder,
                                global.getType().clone(size, elementType), all,
                                start.toIndex().get(), ValueRange());
}

Int warp::getPosition(const Lanes &lanes, Layout layout, unsigned items,
                      unsigned item) {
  return layout == Layout::Blocked ? lanes.lane * items + item
                                   : lanes.lane + int64_t{item} * lanes.width;
}

Int warp::getRotatedPosition(const Lanes &lanes, unsigned items, unsigned run,
                             Int shift, unsigned item) {
  int64_t size = int64_t{items} * lanes.width;
  Int position =
      shift + lanes.lane * run + (item / run * run * lanes.width + item % run);
  return item + run < items
             ? position
             : (position < size).select(position, position - size);
}

Value warp::readShared(Value view, Int position, Type type,
                       uint64_t alignment) {
  ImplicitLocOpBuilder &builder = position.getBuilder();
  Value index = position.toIndex();
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return memref::LoadOp::create(builder, view, index);
  return vector::LoadOp::create(builder, vector, view, index,
                                /*nontemporal=*/false, llvm::Align(alignment));
}

void warp::writeShared(Value view, Int position, Value value,
                       uint64_t alignment) {
  ImplicitLocOpBuilder &builder = position.getBuilder();
  Value index = position.toIndex();
  if (!isa<VectorType>(value.getType()))
    memref::StoreOp::create(builder, value, view, index);
  else
    vector::StoreOp::create(builder, value, view, index, /*nontemporal=*/false,
                            llvm::Align(alignment));
}

Value warp::readItems(const Lanes &lanes, Value view, Int start, Layout layout,
                      Type type, uint64_t alignment) {
  auto vector = dyn_cast<VectorType>(type);
  unsigned count = vector ? vector.getNumElements() : 1;
  if (layout == Layout::Blocked || !vector)
    return readShared(view, start + lanes.lane * count, type, alignment);
  SmallVector<Int> items;
  for (unsigned i = 0; i < count; ++i)
    items.emplace_back(lanes.builder,
                       readShared(view,
                                  start + getPosition(lanes, layout, count, i),
                                  vector.getElementType(), alignment));
  return gmem::fromElements(lanes.builder, type, items);
}

void warp::writeItems(const Lanes &lanes, Value view, Int start, Layout layout,
                      Value value, uint64_t alignment) {
  SmallVector<Int> items = gmem::getElements(lanes.builder, value);
  unsigned count = items.size();
  if (layout == Layout::Blocked)
    return writeShared(view, start + lanes.lane * count, value, alignment);
  for (auto [i, item] : llvm::enumerate(items))
    writeShared(view, start + getPosition(lanes, layout, count, i), item,
                alignment);
}
