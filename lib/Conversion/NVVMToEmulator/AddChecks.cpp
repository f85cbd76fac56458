//===- AddChecks.cpp - Upstream's bounds and promises ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's ops assume that indices are in bounds and that promises hold, and
// LLVM optimizes on that. For the emulator, this pass puts a `gmem.expect`
// before each such assumption, while the source's ops are still there:
//
//   memref.load %m[%i]     =>     gmem.expect 0 <= %i < dim(%m, 0)
//                                 memref.load %m[%i]
//
// It checks indices, promised alignments and multiples, upper bounds of ids,
// the steps of loops, and that arguments fit if indices have 32 bits.
//
//===----------------------------------------------------------------------===//

#include "Bounds.h"

#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/GMem/Transforms/Loops.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMADDCHECKSPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static void expect(Int condition, const Twine &message, ValueRange values) {
  if (!condition.isTrue())
    ExpectOp::create(condition.getBuilder(), condition.get(), message.str(),
                     values);
}

static Int isBelow(Int number, Int end) {
  ImplicitLocOpBuilder &builder = number.getBuilder();
  return {builder, builder.createOrFold<arith::CmpIOp>(
                       arith::CmpIPredicate::ult, number.get(), end.get())};
}

namespace {
/// Where a memref's elements lie, counted in elements from its first.
struct Extent {
  Extent(ImplicitLocOpBuilder &builder, Value memref) {
    auto metadata = memref::ExtractStridedMetadataOp::create(builder, memref);
    auto wide = [&](Value value) { return Int(builder, value).toI64(); };
    offset = wide(metadata.getOffset());
    lowest = highest = offset.like(0);
    for (auto [size, stride] :
         llvm::zip(metadata.getSizes(), metadata.getStrides())) {
      sizes.push_back(wide(size));
      strides.push_back(wide(stride));
      Int reach = (sizes.back() - 1).max(0) * strides.back();
      lowest = lowest + reach.min(0);
      highest = highest + reach.max(0);
    }
  }

  Int offset, lowest, highest;
  SmallVector<Int> sizes, strides;
};
} // namespace

/// Checks an access to `count` elements.
static void checkAccess(Operation *op, TypedValue<MemRefType> base,
                        ValueRange indices, int64_t count) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  std::string outside =
      ("'" + op->getName().getStringRef() + "' goes outside its memref, ")
          .str();
  if (op->hasAttr(GMemDialect::kCrossesRowsAttrName) &&
      base.getType().isStrided()) {
    Extent extent(builder, base);
    Int position = extent.offset.like(0);
    for (auto [index, stride] : llvm::zip(indices, extent.strides))
      position = position + Int(builder, index).toI64() * stride;
    return expect((position >= extent.lowest) & (position <= extent.highest),
                  outside + "{0} elements from its first", position.get());
  }
  for (const IndexBound &bound : buildBounds(builder, base, indices)) {
    Int index = bound.index;
    if (count > 1 && !bound.step.isFalse())
      index = isBelow(index, bound.size)
                  .select(index + bound.step * (count - 1), index);
    expect(isBelow(index, bound.size),
           outside + "to index {0} of a dimension of size {1}",
           {index, bound.size});
  }
}

/// Checks that the first element of a memref, or a pointer, is aligned.
static void checkAlignment(ImplicitLocOpBuilder &builder, Value memory,
                           int64_t alignment, bool countsOffset) {
  auto type = dyn_cast<MemRefType>(memory.getType());
  if (!(type && type.isStrided()) &&
      !isa<LLVM::LLVMPointerType>(memory.getType()))
    return;
  Value start;
  if (type)
    start = memref::ExtractAlignedPointerAsIndexOp::create(builder, memory);
  else
    start = LLVM::PtrToIntOp::create(builder, builder.getI64Type(), memory);
  Int address = Int(builder, start).toI64();
  if (countsOffset)
    address = address + Extent(builder, memory).offset *
                            getElementBytes(type.getElementType());
  Int excess = address & (alignment - 1);
  expect(excess == 0,
         "alignment " + Twine(alignment) +
             " is promised, but the address is {0} bytes past a boundary",
         excess.get());
}

static void checkFits(ImplicitLocOpBuilder &builder, BlockArgument argument) {
  auto fits = [&](Int number, StringRef what) {
    expect((number >= INT32_MIN) & (number <= INT32_MAX),
           "argument " + Twine(argument.getArgNumber()) + " " + what +
               ", which is too much for index32; compile without it",
           number.get());
  };
  // A number that is only converted, such as a seed, is never narrowed.
  if (argument.getType().isIndex() &&
      !llvm::all_of(argument.getUsers(),
                    llvm::IsaPred<arith::IndexCastOp, arith::IndexCastUIOp>))
    fits(Int(builder, argument).toI64(), "is {0}");
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type || !type.isStrided())
    return;
  Extent extent(builder, argument);
  fits(extent.highest - extent.lowest + 1, "spans {0} elements");
  for (Int size : extent.sizes)
    fits(size, "has a dimension of size {0}");
}

static void checkArguments(gpu::GPUFuncOp kernel, bool narrowIndex) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  for (unsigned i = 0; i < kernel.getNumArguments(); ++i) {
    BlockArgument argument = kernel.getArgument(i);
    if (narrowIndex)
      checkFits(builder, argument);
    if (auto alignment = kernel.getArgAttrOfType<IntegerAttr>(
            i, LLVM::LLVMDialect::getAlignAttrName()))
      checkAlignment(builder, argument, alignment.getInt(),
                     /*countsOffset=*/false);
    if (auto factor = kernel.getArgAttrOfType<IntegerAttr>(
            i, GMemDialect::kMultipleOfAttrName)) {
      Int number = Int(builder, argument).toI64();
      Int divisor = number.like(factor.getValue().getLimitedValue(INT64_MAX));
      expect(number.max(-number) % divisor == 0,
             "argument " + Twine(i) +
                 " is {0}, but is promised to be a multiple of {1}",
             {number, divisor});
    }
  }
}

static void checkUpperBound(Operation *op, int64_t bound) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  // The op itself would be folded on the strength of its bound.
  Operation *unbounded = builder.clone(*op);
  unbounded->removeAttr("upper_bound");
  Int number = Int(builder, unbounded->getResult(0)).toI64();
  bool isSize = isa<gpu::BlockDimOp, gpu::GridDimOp>(op);
  expect(isSize ? number <= bound : number < bound,
         "'" + op->getName().getStringRef() +
             "' is {0}, but promises an upper bound of " + Twine(bound),
         number.get());
}

/// Upstream adds the step and then compares, so a loop whose counter wraps does
/// not end.
static void checkStep(scf::ForOp loop) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), loop.getBody());
  Int counter(builder, loop.getInductionVar());
  expectAdvance(counter, counter + Int(builder, loop.getStep()),
                loop.getUnsignedCmp());
}

static void addChecks(Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
            memref::GenericAtomicRMWOp>(
          [](auto op) { checkAccess(op, op.getMemref(), op.getIndices(), 1); })
      .Case<vector::LoadOp, vector::StoreOp>([](auto op) {
        if (op.getVectorType().getRank() == 1)
          checkAccess(op, op.getBase(), op.getIndices(),
                      op.getVectorType().getNumElements());
      })
      .Case(checkStep)
      .Case([](memref::AssumeAlignmentOp op) {
        ImplicitLocOpBuilder builder(op.getLoc(), op);
        if (op.getAlignment() > 1 &&
            getElementBytes(op.getType().getElementType()))
          checkAlignment(builder, op.getMemref(), op.getAlignment(),
                         /*countsOffset=*/true);
      })
      .Case<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp,
            gpu::GlobalIdOp>([](auto op) {
        if (op.getUpperBound())
          checkUpperBound(op, op.getUpperBound()->getSExtValue());
      });
}

namespace {
struct AddChecksPass : gmem::impl::GMemAddChecksPassBase<AddChecksPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<FunctionOpInterface>()) {
      function.walk(addChecks);
      if (auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
          kernel && kernel.isKernel())
        checkArguments(kernel, narrowIndex && canNarrowIndex(kernel));
    }
  }
};
} // namespace
