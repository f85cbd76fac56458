//===- TilePrefetch.cpp - Prefetching the end of a ragged store -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// L2 must read a sector that a store covers only in part. It is much quicker
// about that if it is asked early, while the loads before the store are still
// under way.
//
//   sectors      |--------|--------|--------|
//   stored        xxxxxxxx xxxxxxxx xxx
//   prefetched                        ^       the last element, so in bounds
//
// The usual prefetch reads a whole line of four sectors. A bulk prefetch reads
// only the one, so it is used where the chip has it.
//
//===----------------------------------------------------------------------===//

#include "Tile.h"

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Tuning.h"

using namespace mlir;
using namespace mlir::warp;

void warp::prefetchLastSector(StoreOp op) {
  TilePlan plan = TilePlan::getRecorded(op);
  constexpr unsigned kSectorBytes = gmem::Chip::kSectorBytes;
  if (!op.getValid() || isSharedByBlock(op) || gmem::isShared(op) ||
      op.getMask() || op.getOrder() || op.getIndices().empty() ||
      op.getTileLayout().getRotated() ||
      plan.getLaneBytes() * plan.width <
          gmem::Tuning::get().tilePrefetchBytes * (getGroup(op) ? 2 : 1))
    return;

  // Go back as far as the address and the guards are known.
  constexpr unsigned kMaxDistance = 1024;
  SmallVector<Value> needed{op.getBase(), op.getValid(), op.getCondition()};
  llvm::append_range(needed, op.getIndices());
  Operation *first = op;
  bool passesLoad = false;
  Operation *earlier = op->getPrevNode();
  for (unsigned i = 0; earlier && i < kMaxDistance;
       ++i, earlier = earlier->getPrevNode()) {
    if (llvm::any_of(
            needed, [&](Value v) { return v && v.getDefiningOp() == earlier; }))
      break;
    passesLoad |= gmem::isPlainLoad(earlier);
    first = earlier;
  }
  if (!passesLoad)
    return;

  ImplicitLocOpBuilder builder(op.getLoc(), first);
  LogicalWarp group(builder, plan.width);
  Tile tile(op, group, group);
  // Tiles that are packed end to end complete each other's sectors, and few of
  // them start on one. Those that do are mostly followed by a gap.
  Int isWanted = (tile.getLowBits(kSectorBytes) == 0) &
                 ((tile.count * plan.elementBytes) % kSectorBytes != 0);
  SmallVector<Value> indices = op.getIndices();
  indices.back() = Int(builder, indices.back()) + (tile.count - 1).toIndex();
  auto prefetch = gmem::PrefetchOp::create(
      builder, gmem::CacheLevel::L2, op.getBase().getType().getElementType(),
      op.getBase(), indices, gmem::Guards{isWanted});
  FailureOr<gmem::Chip> chip = gmem::Chip::of(op);
  if (plan.width == kWarpSize && succeeded(chip) &&
      chip->has(gmem::Feature::BulkCopy))
    prefetch->setAttr(gmem::GMemDialect::kSectorAttrName,
                      builder.getUnitAttr());
}
