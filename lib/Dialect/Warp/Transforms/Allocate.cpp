//===- Allocate.cpp - Places a function's shared memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All tiles of a function go through one buffer, the *scratch*, in which each
// thread owns an equal part. A tile needs it only while it runs, so the next
// one reuses it.
//
// The scratch and the buffers that the kernel declares are then given offsets,
// such that two share bytes only if a barrier lies between their uses (see
// gmem/Analysis/SharedMemory.h). Buffers that overlap become views of one
// global. Each other one keeps a symbol of its own, which tells LLVM and ptxas
// that it aliases nothing.
//
//   offset         0            4096         6144    6272
//   phase 0        |------ scratch ----------|-- c --|
//   phase 1        |---- a -----|---- b -----|-- c --|
//   global         |------ @k_reused --------|  @c   |   dynamic memory ...
//
// Dynamic shared memory has no size before the launch, so it comes last.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"
#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Target/Chip.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Remarks.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPALLOCATEPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;
using gmem::Allocation;
using gmem::Chip;
using gmem::kSharedAlignment;

namespace {
/// A buffer that may be placed anywhere: the tiles' scratch, or one that the
/// kernel has declared.
struct Buffer {
  Allocation allocation;
  /// Null for the scratch.
  const gmem::SharedBuffer *declared = nullptr;
  uint64_t offset = 0;

  uint64_t getEnd() const { return offset + allocation.bytes; }
};

class Allocator {
public:
  Allocator(FunctionOpInterface function, SymbolTable &symbols)
      : function(function), symbols(symbols), use(function), phases(function) {}

  LogicalResult run();

private:
  LogicalResult addScratch();
  void addDeclaredBuffers();
  /// The alignment that a buffer asks for, unless it must stay where it is.
  std::optional<uint64_t> getAlignment(const gmem::SharedBuffer &buffer);
  /// Gives `members`, which overlap, one global.
  void declare(ArrayRef<Buffer> members);
  void replace(const gmem::SharedBuffer &buffer, memref::GlobalOp global,
               uint64_t offset);

  FunctionOpInterface function;
  SymbolTable &symbols;
  gmem::SharedMemoryUse use;
  gmem::BarrierPhases phases;
  SmallVector<Buffer> buffers;
  /// The tiles that go through the scratch, and each thread's part of it.
  SmallVector<TileOpInterface> tiles;
  unsigned bytesPerThread = 0;
  /// How often the module refers to each symbol. Counted when first needed.
  DenseMap<StringAttr, size_t> references;
};
} // namespace

LogicalResult Allocator::addScratch() {
  unsigned narrowest = kWarpSize;
  unsigned widest = 1;
  Operation *largest = nullptr;
  gmem::Lifetime lifetime;
  function.walk([&](TileOpInterface op) {
    unsigned bytes = op.getScratch() ? 0 : getScratchBytes(op);
    if (!bytes)
      return;
    tiles.push_back(op);
    lifetime.include(phases.getPhase(getExchangePoint(op)));
    unsigned threads = countSharingThreads(op);
    if (!isSharedByBlock(op)) {
      narrowest = std::min(narrowest, threads);
      widest = std::max(widest, threads);
    }
    if (llvm::divideCeil(bytes, threads) > bytesPerThread) {
      bytesPerThread = llvm::divideCeil(bytes, threads);
      largest = op;
    }
  });
  if (tiles.empty())
    return success();

  // The part of even the narrowest group must start at an aligned address.
  bytesPerThread = llvm::alignTo(bytesPerThread,
                                 llvm::divideCeil(kSharedAlignment, narrowest));
  std::optional<int64_t> known = getKnownBlockThreads(function);
  uint64_t threads = known.value_or(Chip::kMaxThreads);
  uint64_t size = llvm::alignTo(threads, widest) * bytesPerThread;
  if (size > Chip::kMaxStaticSharedBytes)
    return largest->emitOpError("needs ")
           << size << " bytes of shared memory for " << threads
           << " threads, but the limit is " << Chip::kMaxStaticSharedBytes
           << "; use fewer items or another strategy"
           << (known ? "" : ", or give the kernel a known_block_size");
  buffers.push_back({{size, kSharedAlignment, lifetime}});
  return success();
}

std::optional<uint64_t>
Allocator::getAlignment(const gmem::SharedBuffer &buffer) {
  if (!buffer.name) {
    auto kernel = cast<gpu::GPUFuncOp>(*function);
    unsigned index = cast<BlockArgument>(buffer.values[0]).getArgNumber() -
                     kernel.getFirstWorkgroupAttributionIndex();
    DictionaryAttr promises = kernel.getworkgroupAttributionAttrs(index);
    return promises && !promises.empty() ? std::nullopt
                                         : std::optional(kSharedAlignment);
  }
  if (references.empty())
    if (auto uses = SymbolTable::getSymbolUses(function->getParentRegion()))
      for (const SymbolTable::SymbolUse &symbol : *uses)
        ++references[symbol.getSymbolRef().getRootReference()];
  auto global = symbols.lookup<memref::GlobalOp>(buffer.name);
  if (!global || !global.isPrivate() || !global.isUninitialized() ||
      references.lookup(buffer.name) != buffer.values.size())
    return std::nullopt;
  uint64_t alignment = global.getAlignment().value_or(1);
  if (!llvm::isPowerOf2_64(alignment) ||
      alignment > Chip::kMaxStaticSharedBytes)
    return std::nullopt;
  return std::max(alignment, kSharedAlignment);
}

void Allocator::addDeclaredBuffers() {
  if (phases.getCount() == 1 || use.buffers.size() + buffers.size() < 2)
    return;
  for (const gmem::SharedBuffer &buffer : use.buffers) {
    // It must be a type that `memref.view` can give, and of a sane size.
    MemRefType type = buffer.getType();
    if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
        !isa_and_present<gpu::AddressSpaceAttr>(type.getMemorySpace()))
      continue;
    uint64_t bytes = gmem::getElementBytes(type.getElementType());
    for (uint64_t size : type.getShape())
      bytes = llvm::SaturatingMultiply(bytes, size);
    if (!bytes || bytes > Chip::kMaxStaticSharedBytes)
      continue;
    std::optional<gmem::Lifetime> lifetime = phases.getLifetime(buffer);
    if (!lifetime || !lifetime->overlaps(*lifetime))
      continue;
    if (std::optional<uint64_t> alignment = getAlignment(buffer))
      buffers.push_back({{bytes, *alignment, *lifetime}, &buffer});
  }
}

static void eraseAttribution(gpu::GPUFuncOp kernel, BlockArgument argument) {
  unsigned index =
      argument.getArgNumber() - kernel.getFirstWorkgroupAttributionIndex();
  if (ArrayAttr all = kernel.getWorkgroupAttribAttrsAttr();
      all && index < all.size()) {
    SmallVector<Attribute> rest(all.getValue());
    rest.erase(rest.begin() + index);
    kernel.setWorkgroupAttribAttrsAttr(ArrayAttr::get(all.getContext(), rest));
  }
  kernel->setAttr(gpu::GPUFuncOp::getNumWorkgroupAttributionsAttrName(),
                  Builder(kernel).getI64IntegerAttr(
                      kernel.getNumWorkgroupAttributions() - 1));
  kernel.front().eraseArgument(argument.getArgNumber());
}

void Allocator::replace(const gmem::SharedBuffer &buffer,
                        memref::GlobalOp global, uint64_t offset) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(buffer.values[0].getLoc(),
                                                    &function.front());
  Value all =
      memref::GetGlobalOp::create(builder, global.getType(), global.getName());
  Value start = arith::ConstantIndexOp::create(builder, offset);
  Value view = memref::ViewOp::create(builder, buffer.getType(), all, start,
                                      ValueRange());
  for (Value value : buffer.values) {
    value.replaceAllUsesWith(view);
    if (buffer.name)
      value.getDefiningOp()->erase();
    else
      eraseAttribution(cast<gpu::GPUFuncOp>(*function),
                       cast<BlockArgument>(value));
  }
  if (buffer.name)
    symbols.erase(symbols.lookup(buffer.name));
}

void Allocator::declare(ArrayRef<Buffer> members) {
  if (members.size() == 1 && members[0].declared)
    return;
  uint64_t alignment = 1;
  uint64_t end = 0;
  for (const Buffer &member : members) {
    alignment = std::max(alignment, member.allocation.alignment);
    end = std::max(end, member.getEnd());
  }
  uint64_t start = llvm::alignDown(members[0].offset, alignment);
  MLIRContext *context = function.getContext();
  memref::GlobalOp global = declareSharedBuffer(
      function, members.size() == 1 ? "warp_scratch" : "reused",
      getSharedType(end - start, IntegerType::get(context, 8)), alignment,
      symbols);
  remark::passed(function.getLoc(),
                 remark::RemarkOpts::name("Allocate").category("warp"))
      << remark::metric("Global", global.getName())
      << remark::metric("Bytes", end - start)
      << remark::metric("Buffers", members.size());

  for (const Buffer &member : members) {
    if (member.declared) {
      replace(*member.declared, global, member.offset - start);
      continue;
    }
    auto scratch = ScratchAttr::get(context, FlatSymbolRefAttr::get(global),
                                    member.offset - start, bytesPerThread);
    for (TileOpInterface op : tiles)
      op->setAttr(WarpDialect::kScratchAttrName, scratch);
    function->removeAttr(WarpDialect::kSynchronizedAttrName);
  }
}

LogicalResult Allocator::run() {
  if (failed(addScratch()))
    return failure();
  addDeclaredBuffers();
  SmallVector<uint64_t> offsets = gmem::assignOffsets(llvm::map_to_vector(
      buffers, [](const Buffer &buffer) { return buffer.allocation; }));
  for (auto [buffer, offset] : llvm::zip(buffers, offsets))
    buffer.offset = offset;

  llvm::sort(buffers, [](const Buffer &a, const Buffer &b) {
    return std::tie(a.offset, a.declared) < std::tie(b.offset, b.declared);
  });
  for (ArrayRef<Buffer> rest = buffers; !rest.empty();) {
    size_t count = 1;
    for (uint64_t end = rest[0].getEnd();
         count < rest.size() && rest[count].offset < end; ++count)
      end = std::max(end, rest[count].getEnd());
    declare(rest.take_front(count));
    rest = rest.drop_front(count);
  }
  return success();
}

LogicalResult warp::allocateSharedMemory(FunctionOpInterface function,
                                         SymbolTableCollection &symbols) {
  planTiles(function);
  return Allocator(function, symbols.getSymbolTable(function->getParentOp()))
      .run();
}

namespace {
struct AllocatePass : warp::impl::WarpAllocatePassBase<AllocatePass> {
  /// Shared memory is declared beside the function that uses it.
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (FunctionOpInterface function : getFunctions(getOperation()))
      if (failed(allocateSharedMemory(function, symbols)))
        return signalPassFailure();
  }
};
} // namespace
