//===- PrefetchAhead.cpp - Asks L2 for what comes later -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Memory runs at full speed only with some MiB of loads in flight. Two kinds of
// kernel have fewer, and so prefetch elements that they are sure to load later.
//
// If each thread loads only a few bytes, a block prefetches for the block that
// is a few MiB further on. Its first threads each take the place of one thread
// of that block, a cache line apart, and compute its address:
//
//   threads of the later block   0 1 2 3|4 5 6 7|8 9 ...     4 to a line
//   prefetched by thread         0       1       2
//
// If a loop loads only a few bytes a thread before it waits at a barrier, each
// turn prefetches the elements of the next.
//
//===----------------------------------------------------------------------===//

#include "Replay.h"

#include "gmem/Analysis/Overlap.h"
#include "gmem/Analysis/Registers.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Target/Emit.h"
#include "gmem/Target/Tuning.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPPREFETCHAHEADPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;
using gmem::MemoryAccess;

/// The branches on the way to an op: their conditions, and what each must be.
using Branches = SmallVector<std::pair<Value, bool>>;

namespace {
/// A load whose neighbouring threads read neighbouring elements.
struct DenseLoad {
  Operation *op;
  Value base;
  SmallVector<Value, 2> indices;
  gmem::Guards guards;
  /// The elements of a thread, and the threads that share the position.
  int64_t items, threads;
  /// A failure if it may be in a loop.
  FailureOr<Branches> branches;

  Type getElementType() const {
    return cast<MemRefType>(base.getType()).getElementType();
  }
  int64_t getBytes() const {
    return items * gmem::getElementBytes(getElementType());
  }
  /// The threads whose elements fill a cache line, or a little less. A shorter
  /// tile need not be followed by the next warp's, and so counts as a line.
  int64_t countPerLine() const {
    int64_t most = gmem::Chip::kCacheLineBytes / getBytes();
    return llvm::bit_floor<uint64_t>(threads > 1 ? std::min(most, threads)
                                                 : most);
  }
  bool addTo(Replay &replay) const {
    return replay.add({base, guards.condition, guards.valid}) &&
           replay.add(indices);
  }
};

/// What a kernel reads from global memory.
struct Reads {
  Reads(gpu::GPUFuncOp kernel, bool raises);

  SmallVector<DenseLoad> dense;
  /// The first tile that it stores there, or null.
  StoreOp store;
  /// The bytes that a thread loads outside loops, in all its loads.
  int64_t bytes = 0;
  /// A load with no one way to it counts as being in a loop.
  bool hasLoopLoads = false, hasBarriers = false;
  /// Whether it prefetches or copies by itself, or does what is not understood.
  bool isLeftAlone = false;

private:
  void visit(Operation *op, bool raises);

  gmem::OverlapAnalysis overlap;
};
} // namespace

/// Fails if there are several ways to `op`, or if an op other than a branch
/// stands round it.
static FailureOr<Branches> findBranches(Operation *op) {
  constexpr size_t kMostBranches = 32;
  Branches branches;
  for (; !isa<gpu::GPUFuncOp>(op->getParentOp()); op = op->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    if (!branch)
      return failure();
    branches.emplace_back(branch.getCondition(),
                          op->getBlock() == branch.thenBlock());
  }
  // An early return leaves the rest of a kernel in a block of its own.
  for (Block *block = op->getBlock(); !block->isEntryBlock();) {
    Block *before = block->getSinglePredecessor();
    auto branch = before ? dyn_cast<cf::CondBranchOp>(before->back()) : nullptr;
    if (!branch || branches.size() > kMostBranches)
      return failure();
    branches.emplace_back(branch.getCondition(), block == branch.getTrueDest());
    block = before;
  }
  return branches;
}

Reads::Reads(gpu::GPUFuncOp kernel, bool raises)
    : isLeftAlone(kernel->hasAttr(gmem::kStartsEarlyAttrName)) {
  kernel.getBody().walk([&](Operation *op) { visit(op, raises); });
}

void Reads::visit(Operation *op, bool raises) {
  StringRef dialect = op->getName().getDialectNamespace();
  hasBarriers |= isa<gpu::BarrierOp>(op);
  isLeftAlone |=
      isa<gmem::PrefetchOp, memref::PrefetchOp, CallOpInterface>(op) ||
      dialect == "nvvm" || dialect == "llvm" ||
      (dialect == "gmem" && !isMemoryEffectFree(op) &&
       !isa<gmem::AccessOpInterface, gmem::ExpectOp>(op));
  std::optional<MemoryAccess> access = overlap.getAccess(op);
  if (!store && access && access->origin == gmem::MemoryOrigin::Global)
    store = dyn_cast<StoreOp>(op);
  if (!access || access->isWrite ||
      access->origin != gmem::MemoryOrigin::Global ||
      !access->getElementBytes())
    return;
  DenseLoad load{op,
                 access->base,
                 access->indices,
                 access->guards,
                 gmem::countElements(access->value.getType()),
                 1,
                 findBranches(op)};
  if (failed(load.branches))
    hasLoopLoads = true;
  else
    bytes += load.getBytes();

  auto hinted = dyn_cast<gmem::HintedOpInterface>(op);
  gmem::Hints hints = hinted ? hinted.getHints() : gmem::Hints();
  if (load.guards.mask || load.indices.empty() || hints.cache || hints.l2 ||
      hints.policy || load.getBytes() > gmem::Chip::kSectorBytes)
    return;
  if (auto tile = dyn_cast<LoadOp>(op)) {
    load.threads = tile.getTileLayout().getThreads();
    if (load.threads >= kWarpSize && load.getBytes() < kChunkBytes)
      dense.push_back(load);
  } else if (raises && access->canWiden() &&
             overlap.positions.guessStep(load.base, load.indices, Value()) ==
                 load.items) {
    dense.push_back(load);
  }
}

/// Prefetches the element that `load` has at `position`, if it `happens`.
static void prefetch(const DenseLoad &load, const IRMapping &copies,
                     Int position, Int happens) {
  ImplicitLocOpBuilder &builder = position.getBuilder();
  auto get = [&](Value value) {
    return Int(builder, copies.lookupOrDefault(value));
  };
  if (load.guards.condition)
    happens = happens & get(load.guards.condition);
  if (load.guards.valid)
    happens = happens & (position < get(load.guards.valid));
  auto at =
      llvm::map_to_vector(load.indices, [&](Value v) { return get(v).get(); });
  at.back() = Int(builder, at.back()) + position;
  auto op = gmem::PrefetchOp::create(
      builder, load.op->getLoc(), gmem::CacheLevel::L2, load.getElementType(),
      get(load.base), at, gmem::Guards{happens.isTrue() ? Value() : happens});
  StringRef crosses = gmem::GMemDialect::kCrossesRowsAttrName;
  if (Attribute mark = load.op->getAttr(crosses))
    op->setAttr(crosses, mark);
}

/// Whether the other block's `store` is known to write part of a sector.
static Int splitsSector(ImplicitLocOpBuilder &builder, StoreOp store,
                        IRMapping &copies,
                        function_ref<Value(Operation *)> replaceId) {
  constexpr unsigned kSectorBytes = gmem::Chip::kSectorBytes;
  auto kernel = store->getParentOfType<gpu::GPUFuncOp>();
  Replay replay(kernel.getBody(), kernel.getNumArguments());
  if (!replay.add({store.getBase(), store.getValid()}) ||
      !replay.add(store.getIndices()))
    return Int::i1(builder, false);
  replay.build(builder, copies, replaceId);
  auto get = [&](Value value) { return copies.lookupOrDefault(value); };
  Int low = gmem::AddressBuilder(builder)
                .getElement(cast<TypedValue<MemRefType>>(get(store.getBase())),
                            llvm::map_to_vector(store.getIndices(), get))
                .getLowBits(kSectorBytes);
  if (gmem::AccessOpInterface access = store; store.getValid()) {
    Int count = Int(builder, get(store.getValid()))
                    .clamp(0, access.getRunLength())
                    .toI32();
    low = low | count * access.getElementBytes() % kSectorBytes;
  }
  return low != 0;
}

/// Prefetches `loads`, which have `perLine` threads to a line, for the block
/// that is `ahead` of this one, unless its `store` writes part of a sector.
static void prefetchForBlock(gpu::GPUFuncOp kernel,
                             ArrayRef<const DenseLoad *> loads, int64_t perLine,
                             int64_t ahead, StoreOp store) {
  // Here, what the two blocks have in common has been computed already.
  Operation *first = &kernel.front().front();
  while (first->getNextNode() && isMemoryEffectFree(first))
    first = first->getNextNode();
  ImplicitLocOpBuilder builder(kernel.getLoc(), first);
  constexpr auto kX = gpu::Dimension::x;
  auto read = [&](Value id) { return Int(builder, id).toI32(); };
  DenseI32ArrayAttr sizes = kernel.getKnownBlockSizeAttr();
  Int threads = sizes ? Int::i32(builder, sizes[0])
                      : read(gpu::BlockDimOp::create(builder, kX));
  Int thread = read(gpu::ThreadIdOp::create(builder, kX)) * perLine;
  Int block = read(gpu::BlockIdOp::create(builder, kX));
  Int exists = block < read(gpu::GridDimOp::create(builder, kX)) - ahead;
  gmem::buildIf(exists & (thread < threads), [&] {
    auto widen = [&](Int id) { return id.zext(builder.getIndexType()); };
    auto replaceId = [&](Operation *op) -> Value {
      if (isa<gpu::LaneIdOp>(op))
        return widen(thread % kWarpSize);
      auto axis = op->getAttrOfType<gpu::DimensionAttr>("dimension");
      if (!axis || axis.getValue() != kX)
        return {};
      if (isa<gpu::GlobalIdOp>(op))
        return widen(block + ahead) * widen(threads) + widen(thread);
      if (isa<gpu::BlockIdOp>(op))
        return widen(block + ahead);
      return isa<gpu::ThreadIdOp>(op) ? widen(thread) : Value();
    };
    IRMapping copies;
    Int isWanted = store ? ~splitsSector(builder, store, copies, replaceId)
                         : Int::i1(builder, true);
    for (const DenseLoad *load : loads) {
      const Branches &branches = *load->branches;
      Replay replay(kernel.getBody(), kernel.getNumArguments());
      load->addTo(replay);
      for (auto [condition, wanted] : branches)
        replay.add(condition);
      replay.build(builder, copies, replaceId);
      Int happens = isWanted;
      for (auto [condition, wanted] : branches) {
        Int holds(builder, copies.lookupOrDefault(condition));
        happens = happens & (wanted ? holds : ~holds);
      }
      prefetch(*load, copies, widen(thread % load->threads * load->items),
               happens);
    }
  });
}

static void prefetchBlocks(gpu::GPUFuncOp kernel, const Reads &reads) {
  const gmem::Tuning tuning = gmem::Tuning::get();
  // The block's size tells the lane and the rank of the other thread.
  DenseI32ArrayAttr sizes = kernel.getKnownBlockSizeAttr();
  bool isLine = sizes && sizes[1] == 1 && sizes[2] == 1;
  if (reads.hasLoopLoads || reads.bytes > tuning.aheadBytes || !tuning.aheadKiB)
    return;
  // At a barrier, all would wait for the warp that prefetches. Only a large
  // block wins that back.
  if (reads.hasBarriers && (!sizes || sizes[0] < gmem::kUsualThreads))
    return;
  llvm::MapVector<int64_t, SmallVector<const DenseLoad *>> groups;
  for (const DenseLoad &load : reads.dense) {
    bool isTile = load.threads > 1;
    Replay replay(kernel.getBody(), kernel.getNumArguments());
    if (!load.addTo(replay) || !replay.usesBlock() ||
        !llvm::all_of(*load.branches,
                      [&](auto branch) { return replay.add(branch.first); }) ||
        (!isLine && (isTile || replay.usesLane())) ||
        (!isTile && !reads.hasBarriers && reads.bytes >= kChunkBytes))
      continue;
    groups[load.countPerLine()].push_back(&load);
  }
  if (groups.empty())
    return;
  int64_t bytes = 0;
  for (const auto &group : groups)
    for (const DenseLoad *load : group.second)
      bytes += load->getBytes();
  // L2 must hold both what is prefetched and the threads' own loads.
  int64_t distance = int64_t{tuning.aheadKiB} * 1024;
  if (2 * reads.bytes > tuning.aheadBytes)
    distance /= 2;
  int64_t ahead = llvm::divideCeilSigned(
      distance,
      bytes * gmem::getKnownBlockThreads(kernel).value_or(gmem::kUsualThreads));
  if (DenseI32ArrayAttr grid = kernel.getKnownGridSizeAttr();
      grid && grid[0] <= ahead)
    return;
  // Stores that split sectors keep L2 busy, and a prefetch only adds to that.
  // It still pays if next to nothing is in flight, or in a block's tiles.
  constexpr int64_t kFewBytes = 8;
  StoreOp store = isLine && reads.bytes >= kFewBytes && reads.store &&
                          !getGroup(reads.store)
                      ? reads.store
                      : StoreOp();
  for (const auto &[perLine, loads] : groups)
    prefetchForBlock(kernel, loads, perLine, ahead, store);
  remark::passed(kernel.getLoc(),
                 remark::RemarkOpts::name("Prefetch").category("warp"))
      << remark::metric("BlocksAhead", ahead);
}

/// Prefetches what `load` takes in the next turn of its loop.
static void prefetchTurn(const DenseLoad &load) {
  auto loop = dyn_cast<scf::ForOp>(load.op->getParentOp());
  if (!loop || load.threads > 1 || load.getBytes() > kChunkBytes ||
      loop.getUnsignedCmp() || loop.getOps<gpu::BarrierOp>().empty())
    return;
  Replay replay(loop.getRegion(), 1);
  if (!load.addTo(replay) || !replay.usesArgument())
    return;
  ImplicitLocOpBuilder builder(load.op->getLoc(), load.op->getNextNode());
  Int counter(builder, loop.getInductionVar());
  Int next = counter + Int(builder, loop.getStep());
  IRMapping copies;
  copies.map(counter.get(), next.get());
  replay.build(builder, copies);
  prefetch(load, copies, Int::constant(builder, builder.getIndexType(), 0),
           next < Int(builder, loop.getUpperBound()));
}

namespace {
struct PrefetchAheadPass
    : warp::impl::WarpPrefetchAheadPassBase<PrefetchAheadPass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation()->walk([&](gpu::GPUFuncOp kernel) {
      if (!kernel.isKernel())
        return;
      Reads reads(kernel, raise);
      if (reads.isLeftAlone)
        return;
      prefetchBlocks(kernel, reads);
      llvm::for_each(reads.dense, prefetchTurn);
    });
  }
};
} // namespace
