//===- ExpandRows.cpp - Builds the kernel of a warp.rows ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This file finds each team's row, or its part of one, and says where that is
// kept. RowBuilder.cpp then builds the region for it.
//
//   registers, 2 teams a block      shared, passes or split, 3 blocks a row
//
//   row 0   block 0, team 0         row 0   | block 0 | block 1 | block 2 |
//   row 1   block 0, team 1         row 1   | block 3 | block 4 | block 5 |
//   row 2   block 1, team 0
//
// If the region is elementwise and the rows turn out to lie end to end, the
// same blocks take them as one long row instead.
//
//===----------------------------------------------------------------------===//

#include "RowKernel.h"

#include "Packing.h"
#include "Steps.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Target/Emit.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPEXPANDROWSPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;

static Int getSize(ImplicitLocOpBuilder &builder, Value memref, int64_t dim) {
  return {builder, builder.createOrFold<memref::DimOp>(memref, dim)};
}

RowKernel::RowKernel(RowsOp op, RowLaunchAttr launch,
                     ImplicitLocOpBuilder &builder)
    : builder(builder), mapping(op.getMappingAttr()), launch(launch),
      function(op,
               /*hasParts=*/launch.getParts() > 1 || launch.getLaunches() > 1),
      costs(function.getCosts()), numRows(function.countRows(builder)),
      length(function.getLength(builder)),
      block(builder, gpu::BlockIdOp::create(builder, gpu::Dimension::x)),
      thread(Int(builder, gpu::ThreadIdOp::create(builder, gpu::Dimension::x))
                 .toI32()) {}

void RowKernel::expectSizes() const {
  auto expect = [&](Int holds, StringRef what, Int given, Int wanted) {
    if (!holds.isTrue())
      gmem::ExpectOp::create(builder, holds.get(),
                             ("'warp.rows' " + what).str(),
                             ValueRange{given.toI64(), wanted.toI64()});
  };
  const RowBounds &bounds = costs.bounds;
  expect(length >= bounds.minLength,
         "has rows of {0}, but promises at least {1}", length,
         length.like(bounds.minLength));
  if (bounds.maxLength != RowBounds::kAny)
    expect(length <= bounds.maxLength,
           "has rows of {0}, but promises at most {1}", length,
           length.like(bounds.maxLength));
  if (bounds.maxRows != RowBounds::kAny)
    expect(numRows <= bounds.maxRows, "has {0} rows, but promises at most {1}",
           numRows, length.like(bounds.maxRows));
  Int given(builder, gpu::GridDimOp::create(builder, gpu::Dimension::x));
  Int needed = countBlocks(launch, numRows, length);
  expect(given == needed, "is launched with {0} blocks, but needs {1}", given,
         needed);

  int64_t rank = function.op.getRank();
  for (auto [i, memref] : llvm::enumerate(function.memrefs)) {
    bool isInput = i < function.body.getNumArguments();
    ArrayRef<int64_t> shape = memref.getType().getShape();
    int64_t dim = isInput ? rank - memref.getType().getRank() : 0;
    for (int64_t own = 0; own < memref.getType().getRank(); ++own, ++dim) {
      bool isLast = dim + 1 == rank;
      if (isLast ? !function.isRow[i] : isInput && shape[own] == 1)
        continue;
      Int size = getSize(builder, memref, own);
      Int wanted =
          isLast ? length : getSize(builder, function.memrefs.back(), dim);
      expect(size == wanted, "has the sizes {0} and {1} in one dimension", size,
             wanted);
    }
  }
}

RowPart RowKernel::getRow(Int row, Int isRow) const {
  int64_t rank = function.op.getRank();
  Int zero = row.like(0);
  SmallVector<Value> at(rank, zero);
  for (int64_t dim = rank - 2; dim > 0; --dim) {
    // Where the caller could merge the dimensions, this saves the division.
    Int size = getSize(builder, function.memrefs.back(), dim);
    Int rest = gmem::buildIf(
        row < size, [&] { return SmallVector<Int>{zero}; },
        [&] { return SmallVector<Int>{row / size}; })[0];
    at[dim] = row - rest * size;
    row = rest;
  }
  if (rank > 1)
    at.front() = row;

  constexpr int64_t kLongestNarrow = int64_t{1} << 30;
  Int count =
      costs.bounds.maxLength <= kLongestNarrow ? length.toI32() : length;
  RowPart part{{},
               isRow,
               length,
               zero,
               count,
               costs.bounds.minLength,
               Int::i1(builder, true)};
  for (auto [i, memref] : llvm::enumerate(function.memrefs)) {
    ArrayRef<int64_t> shape = memref.getType().getShape();
    SmallVector<Value> own(i < function.body.getNumArguments()
                               ? ArrayRef(at).take_back(shape.size())
                               : ArrayRef(at).take_front(shape.size()));
    for (auto [index, size] : llvm::zip(own, shape))
      if (size == 1)
        index = zero;
    part.memory.push_back({memref, own});
  }
  return part;
}

Int RowKernel::getShare(Int elements, Int parts) const {
  int64_t unit = int64_t{kPartRuns} * function.run;
  return ((elements + parts - 1) / parts + (unit - 1)) & -unit;
}

RowPart RowKernel::getPart(Int row, Int number, Int parts) const {
  RowPart part = getRow(row, Int::i1(builder, true));
  if (parts.getConstant() == 1)
    return part;
  Int each = getShare(length, parts);
  part.begin = (number * each).min(length);
  part.count = (length - part.begin).min(each).sext(part.count.getType());
  part.least = 0;
  part.isFirst = number == 0;
  for (auto [memory, isRow] : llvm::zip(part.memory, function.isRow))
    if (isRow)
      memory.indices = memory.locate(part.begin);
  return part;
}

Int RowKernel::areRowsContiguous(bool withScalars) const {
  Int all = Int::i1(builder, true);
  for (auto [i, memref] : llvm::enumerate(function.memrefs)) {
    if (withScalars ? !function.isPerRow(i) : !function.isFull(i))
      continue;
    auto layout = memref::ExtractStridedMetadataOp::create(builder, memref);
    Int inner = length;
    for (int64_t dim = function.op.getRank() - 2; dim >= 0; --dim) {
      Int size = getSize(builder, memref, dim);
      all = all &
            ((size == 1) | (Int(builder, layout.getStrides()[dim]) == inner));
      inner = inner * size;
    }
  }
  return all;
}

bool RowKernel::isHeld() const {
  return mapping.getKind() == MappingKind::Staged ||
         mapping.getKind() == MappingKind::Registers || !mapping.getBlocks();
}

bool RowKernel::hasAlignedCopy() const {
  // Longer rows have variants of their own for when they are few.
  return mapping.getKind() == MappingKind::Registers && costs.levels &&
         costs.commonBytes && mapping.getLanes() > kWarpSize &&
         mapping.getBlocks() == 1 &&
         costs.bounds.maxLength <= RowBounds::kLongestAlone;
}

bool RowKernel::canFlatten() const {
  for (auto [i, memref] : llvm::enumerate(function.memrefs))
    if (!function.isFull(i) &&
        (i >= function.body.getNumArguments() || memref.getType().getRank()))
      return false;
  return isHeld() && function.isElementwise && function.op.getRank() > 1;
}

TypedValue<MemRefType> RowKernel::viewFlat(size_t memref, Int size) const {
  TypedValue<MemRefType> source = function.memrefs[memref];
  auto layout = memref::ExtractStridedMetadataOp::create(builder, source);
  return memref::ReinterpretCastOp::create(
      builder, source, layout.getConstifiedMixedOffset(),
      ArrayRef<OpFoldResult>{getAsOpFoldResult(size)},
      ArrayRef<OpFoldResult>{builder.getIndexAttr(1)});
}

RowMemory RowKernel::flatten(size_t memref, Int first) const {
  return {viewFlat(memref, numRows * length), {first}};
}

Value RowKernel::stage(const RowMemory &source, int64_t size, Int count) const {
  return StageOp::create(
      builder, builder.getType<StagedType>(size, source.getElementType()),
      source.base, source.indices, count.toIndex().get());
}

RowMemory RowKernel::wait(Value staged) const {
  return {WaitOp::create(builder, staged).getResult(), {length.like(0)}};
}

void RowKernel::buildFlat(Int share, int64_t capacity) {
  Team team{mapping.getThreads(), thread};
  capacity = llvm::alignTo(capacity, uint64_t{team.lanes} * function.run);
  RowPart part = getRow(block.like(0), Int::i1(builder, true));
  Int first = block * share;
  part.count = (numRows * length - first).max(0).min(share).toI32();
  part.least = 0;
  for (auto [i, memory] : llvm::enumerate(part.memory))
    if (function.isRow[i])
      memory = flatten(i, first);
  gmem::buildIf(part.count > 0, [&] {
    RowBuilder row(function, team, capacity / team.lanes);
    row.hold(part);
    row.start(part);
    row.finishEachRun();
  });
}

/// Each launch does one level. It first combines the results that the row's
/// blocks have left in the workspace for each earlier level.
void RowKernel::buildSplit(RowBuilder &row, Int rowNumber, Int number,
                           Int parts) {
  OpBuilder::InsertionGuard guard(builder);
  Value workspace = function.op.getWorkspace();
  Int phase(builder, function.op.getPhase());
  Int rank = thread.toIndex();
  Int start = rowNumber * launch.getWorkspace();
  int64_t step = int64_t{mapping.getBlocks()} * kPartialWords;
  auto getType = [&](ArrayRef<Int> words) {
    return VectorType::get(llvm::size(words), builder.getI32Type());
  };
  for (auto [level, ops] : llvm::enumerate(function.levels)) {
    row.prepare(level);
    auto branch = scf::IfOp::create(
        builder, (phase == static_cast<int64_t>(level)).get(), true);
    builder.setInsertionPoint(branch.thenYield());
    Int at = start + number * kPartialWords;
    for (Value total : row.combine(level, row.gather(level))) {
      SmallVector<Int> words = packBits(builder, total);
      gmem::StoreOp::create(builder,
                            gmem::fromElements(builder, getType(words), words),
                            workspace, at.get(), gmem::Guards{rank == 0});
      at = at + step;
    }

    builder.setInsertionPoint(branch.elseYield());
    SmallVector<Value> shares;
    for (Operation *op : ops) {
      Value neutral = row.getNeutral(op);
      SmallVector<Int> words = packBits(builder, neutral);
      Value loaded = gmem::LoadOp::create(
          builder, getType(words), workspace,
          (start + rank * kPartialWords).get(),
          gmem::Guards{rank < (isa<RowScanOp>(op) ? number : parts)},
          gmem::fromElements(builder, getType(words), words));
      shares.push_back(
          unpackBits(gmem::getElements(builder, loaded), neutral.getType()));
      start = start + step;
    }
    row.accept(level, row.combine(level, shares));
  }
  gmem::buildIf(phase == llvm::size(function.levels), [&] {
    row.prepare(function.levels.size());
    row.storeResults();
  });
}

void RowKernel::buildMapping(bool isAligned) {
  MappingKind kind = mapping.getKind();
  if (kind == MappingKind::Staged)
    return buildShortRows();
  unsigned lanes = mapping.getLanes();
  bool isBlock = lanes == mapping.getThreads();
  Team team{lanes, isBlock ? thread : thread % lanes};
  RowBuilder row(function, team, mapping.getItems());
  Int parts = countParts(launch, length);
  Int rowNumber = block / parts;
  Int number = block - rowNumber * parts;
  if (!isBlock)
    rowNumber = block * mapping.getRows() + (thread / lanes).toIndex();
  RowPart part = isBlock ? getPart(rowNumber, number, parts)
                         : getRow(rowNumber, rowNumber < numRows);

  if (isHeld()) {
    part.count = part.count.toI32();
    if (isAligned)
      row.hold(team.dealRuns(mapping.getItems() / function.run, function.run,
                             part.count, part.least));
    else
      row.hold(part);
    // ptxas puts off the later loads of a path that has no branch.
    bool isEarly = loadsCommonEarly(mapping, costs);
    if (isEarly && isAligned)
      row.loadCommon(part);
    row.start(part);
    if (isEarly && !isAligned)
      row.loadCommon(part);
    prefetchPart(rowNumber, number, parts);
  } else if (kind == MappingKind::Shared) {
    SmallVector<std::pair<unsigned, Value>> copies;
    for (unsigned i : function.findFullInputs())
      copies.emplace_back(i, stage(part.memory[i],
                                   getPartLength(costs, mapping.getBlocks()),
                                   part.count));
    prefetchPart(rowNumber, number, parts);
    // With no loop, the common inputs can be loaded during the copies.
    if (launch.getSpan() >= getPartLength(costs, mapping.getBlocks())) {
      row.hold(part);
      row.loadCommon(part);
      row.keepOnlyLoaded();
    }
    // The first start loads the scalars while the copies are under way. The
    // second moves the rows to shared memory.
    row.start(part);
    for (auto [i, copy] : copies)
      part.memory[i] = wait(copy);
    row.start(part);
  } else {
    prefetchPart(rowNumber, number, parts);
    row.start(part);
  }
  if (kind == MappingKind::Split && costs.levels)
    buildSplit(row, rowNumber, number, parts);
  else
    row.finish(launch.getCluster());
}

void RowKernel::build() {
  expectSizes();
  if (canJoinSingles())
    return gmem::buildIfElse(
        areRowsContiguous(/*withScalars=*/true), [&] { buildSingles(); },
        [&] { buildMapping(); });
  if (hasAlignedCopy())
    return gmem::buildIfElse(
        areRowsAligned(), [&] { buildMapping(/*isAligned=*/true); },
        [&] { buildMapping(); });
  bool isStaged = mapping.getKind() == MappingKind::Staged;
  gmem::buildIfElse(
      canFlatten() ? areRowsContiguous() : Int::i1(builder, false),
      [&] {
        // The grid is sized for the variant's longest rows. Blocks with nothing
        // to do would leave memory idle at its end, so all take a share.
        Int parts = countParts(launch, length);
        Int share = getShare(length * mapping.getRows(), parts);
        buildFlat(share, mapping.getRows() * (isStaged ? getPartLength(costs, 1)
                                                       : launch.getSpan()));
      },
      [&] { buildMapping(); });
}

LogicalResult warp::expandRows(FunctionOpInterface function) {
  SmallVector<RowsOp> ops;
  function.walk([&](RowsOp op) { ops.push_back(op); });
  for (RowsOp op : ops) {
    FailureOr<gmem::Chip> chip = gmem::Chip::of(op);
    if (failed(chip))
      return failure();
    FailureOr<RowLaunchAttr> launch = planRowKernel(op, *chip);
    if (failed(launch))
      return failure();
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    RowKernel(op, *launch, builder).build();
    op.erase();
    function->removeAttr(WarpDialect::kLaunchAttrName);
    function->setAttr(gmem::kStartsEarlyAttrName, builder.getUnitAttr());
    if (launch->getShared())
      function->setAttr(WarpDialect::kDynamicStagesAttrName,
                        builder.getUnitAttr());
  }
  return success();
}

namespace {
struct ExpandRowsPass : warp::impl::WarpExpandRowsPassBase<ExpandRowsPass> {
  /// Shared memory is declared beside the function that uses it.
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    for (FunctionOpInterface function : getFunctions(getOperation()))
      if (failed(expandRows(function)))
        return signalPassFailure();
  }
};
} // namespace
