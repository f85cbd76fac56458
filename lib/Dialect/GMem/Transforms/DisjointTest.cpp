//===- DisjointTest.cpp - Memrefs that share no byte ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/Transforms/DisjointTest.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::gmem;

DisjointTest::DisjointTest(ArrayRef<Operation *> ops) {
  DenseSet<Value> inner;
  for (Operation *top : ops)
    top->walk([&](Operation *op) {
      inner.insert_range(op->getResults());
      for (Region &region : op->getRegions())
        for (Block &block : region)
          inner.insert_range(block.getArguments());
    });
  OverlapAnalysis overlap;
  for (Operation *op : ops)
    for (const MemoryAccess &access : overlap.getUse(op).accesses) {
      Value owner = getOwner(access.base);
      if (access.origin == MemoryOrigin::Global && access.getElementBytes() &&
          !inner.contains(owner) &&
          cast<MemRefType>(owner.getType()).isStrided())
        owners[owner] |= access.isWrite;
    }
  if (owners.size() > kMostOwners)
    owners.clear();
}

bool DisjointTest::separates(const MemoryAccess &a,
                             const MemoryAccess &b) const {
  Value first = getOwner(a.base);
  Value second = getOwner(b.base);
  return first != second && owners.contains(first) && owners.contains(second);
}

Int DisjointTest::build(ImplicitLocOpBuilder &builder) const {
  Int holds = Int::i1(builder, true);
  SmallVector<std::pair<Int, Int>> extents;
  for (Value owner : owners.keys()) {
    auto type = cast<MemRefType>(owner.getType());
    auto metadata = memref::ExtractStridedMetadataOp::create(builder, owner);
    auto wide = [&](OpFoldResult number) {
      std::optional<int64_t> known = getConstantIntValue(number);
      return known ? Int::constant(builder, builder.getI64Type(), *known)
                   : Int(builder, cast<Value>(number)).toI64();
    };
    Int length = wide(builder.getIndexAttr(1));
    for (auto [size, stride] :
         llvm::zip(metadata.getConstifiedMixedSizes(),
                   metadata.getConstifiedMixedStrides())) {
      if (type.getLayout().isIdentity()) {
        length = length * wide(size);
        continue;
      }
      length = length + (wide(size) - 1) * wide(stride);
      holds = holds & (wide(stride) >= 0);
    }
    unsigned bytes = getElementBytes(type.getElementType());
    Value pointer = memref::ExtractAlignedPointerAsIndexOp::create(
        builder, metadata.getBaseBuffer());
    Int start =
        wide(pointer) + wide(metadata.getConstifiedMixedOffset()) * bytes;
    extents.emplace_back(start, start + length * bytes);
  }
  for (auto [i, a] : llvm::enumerate(owners))
    for (auto [j, b] :
         llvm::enumerate(llvm::drop_end(owners, owners.size() - i)))
      if (a.second || b.second)
        holds = holds & ((extents[i].second <= extents[j].first) |
                         (extents[j].second <= extents[i].first));
  return holds;
}

void DisjointTest::mark(Block &block, int number) const {
  OverlapAnalysis overlap;
  for (Operation &op : block)
    for (const MemoryAccess &access : overlap.getUse(&op).accesses)
      if (const auto *owner = owners.find(getOwner(access.base));
          owner != owners.end())
        access.op->setAttr(
            GMemDialect::kDisjointAttrName,
            DenseI32ArrayAttr::get(
                op.getContext(),
                {number, static_cast<int32_t>(owner - owners.begin())}));
}
