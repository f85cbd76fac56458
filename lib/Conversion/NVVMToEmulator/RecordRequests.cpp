//===- RecordRequests.cpp - What each access asks for ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Addresses are computed here in the plainest way, sharing no code with the
// legalizer, whose work they check.

#include "Bounds.h"
#include "Sites.h"
#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Support/Words.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMRECORDREQUESTSPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static SmallVector<Value> getFields(ImplicitLocOpBuilder &builder,
                                    AccessOpInterface op) {
  Type i64 = builder.getI64Type();
  auto wide = [&](Value value) { return Int(builder, value).toI64(); };
  auto number = [&](int64_t value) {
    return Int::constant(builder, i64, value);
  };
  int64_t bytes = op.getElementBytes();
  auto tile = dyn_cast<warp::TileOpInterface>(*op);
  RunOffsets offsets = op.getRunOffsets();
  SmallVector<IndexBound> bounds;
  if (!offsets && !op->hasAttr(GMemDialect::kCrossesRowsAttrName))
    bounds = buildBounds(builder, op.getBase(), op.getIndices());
  bool isStriped = tile && tile.getTileLayout().isStriped();
  uint32_t flags = uint32_t{isStriped} | uint32_t{!!warp::getGroup(op)} << 8 |
                   uint32_t{isShared(op)} << 16;
  SmallVector<Value> fields;
  for (int64_t field : std::initializer_list<int64_t>{
           bytes, op.getLength(), op.getRunLength(), op.getNumLanes(),
           static_cast<int64_t>(llvm::Make_64(bounds.size(), flags)),
           static_cast<int64_t>(op.getAlignment().value_or(1)),
           op.getBase().getType().getRank(), !!offsets, !!op.getMask()})
    fields.push_back(number(field));

  auto metadata =
      memref::ExtractStridedMetadataOp::create(builder, op.getBase());
  Int start = wide(memref::ExtractAlignedPointerAsIndexOp::create(
      builder, metadata.getBaseBuffer()));
  start = start + wide(metadata.getOffset()) * bytes;
  Int address = start;
  for (auto [index, stride] : llvm::zip(op.getIndices(), metadata.getStrides()))
    address = address + wide(index) * wide(stride) * bytes;
  fields.append({start, address});
  fields.push_back(op.getCondition() ? Int(builder, op.getCondition()).zext(i64)
                                     : number(1));
  fields.push_back(op.getValid() ? wide(op.getValid()) : number(INT64_MAX));

  for (Value extent : llvm::concat<Value>(ValueRange(metadata.getSizes()),
                                          ValueRange(metadata.getStrides())))
    fields.push_back(wide(extent));
  if (offsets)
    for (Int offset : getElements(builder, offsets.values))
      fields.push_back(
          address + (offsets.isUnsigned ? offset.zext(i64) : offset.toI64()) *
                        (offsets.inBytes ? 1 : bytes));
  if (op.getMask())
    for (Int bit : getElements(builder, op.getMask()))
      fields.push_back(bit.zext(i64));
  for (const IndexBound &bound : bounds)
    fields.append({bound.index, bound.size, bound.step});
  return fields;
}

namespace {
struct RecordRequestsPass
    : gmem::impl::GMemRecordRequestsPassBase<RecordRequestsPass> {
  void runOnOperation() override {
    SiteTable sites(getOperation());
    getOperation().walk([&](AccessOpInterface op) {
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      int site = sites.add(op);
      RequestOp::create(builder, site, getFields(builder, op));
      SiteTable::mark(op, site);
    });
    // Marks let a fault in one of their instructions name these ops.
    getOperation().walk([&](Operation *op) {
      if (isa<warp::ShuffleOp, warp::ExchangeOp, warp::ReduceOp, warp::ScanOp>(
              op))
        SiteTable::mark(op, sites.add(op));
    });
  }
};
} // namespace
