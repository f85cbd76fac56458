//===- ScalarizeAccesses.cpp - Rows to scalars ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Some `vector` accesses do not become `gmem` ops, such as those to shared
// memory. If one has a mask or may run out of bounds, LLVM's masked intrinsics
// are no use for it, as the emulator cannot see into them. So it becomes one
// `memref.load` or `memref.store` an element, each under an `scf.if`:
//
//   vector.maskedload %m[%i], %mask, %fill
//
//   element 0     if %mask[0] then memref.load %m[%i]     else %fill[0]
//   element 1     if %mask[1] then memref.load %m[%i + 1] else %fill[1]
//
// SplitAccesses.cpp first cuts accesses of several dimensions into rows.
//
//===----------------------------------------------------------------------===//

#include "Scalars.h"
#include "gmem/Analysis/MemoryOrigin.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Words.h"
#include "gmem/Target/Limits.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMLOWERVECTORACCESSESPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static void markCrossing(Operation *access, bool crossesRows) {
  if (crossesRows)
    access->setAttr(GMemDialect::kCrossesRowsAttrName,
                    UnitAttr::get(access->getContext()));
}

Value GuardedElement::load(Value otherwise) const {
  ImplicitLocOpBuilder &builder = isOn.getBuilder();
  return buildIf(
      isOn,
      [&] {
        auto access = memref::LoadOp::create(builder, base, indices);
        markCrossing(access, crossesRows);
        return SmallVector<Int>{{builder, access}};
      },
      [&] { return SmallVector<Int>{{builder, otherwise}}; })[0];
}

void GuardedElement::store(Value value) const {
  buildIf(isOn, [&] {
    markCrossing(
        memref::StoreOp::create(isOn.getBuilder(), value, base, indices),
        crossesRows);
  });
}

Int gmem::buildRoom(ImplicitLocOpBuilder &builder, VectorTransferOpInterface op,
                    unsigned dim) {
  return Int(builder, builder.createOrFold<memref::DimOp>(op.getBase(), dim)) -
         Int(builder, op.getIndices()[dim]);
}

Value gmem::getFill(ImplicitLocOpBuilder &builder, Value given) {
  TypedAttr zero = builder.getZeroAttr(given.getType());
  return zero && given.getDefiningOp<ub::PoisonOp>()
             ? arith::ConstantOp::create(builder, zero)
             : given;
}

/// Whether a row of `type` has the same layout in memory as a vector of its
/// elements. LLVM packs a vector's bits, but gives each element of an array a
/// power of two of bytes.
static bool liesAsVector(MemRefType type) {
  Type element = type.getElementType();
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
  return type.getRank() && type.isStrided() && type.isLastDimUnitStride() &&
         bits >= 8 && llvm::isPowerOf2_32(bits);
}

static bool isRow(Value base, VectorType type) {
  auto memref = dyn_cast<MemRefType>(base.getType());
  return memref && memref.getRank() && type.getRank() == 1 &&
         !type.isScalable() && memref.getElementType() == type.getElementType();
}

namespace {
/// Replaces an access by one of each element of its vector.
struct Scalarizer {
  Scalarizer(Operation *op, PatternRewriter &rewriter, Value base,
             ValueRange indices, VectorType type, Value mask)
      : op(op), rewriter(rewriter), builder(op->getLoc(), rewriter) {
    SmallVector<Int> bits(type.getNumElements(), Int::i1(builder, true));
    if (mask)
      bits = getElements(builder, mask);
    for (Int bit : bits)
      elements.push_back({base, indices, bit});
  }

  /// Lays the elements one after another along `dim`.
  void runAlong(unsigned dim) {
    for (auto [i, element] : llvm::enumerate(elements))
      element.indices[dim] =
          Int(builder, element.indices[dim]) + static_cast<int64_t>(i);
  }

  /// `data` is the value to store, or what is not loaded.
  LogicalResult finish(Value data) {
    if (op->getNumResults()) {
      rewriter.replaceOp(op, loadPacked(getFill(builder, data)));
      return success();
    }
    for (auto [element, value] :
         llvm::zip(elements, getElements(builder, data)))
      element.store(value);
    rewriter.eraseOp(op);
    return success();
  }

  Value load(Value fill) {
    SmallVector<Int> values = getElements(builder, fill);
    for (auto [element, value] : llvm::zip(elements, values))
      value = {builder, element.load(value)};
    return fromElements(builder, fill.getType(), values);
  }

  /// A narrow element takes a whole register until its row is packed. A branch
  /// round the row makes ptxas pack it before it loads the next.
  Value loadPacked(Value fill) {
    constexpr size_t kLongRow = 8;
    unsigned bytes = getElementBytes(getElementTypeOrSelf(fill));
    if (!bytes || bytes >= 4 || elements.size() < kLongRow || isAnyOn.isNull())
      return load(fill);
    auto pack = [&](Value row) { return Words::pack(builder, row).registers; };
    Words row{buildIf(
                  isAnyOn, [&] { return pack(load(fill)); },
                  [&] { return pack(fill); }),
              static_cast<unsigned>(bytes * elements.size())};
    return row.unpack(fill.getType());
  }

  Operation *op;
  PatternRewriter &rewriter;
  ImplicitLocOpBuilder builder;
  SmallVector<GuardedElement> elements;
  /// For a read of global memory, whether any element is on. Otherwise null.
  Int isAnyOn;
};
} // namespace

template <typename Op>
static LogicalResult lowerTransfer(Op op, PatternRewriter &rewriter) {
  constexpr bool kLoads = std::is_same_v<Op, vector::TransferReadOp>;
  VectorType type = op.getVectorType();
  AffineMap map = op.getPermutationMap();
  if (!isRow(op.getBase(), type) || op.hasBroadcastDim() || op.isMasked())
    return failure();
  if (map.isMinorIdentity() && !op.getMask() && op.isDimInBounds(0) &&
      liesAsVector(cast<MemRefType>(op.getShapedType()))) {
    if constexpr (kLoads)
      rewriter.replaceOpWithNewOp<vector::LoadOp>(op, type, op.getBase(),
                                                  op.getIndices());
    else
      rewriter.replaceOpWithNewOp<vector::StoreOp>(
          op, op.getValueToStore(), op.getBase(), op.getIndices());
    return success();
  }

  Scalarizer row(op, rewriter, op.getBase(), op.getIndices(), type,
                 op.getMask());
  unsigned dim = map.getDimPosition(0);
  row.runAlong(dim);
  if (!op.isDimInBounds(0)) {
    Int room = buildRoom(row.builder, op, dim);
    for (auto [i, element] : llvm::enumerate(row.elements))
      element.isOn = element.isOn & (room > static_cast<int64_t>(i));
  }
  if (kLoads && getMemoryOrigin(op.getBase()) == MemoryOrigin::Global) {
    row.isAnyOn = Int::i1(row.builder, false);
    for (const GuardedElement &element : row.elements)
      row.isAnyOn = row.isAnyOn | element.isOn;
  }
  if constexpr (kLoads)
    return row.finish(row.builder.createOrFold<vector::BroadcastOp>(
        type, getFill(row.builder, op.getPadding())));
  else
    return row.finish(op.getValueToStore());
}

template <typename Op>
static LogicalResult lowerPlain(Op op, PatternRewriter &rewriter) {
  VectorType type = op.getVectorType();
  if (!isRow(op.getBase(), type) || liesAsVector(op.getMemRefType()))
    return failure();
  Scalarizer row(op, rewriter, op.getBase(), op.getIndices(), type, nullptr);
  row.runAlong(op.getIndices().size() - 1);
  return row.finish(op->getNumResults()
                        ? ub::PoisonOp::create(row.builder, type)
                        : op->getOperand(0));
}

/// Workaround (LLVM 22.1): `llvm.masked.load` loses its pass-through value on
/// NVPTX, so masked accesses must not reach LLVM.
template <typename Op>
static LogicalResult lowerMasked(Op op, PatternRewriter &rewriter) {
  if (!isRow(op.getBase(), op.getVectorType()))
    return failure();
  Scalarizer row(op, rewriter, op.getBase(), op.getIndices(),
                 op.getVectorType(), op.getMask());
  if (isa<vector::MaskedLoadOp, vector::MaskedStoreOp>(*op)) {
    row.runAlong(op.getIndices().size() - 1);
  } else {
    // An expanding load or a compressing store advances in memory only at
    // elements whose mask bit is set.
    Int next(row.builder, op.getIndices().back());
    for (GuardedElement &element : row.elements) {
      element.indices.back() = next;
      next = next + element.isOn.zext(next.getType());
    }
  }
  return row.finish(op->getOperands().back());
}

template <typename Op>
static LogicalResult lowerIndexed(Op op, PatternRewriter &rewriter) {
  auto memref = dyn_cast<MemRefType>(op.getBase().getType());
  if (!memref || !memref.getRank() || op.getVectorType().isScalable() ||
      !op.getIndexVectorType().getElementType().isSignlessIntOrIndex() ||
      isa<vector::MaskOp>(op->getParentOp()))
    return failure();
  Scalarizer runs(op, rewriter, op.getBase(), op.getOffsets(),
                  op.getVectorType(), op.getMask());
  for (auto [element, offset] :
       llvm::zip(runs.elements, getElements(runs.builder, op.getIndices()))) {
    element.indices.back() =
        Int(runs.builder, element.indices.back()) + offset.toIndex();
    element.crossesRows = memref.getRank() > 1;
  }
  return runs.finish(op->getOperands().back());
}

void gmem::lowerVectorAccesses(Operation *root) {
  // Other ops are left as they were written, for the emulator to check.
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa_and_present<vector::VectorDialect>(op->getDialect()) &&
        (isa<vector::MaskOp>(op) || !isMemoryEffectFree(op)))
      ops.push_back(op);
  });
  if (ops.empty())
    return;
  RewritePatternSet patterns(root->getContext());
  populateSplitAccessPatterns(patterns);
  patterns.add(lowerTransfer<vector::TransferReadOp>)
      .add(lowerTransfer<vector::TransferWriteOp>)
      .add(lowerPlain<vector::LoadOp>)
      .add(lowerPlain<vector::StoreOp>)
      .add(lowerMasked<vector::MaskedLoadOp>)
      .add(lowerMasked<vector::MaskedStoreOp>)
      .add(lowerMasked<vector::ExpandLoadOp>)
      .add(lowerMasked<vector::CompressStoreOp>)
      .add(lowerIndexed<vector::GatherOp>)
      .add(lowerIndexed<vector::ScatterOp>);
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

namespace {
struct LowerVectorAccessesPass
    : gmem::impl::GMemLowerVectorAccessesPassBase<LowerVectorAccessesPass> {
  void runOnOperation() override {
    if (failed(checkVectorSizes(getOperation())))
      return signalPassFailure();
    lowerVectorAccesses(getOperation());
  }
};
} // namespace
