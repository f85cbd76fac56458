//===- Bounds.cpp - The limits of an access's indices ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An index may be inside a subview and yet outside the memref that the subview
// was taken from. So an access has a bound for each dimension of each memref in
// the chain:
//
//   %m, of size 6               0 1 2 3 4 5
//   %v = subview %m[4] [4] [1]          0 1 2 3
//   %v[3]                                     ^   3 < 4 holds, 7 < 6 does not
//
//===----------------------------------------------------------------------===//

#include "Bounds.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::gmem;

/// Dynamic shared memory claims to have no elements, whatever the launch gives.
static bool isUnsized(Value base) {
  while (isa_and_present<memref::CastOp, memref::MemorySpaceCastOp,
                         memref::AssumeAlignmentOp>(base.getDefiningOp()))
    base = base.getDefiningOp()->getOperand(0);
  auto type = dyn_cast<MemRefType>(base.getType());
  return base.getDefiningOp<gpu::DynamicSharedMemoryOp>() ||
         (base.getDefiningOp<memref::GetGlobalOp>() && type.getMemorySpace() &&
          type.getNumElements() == 0);
}

SmallVector<IndexBound> gmem::buildBounds(ImplicitLocOpBuilder &builder,
                                          Value base, ValueRange indices) {
  auto wide = [&](OpFoldResult number) {
    return Int(builder, getValueOrCreateConstantIndexOp(
                            builder, builder.getLoc(), number))
        .toI64();
  };
  Int zero = Int::constant(builder, builder.getI64Type(), 0);
  SmallVector<IndexBound> level;
  for (Value index : indices)
    level.push_back({wide(index), {}, zero});
  if (!level.empty())
    level.back().step = zero.like(1);

  SmallVector<IndexBound> bounds;
  while (!isUnsized(base)) {
    for (auto [dim, bound] : llvm::enumerate(level))
      bound.size = wide(builder.createOrFold<memref::DimOp>(base, dim));
    llvm::append_range(bounds, level);
    auto view = base.getDefiningOp<memref::SubViewOp>();
    if (!view)
      break;
    llvm::SmallBitVector dropped = view.getDroppedDims();
    SmallVector<IndexBound> outer;
    const IndexBound *inner = level.begin();
    for (auto [dim, offset, stride] :
         llvm::enumerate(view.getMixedOffsets(), view.getMixedStrides())) {
      IndexBound &bound =
          outer.emplace_back(IndexBound{wide(offset), {}, zero});
      if (dropped[dim])
        continue;
      bound.index = bound.index + inner->index * wide(stride);
      bound.step = inner->step * wide(stride);
      ++inner;
    }
    level = outer;
    base = view.getSource();
  }
  return bounds;
}
