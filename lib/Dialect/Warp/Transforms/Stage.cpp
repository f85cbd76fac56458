//===- Stage.cpp - Asynchronous copies to shared memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A copy lies in its slot as its source lies in global memory, modulo 16 bytes.
// So the whole *chunks* in its middle are aligned at both ends, and the chip
// can copy them by itself. The elements at the two *edges* are loaded one to a
// thread:
//
//   global memory    . a b c|d e f g|h i j k|l m . .
//   slot             . a b c|d e f g|h i j k|l m . .
//   copied by          0 1 2 `--- the chip --' 3 4
//
// A bulk copy is started and waited for by thread 0 alone. Every wait ends in a
// barrier, which shows the copy to all.
//
//===----------------------------------------------------------------------===//

#include "Scratch.h"
#include "SplitGroups.h"
#include "StageSlots.h"
#include "Steps.h"

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Support/Addresses.h"
#include "gmem/Support/MemorySpace.h"
#include "gmem/Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Feature;

static constexpr int64_t kBarrierBytes = 8;

namespace {
/// How the whole chunks are copied.
enum class Route : uint8_t { Loads, Async, Bulk };

/// What a staged value becomes: a vector of i32 with these fields.
struct Handle {
  /// The slot, and in elements the place of the copy there and its length.
  Int slot, start, count;
  /// The words of the edge element that this thread has loaded.
  SmallVector<Int> edge;
};

class Stager {
public:
  Stager(GroupSplitter &splitter, StagedType type, const StagePool &pool,
         Route route);

  Value split(const StagePool::Stage &stage);
  void split(WaitOp op);
  /// Waits before the function's `end` for the copies that nothing has waited
  /// for.
  void finishAll(Operation *end);

  VectorType handleType;

private:
  Handle open(ImplicitLocOpBuilder &builder, Value value) const;
  /// The slot, as a memref of elements.
  Value getSlot(Int slot) const;
  Int getAddress(Int bytes) const;
  Int getBarrier(Int slot) const {
    return getAddress(slot * kBarrierBytes + numSlots * slotBytes);
  }

  /// The position of edge element `number` in the copy, which is past its end
  /// if there is none.
  Int locateEdge(const Handle &handle, Int number) const;
  void copyChunks(StageOp op, const Handle &handle, Int rank) const;

  /// If the slot's copy is under way, waits for this thread's part of it, and
  /// builds `rest`. With `cp.async`, the `younger` copies may go on.
  void finish(Int slot, unsigned younger, function_ref<void()> rest) const;

  StagedType type;
  Route route;
  int64_t elementBytes, chunk, slotBytes, numSlots;
  /// The slots and then their barriers, and a bit for each whose copy is under
  /// way.
  Value buffer, pending;
};
} // namespace

Stager::Stager(GroupSplitter &splitter, StagedType type, const StagePool &pool,
               Route route)
    : type(type), route(route),
      elementBytes(gmem::getElementBytes(type.getElementType())),
      chunk(kChunkBytes / elementBytes),
      slotBytes(llvm::alignTo(type.getSize() + chunk - 1, chunk) *
                elementBytes),
      numSlots(pool.numSlots) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(splitter.function.getLoc(),
                                                    &splitter.function.front());
  handleType = VectorType::get(elementBytes > 4 ? 5 : 4, builder.getI32Type());
  int64_t bytes =
      numSlots * (slotBytes + (route == Route::Bulk ? kBarrierBytes : 0));
  buffer =
      splitter.function->hasAttr(WarpDialect::kDynamicStagesAttrName)
          ? splitter.takeDynamicBytes(builder, bytes)
          : splitter.declare(builder, "staged", bytes, builder.getI8Type());
  pending = memref::AllocaOp::create(builder,
                                     MemRefType::get({}, builder.getI32Type()));
  memref::StoreOp::create(builder, Int::i32(builder, 0).get(), pending);
}

Handle Stager::open(ImplicitLocOpBuilder &builder, Value value) const {
  // A copy that is not used may be poison, and its slot is read all the same.
  if (!value.getDefiningOp<StageOp>())
    value = LLVM::FreezeOp::create(builder, value);
  SmallVector<Int> words = gmem::getElements(builder, value);
  return {words[0] & (kMaxSlots - 1),
          words[1],
          words[2],
          {words.begin() + 3, words.end()}};
}

Value Stager::getSlot(Int slot) const {
  return memref::ViewOp::create(
      slot.getBuilder(),
      cast<MemRefType>(buffer.getType())
          .clone(slotBytes / elementBytes, type.getElementType()),
      buffer, (slot * slotBytes).toIndex().get(), ValueRange());
}

Int Stager::getAddress(Int bytes) const {
  return gmem::buildAddress(bytes.getBuilder(), buffer, bytes.toIndex().get());
}

static SmallVector<Value> advance(StageOp op, Int position) {
  SmallVector<Value> at = op.getIndices();
  at.back() = Int(position.getBuilder(), at.back()) + position.toIndex();
  return at;
}

Int Stager::locateEdge(const Handle &handle, Int number) const {
  Int head = (-handle.start & (chunk - 1)).min(handle.count);
  return (number < head)
      .select(number, number + ((handle.count - head) & -chunk));
}

void Stager::copyChunks(StageOp op, const Handle &handle, Int rank) const {
  ImplicitLocOpBuilder &builder = rank.getBuilder();
  Int head = -handle.start & (chunk - 1);
  Int length = (handle.count - head).max(0) & -chunk;
  auto getTarget = [&](Int position) {
    return getAddress(handle.slot * slotBytes +
                      (handle.start + position) * elementBytes);
  };
  auto getSource = [&](Int position) {
    return gmem::buildAddress(builder, op.getBase(), advance(op, position));
  };
  if (route == Route::Bulk)
    return gmem::buildIf(rank == 0, [&] {
      gmem::BulkCopyOp::create(builder, (length * elementBytes).get(),
                               getSource(head).get(), getTarget(head).get(),
                               getBarrier(handle.slot).get());
    });

  auto toPointer = [&](Int address, NVVM::NVVMMemorySpace space) -> Value {
    return LLVM::IntToPtrOp::create(
        builder,
        builder.getType<LLVM::LLVMPointerType>(static_cast<unsigned>(space)),
        address.get());
  };
  Int first = head + rank * chunk;
  Int source = getSource(first);
  Int target = getTarget(first);
  auto copyOne = [&](Int distance) {
    Int bytes = distance.toI64() * elementBytes;
    if (route == Route::Async) {
      NVVM::CpAsyncOp::create(
          builder, toPointer(target + bytes, NVVM::NVVMMemorySpace::Shared),
          toPointer(source + bytes, NVVM::NVVMMemorySpace::Global), kChunkBytes,
          NVVM::LoadCacheModifierKind::CG, Value());
      return;
    }
    auto load = gmem::LoadOp::create(
        builder, VectorType::get(chunk, type.getElementType()), op.getBase(),
        advance(op, first + distance), gmem::Guards(), Value(), gmem::Hints());
    load.setAlignment(kChunkBytes);
    writeShared(getSlot(handle.slot), handle.start + first + distance, load,
                kChunkBytes);
  };
  constexpr int64_t kMostUnrolled = 16;
  int64_t step = *ThreadBlock(builder).size.getConstant() * chunk;
  Int left = length - rank * chunk;
  if (type.getSize() <= kMostUnrolled * step)
    for (int64_t done = 0; done < type.getSize(); done += step)
      gmem::buildIf(left > done, [&] { copyOne(rank.like(done)); });
  else
    scf::ForOp::create(builder, rank.like(0).get(), left.get(),
                       rank.like(step).get(), ValueRange(),
                       [&](OpBuilder &, Location, Value done, ValueRange) {
                         copyOne({builder, done});
                         scf::YieldOp::create(builder);
                       });
  if (route == Route::Async)
    NVVM::CpAsyncCommitGroupOp::create(builder);
}

void Stager::finish(Int slot, unsigned younger,
                    function_ref<void()> rest) const {
  ImplicitLocOpBuilder &builder = slot.getBuilder();
  Int bits(builder, memref::LoadOp::create(builder, pending));
  Int bit = slot.like(1) << slot;
  gmem::buildIf((bits & bit) != 0, [&] {
    if (route == Route::Async)
      NVVM::CpAsyncWaitGroupOp::create(builder, younger);
    if (route == Route::Bulk)
      gmem::buildIf(ThreadBlock(builder).rank == 0, [&] {
        gmem::BulkWaitOp::create(builder, getBarrier(slot).get());
      });
    rest();
  });
  memref::StoreOp::create(builder, (bits & ~bit).get(), pending);
}

/// Only the emulator runs this check, which the copy's instructions lack.
static void expectInside(StageOp op, Int count) {
  ImplicitLocOpBuilder &builder = count.getBuilder();
  for (auto [dim, index] : llvm::enumerate(op.getIndices())) {
    Int size =
        Int(builder, memref::DimOp::create(builder, op.getBase(), dim)).toI64();
    Int first = Int(builder, index).toI64();
    Int last =
        dim + 1 == op.getIndices().size() ? first + (count - 1).toI64() : first;
    Int isBelow = (first < 0) | (first >= size);
    gmem::ExpectOp::create(
        builder, ((count == 0) | (~isBelow & (last < size))).get(),
        "'warp.stage' goes outside its memref, to index {0} of a dimension of "
        "size {1}",
        ValueRange{isBelow.select(first, last), size});
  }
}

Value Stager::split(const StagePool::Stage &stage) {
  StageOp op = stage.op;
  ImplicitLocOpBuilder builder = GroupSplitter::getBuilder(op);
  ThreadBlock block(builder);
  Handle handle{block.rank.like(0), {}, block.rank.like(type.getSize()), {}};
  if (op.getValid())
    handle.count = Int(builder, op.getValid()).clamp(0, type.getSize()).toI32();
  expectInside(op, handle.count);
  handle.start =
      (gmem::buildAddress(builder, op.getBase(), op.getIndices()).toI32() &
       (kChunkBytes - 1)) /
      elementBytes;

  Int taken = block.rank.like(0);
  for (Value other : stage.live)
    taken = taken | (taken.like(1) << open(builder, other).slot);
  for (size_t i = 0; i < stage.live.size(); ++i)
    handle.slot = handle.slot + ((taken >> handle.slot) & 1);
  if (stage.needsBarrier)
    block.sync();
  if (stage.mayReuse)
    finish(handle.slot, 0, [&] { block.sync(); });

  copyChunks(op, handle, block.rank);
  // A thread's first edge element stays in a register until the wait. Only a
  // very small block has more.
  for (int64_t done = 0; done < 2 * (chunk - 1);
       done += *block.size.getConstant()) {
    Int position = locateEdge(handle, block.rank + done);
    Int isThere = position < handle.count;
    Value edge = gmem::LoadOp::create(
        builder, type.getElementType(), op.getBase(), advance(op, position),
        gmem::Guards{isThere}, Value(), gmem::Hints());
    if (!done)
      handle.edge = packBits(builder, edge);
    else
      gmem::buildIf(isThere, [&] {
        writeShared(getSlot(handle.slot), handle.start + position, edge, 1);
      });
  }
  Int bits(builder, memref::LoadOp::create(builder, pending));
  memref::StoreOp::create(builder, (bits | (bits.like(1) << handle.slot)).get(),
                          pending);

  SmallVector<Int> words{handle.slot, handle.start, handle.count};
  words.append(handle.edge);
  return gmem::fromElements(builder, handleType, words);
}

/// The copies that have certainly been started since that of `op`.
static unsigned countYounger(WaitOp op) {
  Operation *stage = op->getOperand(0).getDefiningOp();
  unsigned count = 0;
  if (isa_and_present<StageOp>(stage) && stage->getBlock() == op->getBlock())
    while ((stage = stage->getNextNode()) != op)
      count += isa<StageOp>(stage);
  return count;
}

/// Whether the next op with an effect is a wait, whose barrier serves both.
static bool isFollowedByWait(Operation *op) {
  do
    op = op->getNextNode();
  while (op && isPure(op) && !op->hasTrait<OpTrait::IsTerminator>());
  return isa_and_present<WaitOp>(op);
}

void Stager::split(WaitOp op) {
  ImplicitLocOpBuilder builder = GroupSplitter::getBuilder(op);
  ThreadBlock block(builder);
  Handle handle = open(builder, op->getOperand(0));
  finish(handle.slot, countYounger(op), [&] {
    Int position = locateEdge(handle, block.rank);
    gmem::buildIf(position < handle.count, [&] {
      writeShared(getSlot(handle.slot), handle.start + position,
                  unpackBits(handle.edge, type.getElementType()), 1);
    });
  });
  if (!isFollowedByWait(op))
    block.sync();
  Int start = handle.slot * slotBytes + handle.start * elementBytes;
  op.replaceAllUsesWith(memref::ViewOp::create(builder, op.getType(), buffer,
                                               start.toIndex().get(),
                                               handle.count.toIndex().get())
                            .getResult());
}

void Stager::finishAll(Operation *end) {
  ImplicitLocOpBuilder builder(end->getLoc(), end);
  for (int64_t slot = 0; route != Route::Loads && slot < numSlots; ++slot)
    finish(Int::i32(builder, slot), 0, [] {});
}

static bool mayWriteGlobal(Operation *op) {
  if (isa<StageOp, WaitOp, Load2DOp, SyncOp, gpu::BarrierOp, gmem::ExpectOp,
          gmem::PrefetchOp, gmem::MailboxOp, gmem::SendOp, gmem::ReceiveOp,
          NVVM::ClusterArriveRelaxedOp>(op) ||
      op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
    return false;
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return true;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffectsOnResource(SideEffects::DefaultResource::get(), effects);
  return llvm::any_of(effects, [](const MemoryEffects::EffectInstance &effect) {
    Value memory = effect.getValue();
    return isa<MemoryEffects::Write>(effect.getEffect()) &&
           !(memory && isa<MemRefType>(memory.getType()) &&
             gmem::getSpace(memory.getType()) == gmem::Space::Shared);
  });
}

/// Whether a copy's source may have been written earlier in the launch.
static bool mayFollowWrite(FunctionOpInterface function) {
  if (!isKernel(function) || !function.getFunctionBody().hasOneBlock())
    return true;
  bool hasWritten = false;
  return function.front()
      .walk([&](Operation *op) {
        hasWritten |= mayWriteGlobal(op);
        // A loop is met after its body.
        bool stages = isa<StageOp>(op);
        if (auto branch = dyn_cast<RegionBranchOpInterface>(op);
            branch && branch.hasLoop())
          stages = op->walk([](StageOp) {
                       return WalkResult::interrupt();
                     }).wasInterrupted();
        return WalkResult(failure(stages && hasWritten));
      })
      .wasInterrupted();
}

/// A bulk copy sees the launch's own stores only after a fence that waits for
/// all of them to arrive. `cp.async` needs none.
static FailureOr<Route> pickRoute(FunctionOpInterface function) {
  FailureOr<gmem::Chip> chip = gmem::Chip::of(function);
  if (failed(chip))
    return failure();
  if (chip->has(Feature::BulkCopy) && !mayFollowWrite(function))
    return Route::Bulk;
  return chip->has(Feature::AsyncCopy) ? Route::Async : Route::Loads;
}

LogicalResult GroupSplitter::splitStages() {
  auto pools = findStagePools(function);
  if (failed(pools) || pools->empty())
    return pools;
  FailureOr<Route> route = pickRoute(function);
  if (failed(route))
    return failure();

  SmallVector<Stager, 1> stagers;
  DenseMap<Operation *, Stager *> owners;
  stagers.reserve(pools->size());
  for (const auto &[type, pool] : *pools) {
    Stager &stager = stagers.emplace_back(*this, type, pool, *route);
    for (Value value : pool.values)
      value.setType(stager.handleType);
    for (WaitOp wait : pool.waits)
      owners[wait] = &stager;
  }

  // Waits go first and in order, as they look at the stages and at later waits.
  SmallVector<WaitOp> waits;
  function.walk([&](WaitOp op) { waits.push_back(op); });
  for (WaitOp op : waits) {
    owners[op]->split(op);
    op.erase();
  }
  for (auto [stager, pool] :
       llvm::zip(stagers, llvm::make_second_range(*pools))) {
    SmallVector<Value> handles;
    for (const StagePool::Stage &stage : pool.stages) {
      remark::passed(stage.op->getLoc(),
                     remark::RemarkOpts::name("Stage").category("warp"))
          << remark::metric("Route",
                            std::array{"loads", "cp.async",
                                       "bulk"}[static_cast<int>(*route)])
          << remark::metric("Slots", pool.numSlots);
      handles.push_back(stager.split(stage));
    }
    for (auto [stage, handle] : llvm::zip(pool.stages, handles)) {
      stage.op->getResult(0).replaceAllUsesWith(handle);
      stage.op->erase();
    }
    for (Block &block : function.getFunctionBody())
      if (block.hasNoSuccessors())
        stager.finishAll(block.getTerminator());
  }
  return success();
}
