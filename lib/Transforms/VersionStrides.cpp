//===- VersionStrides.cpp - A copy for strides of 1 -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A memref whose strides are known only at run time nearly always has a last
// stride of 1, but its elements cannot move as vectors unless its type says so.
// This pass tests the strides once, and copies the code that depends on them:
//
//   if (the last strides of %x and %y are 1) {
//     %x1 = memref.cast %x to strided<[?, 1]>
//     the same accesses, through %x1 and %y1
//   } else {
//     the accesses as they were
//   }
//
// Rows of up to 8 elements, such as pixels, are also tested for having no gaps.
// A copy ends at each barrier or collective, so that threads meet at one op.
//
//===----------------------------------------------------------------------===//

#include "Versions.h"
#include "gmem/Analysis/MemoryOrigin.h"
#include "gmem/Support/Types.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMVERSIONSTRIDESPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// The subview that `memref` is, if it has its source's last stride.
static memref::SubViewOp getKeepingView(Value memref) {
  auto view = memref.getDefiningOp<memref::SubViewOp>();
  return view && view.getSourceType().getRank() &&
                 view.getStaticStrides().back() == 1 &&
                 !view.getDroppedDims().test(view.getStaticSizes().size() - 1)
             ? view
             : nullptr;
}

static Value getRoot(Value memref) {
  while (memref::SubViewOp view = getKeepingView(memref))
    memref = view.getSource();
  return memref;
}

/// The type of `root` with the strides that it is likely to have: 1 in the last
/// dimension, and no gaps between rows that are as short as a pixel.
static MemRefType guessType(Value root) {
  constexpr int64_t kShortRow = 8;
  auto type = cast<MemRefType>(root.getType());
  if (!type.getRank() || !isa<StridedLayoutAttr>(type.getLayout()))
    return type;
  auto [strides, offset] = type.getStridesAndOffset();
  if (ShapedType::isDynamic(strides.back()))
    strides.back() = 1;
  int64_t row = type.getShape().back();
  if (type.getRank() > 1 && row > 0 && row <= kShortRow &&
      strides.back() == 1 && ShapedType::isDynamic(strides.end()[-2]))
    strides.end()[-2] = row;
  return MemRefType::Builder(type).setLayout(
      StridedLayoutAttr::get(type.getContext(), offset, strides));
}

/// The memref of an access to global memory, if it has strides to guess.
static OpOperand *getStridedBase(Operation *op) {
  if (!isa<VectorTransferOpInterface, memref::LoadOp, memref::StoreOp>(op))
    return nullptr;
  OpOperand &base = op->getOpOperand(op->getNumResults() ? 0 : 1);
  auto type = dyn_cast<MemRefType>(base.get().getType());
  if (!type || !getElementBytes(type.getElementType()))
    return nullptr;
  Value root = getRoot(base.get());
  return guessType(root) != root.getType() &&
                 getMemoryOrigin(root) == MemoryOrigin::Global
             ? &base
             : nullptr;
}

/// Builds `memref` again, from a root that has the guessed type.
static Value withGuessedStrides(ImplicitLocOpBuilder &builder, Value memref) {
  memref::SubViewOp view = getKeepingView(memref);
  if (!view) {
    // Upstream's accesses fold any cast away, unless another op stands between.
    MemRefType type = guessType(memref);
    return memref::AssumeAlignmentOp::create(
        builder, memref::CastOp::create(builder, type, memref), 1);
  }
  Value source = withGuessedStrides(builder, view.getSource());
  auto [all, offset] =
      memref::SubViewOp::inferResultType(
          cast<MemRefType>(source.getType()), view.getStaticOffsets(),
          view.getStaticSizes(), view.getStaticStrides())
          .getStridesAndOffset();
  llvm::SmallBitVector dropped = view.getDroppedDims();
  SmallVector<int64_t> strides;
  for (auto [dim, stride] : llvm::enumerate(all))
    if (!dropped[dim])
      strides.push_back(stride);
  MemRefType type = MemRefType::Builder(view.getType())
                        .setLayout(StridedLayoutAttr::get(builder.getContext(),
                                                          offset, strides));
  return memref::SubViewOp::create(builder, type, source,
                                   view.getMixedOffsets(), view.getMixedSizes(),
                                   view.getMixedStrides());
}

static void addGuessedVersion(Operation *first, Operation *last) {
  Segment segment = isolateSegment(first, last);
  DenseSet<Operation *> inside(llvm::from_range, segment);
  llvm::SetVector<Value> roots;
  // One scalar of each memref gains nothing.
  bool gains = false;
  for (Operation *top : segment)
    top->walk([&](Operation *op) {
      OpOperand *base = getStridedBase(op);
      Value root = base ? getRoot(base->get()) : Value();
      if (!root ||
          inside.contains(first->getBlock()->findAncestorOpInBlock(
              root.getDefiningOp() ? *root.getDefiningOp()
                                   : *root.getParentBlock()->getParentOp())))
        return;
      gains |= !roots.insert(root) || isa<VectorTransferOpInterface>(op) ||
               op->getParentOfType<scf::ForOp>();
    });
  if (!gains)
    return;

  ImplicitLocOpBuilder builder(first->getLoc(), segment.front());
  Int areGuessed = Int::i1(builder, true);
  for (Value root : roots) {
    auto metadata = memref::ExtractStridedMetadataOp::create(builder, root);
    for (auto [stride, guess] :
         llvm::zip(metadata.getStrides(),
                   guessType(root).getStridesAndOffset().first))
      if (ShapedType::isStatic(guess))
        areGuessed = areGuessed & (Int(builder, stride) == guess);
  }
  addVersion(segment, areGuessed, [&](IRMapping &copies) {
    for (Operation *top : segment)
      builder.clone(*top, copies)->walk([&](Operation *op) {
        OpOperand *base = getStridedBase(op);
        if (!base || !roots.contains(getRoot(base->get())))
          return;
        Operation *parent = op->getParentOp();
        ImplicitLocOpBuilder before(op->getLoc(),
                                    isa<vector::MaskOp>(parent) ? parent : op);
        base->set(withGuessedStrides(before, base->get()));
      });
  });
}

/// Finds the first and the last op of each segment.
static void
findSegments(Block &block,
             SmallVectorImpl<std::pair<Operation *, Operation *>> &segments) {
  bool isOpen = false;
  for (Operation &op : block) {
    if (!canDuplicate(&op)) {
      isOpen = false;
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          findSegments(inner, segments);
      continue;
    }
    auto check = [](Operation *inner) {
      return WalkResult(success(!getStridedBase(inner)));
    };
    if (isOpen && !isMemoryEffectFree(&op)) {
      segments.back().second = &op;
    } else if (!isOpen && op.walk(check).wasInterrupted()) {
      segments.emplace_back(&op, &op);
      isOpen = true;
    }
  }
}

namespace {
struct VersionStridesPass
    : gmem::impl::GMemVersionStridesPassBase<VersionStridesPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<FunctionOpInterface>()) {
      lowerAffineAccesses(function);
      SmallVector<std::pair<Operation *, Operation *>> segments;
      for (Block &block : function.getFunctionBody())
        findSegments(block, segments);
      for (auto [first, last] : segments)
        addGuessedVersion(first, last);
      if (!segments.empty())
        tidyCopies(function);
    }
  }
};
} // namespace
