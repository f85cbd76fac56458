//===- Overlap.cpp - Which accesses may touch the same bytes --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Two accesses *conflict* if one may write a byte that the other touches. Those
// that do not may change places. They are known not to if:
//
// - they are a constant apart, and that is far enough;
// - one is to global memory, and the other to shared or private memory;
// - they go to different arguments of the kernel, one of which is `noalias`;
// - one reads a `noalias` argument that the kernel never writes; or
// - a run-time test has shown it, and both are marked `gmem.disjoint`.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Overlap.h"

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gmem;

bool MemoryAccess::isRewritable() const {
  return position && (!isa<AccessOpInterface>(op) ||
                      op->hasAttr(GMemDialect::kRaisedAttrName));
}

unsigned MemoryAccess::getElementBytes() const {
  return gmem::getElementBytes(
      cast<MemRefType>(base.getType()).getElementType());
}

bool MemoryAccess::canWiden() const {
  auto type = cast<MemRefType>(base.getType());
  return isRewritable() && origin == MemoryOrigin::Global &&
         getElementBytes() && type.getRank() && type.isLastDimUnitStride();
}

bool MemoryAccess::isSameAs(const MemoryAccess &other) const {
  return position && other.position &&
         position->family == other.position->family &&
         position->offset == other.position->offset &&
         value.getType() == other.value.getType() &&
         guards.condition == other.guards.condition &&
         guards.valid == other.guards.valid && guards.mask == other.guards.mask;
}

Value gmem::getOwner(Value view) {
  while (isa_and_present<memref::SubViewOp, memref::ExpandShapeOp,
                         memref::CollapseShapeOp, memref::TransposeOp,
                         memref::AssumeAlignmentOp, memref::CastOp>(
             view.getDefiningOp()) &&
         isa<MemRefType>(view.getDefiningOp()->getOperand(0).getType()))
    view = view.getDefiningOp()->getOperand(0);
  return view;
}

static bool isView(Operation *op) {
  return isa_and_present<ViewLikeOpInterface, memref::TransposeOp, ViewOp>(op);
}

static BlockArgument findArgument(Value memory) {
  while (isView(memory.getDefiningOp()))
    memory = memory.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(memory);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return {};
  auto kernel = dyn_cast<gpu::GPUFuncOp>(argument.getOwner()->getParentOp());
  return kernel && kernel.isKernel() &&
                 argument.getArgNumber() < kernel.getNumArguments()
             ? argument
             : BlockArgument();
}

static bool isNoAlias(BlockArgument argument) {
  return cast<gpu::GPUFuncOp>(argument.getOwner()->getParentOp())
             .getArgAttr(argument.getArgNumber(),
                         LLVM::LLVMDialect::getNoAliasAttrName()) != nullptr;
}

static bool isOnlyRead(Value memory) {
  SmallVector<Operation *> users(memory.getUsers());
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    if (isView(user))
      llvm::append_range(users, user->getResult(0).getUsers());
    else if (!isa<memref::DimOp>(user) &&
             !hasSingleEffect<MemoryEffects::Read>(user))
      return false;
  }
  return true;
}

static bool wereTestedApart(Operation *a, Operation *b) {
  auto getMark = [](Operation *op) {
    auto mark =
        op->getAttrOfType<DenseI32ArrayAttr>(GMemDialect::kDisjointAttrName);
    return mark ? mark.asArrayRef() : ArrayRef<int32_t>();
  };
  ArrayRef<int32_t> first = getMark(a);
  ArrayRef<int32_t> second = getMark(b);
  return first.size() == 2 && second.size() == 2 && first[0] == second[0] &&
         first[1] != second[1];
}

bool gmem::conflict(const MemoryAccess &a, const MemoryAccess &b) {
  if ((!a.isWrite && !b.isWrite) || a.isReadOnly || b.isReadOnly)
    return false;
  if (a.position && b.position && a.position->family == b.position->family)
    return a.position->offset < b.position->offset + b.length &&
           b.position->offset < a.position->offset + a.length;
  if (a.origin != b.origin && a.origin != MemoryOrigin::Unknown &&
      b.origin != MemoryOrigin::Unknown)
    return false;
  if (a.argument && b.argument && a.argument != b.argument &&
      (isNoAlias(a.argument) || isNoAlias(b.argument)))
    return false;
  return !wereTestedApart(a.op, b.op);
}

bool MemoryUse::conflictsWith(const MemoryAccess &access) const {
  return (isOpaque && !access.isReadOnly) ||
         llvm::any_of(accesses, [&](const MemoryAccess &other) {
           return other.op != access.op && conflict(access, other);
         });
}

static std::optional<MemoryAccess> describe(Operation *op) {
  bool isWrite = op->getNumResults() == 0;
  auto make = [&](Value base, ValueRange indices, Guards guards = {}) {
    return MemoryAccess{op,
                        base,
                        indices,
                        guards,
                        isWrite ? op->getOperand(0) : op->getResult(0),
                        isWrite};
  };
  using Result = std::optional<MemoryAccess>;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case<memref::LoadOp, memref::StoreOp>(
          [&](auto op) { return make(op.getMemref(), op.getIndices()); })
      .Case<vector::LoadOp, vector::StoreOp>(
          [&](auto op) { return make(op.getBase(), op.getIndices()); })
      .Case([&](AccessOpInterface access) -> Result {
        auto hinted = dyn_cast<HintedOpInterface>(op);
        if (!hinted || hinted.getHints().order)
          return std::nullopt;
        return make(
            access.getBase(), access.getIndices(),
            {access.getCondition(), access.getValid(), access.getMask()});
      })
      .Default(std::nullopt);
}

std::optional<MemoryAccess> OverlapAnalysis::getAccess(Operation *op) {
  std::optional<MemoryAccess> access = describe(op);
  if (!access)
    return access;
  auto type = cast<MemRefType>(access->base.getType());
  auto row = dyn_cast<VectorType>(access->value.getType());
  bool isElement = access->value.getType() == type.getElementType();
  if (type.isStrided() &&
      (!isa<AccessOpInterface>(op) || isa<LoadOp, StoreOp>(op)) &&
      (isElement || (row.getRank() == 1 && !row.isScalable()))) {
    access->position = positions.locate(access->base, access->indices);
    access->length = isElement ? 1 : row.getNumElements();
  }

  auto [origin, isNew] = origins.try_emplace(access->base);
  if (isNew)
    origin->second = getMemoryOrigin(access->base);
  access->origin = origin->second;
  access->argument = findArgument(access->base);
  if (access->argument && isNoAlias(access->argument)) {
    auto [entry, isFirst] = readOnlyArguments.try_emplace(access->argument);
    if (isFirst)
      entry->second = isOnlyRead(access->argument);
    access->isReadOnly = entry->second;
  }
  return access;
}

/// Whether `op` itself leaves memory alone, and orders no accesses.
static bool isTransparent(Operation *op) {
  if (isa<ExpectOp, RequestOp, PrefetchOp, PfOp>(op))
    return true;
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface)
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  // Shuffles and votes act only on the resource that stands for the lanes.
  return llvm::all_of(effects, [](const auto &effect) {
    return isa<warp::LanesResource>(effect.getResource());
  });
}

MemoryUse OverlapAnalysis::getUse(Operation *root) {
  MemoryUse use;
  root->walk([&](Operation *op) {
    if (std::optional<MemoryAccess> access = getAccess(op))
      use.accesses.push_back(std::move(*access));
    else
      use.isOpaque |= !isTransparent(op);
  });
  return use;
}

bool gmem::hasRewritableAccess(Operation *root) {
  WalkResult found = root->walk([](Operation *op) {
    return WalkResult(
        failure(op->hasAttr(GMemDialect::kRaisedAttrName) ||
                (isa<memref::LoadOp, memref::StoreOp>(op) &&
                 getMemoryOrigin(describe(op)->base) == MemoryOrigin::Global)));
  });
  return found.wasInterrupted();
}
