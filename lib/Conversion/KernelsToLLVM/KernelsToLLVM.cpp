//===- KernelsToLLVM.cpp - Upstream ops to LLVM and NVVM ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass converts all upstream ops of a `gpu.module` to the LLVM and NVVM
// dialects, with upstream's own patterns. The one-instruction `gmem` ops stay,
// for the GPU's or the emulator's conversion. It has four steps:
//
//   check      refuse what the patterns would crash on (Checks.cpp)
//   convert    upstream's patterns, and a few that take their place
//   check      refuse ops that are left, and kernels that are too large
//   mend       correct what the patterns got wrong (Addresses.cpp, and below)
//
//===----------------------------------------------------------------------===//

#include "Addresses.h"
#include "Checks.h"
#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Support/MemorySpace.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_CONVERTKERNELSTOLLVMPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

namespace {
/// Upstream calls libdevice for these, which widens f16, needs a toolkit, and
/// gives only an approximate square root.
template <typename Op, typename Intrinsic>
struct NativeOp : OpConversionPattern<Op> {
  using OpConversionPattern<Op>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    bool isFastRoot =
        std::is_same_v<Op, math::SqrtOp> &&
        bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn);
    if (isFastRoot || !LLVM::isCompatibleType(op.getType()))
      return failure();
    rewriter.replaceOpWithNewOp<Intrinsic>(op, op.getType(),
                                           adaptor.getOperands());
    return success();
  }
};

/// Workaround (MLIR 22.1): the conversion of `memref.dim` does not recognize a
/// constant dimension that has been converted already, and then indexes a copy
/// of the sizes on the stack.
struct ConstantDim : OpConversionPattern<memref::DimOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(memref::DimOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto type = dyn_cast<MemRefType>(op.getSource().getType());
    int64_t dim = getConstantIntValue(adaptor.getIndex()).value_or(-1);
    if (!type || dim < 0 || dim >= type.getRank())
      return failure();
    rewriter.replaceOp(
        op,
        MemRefDescriptor(adaptor.getSource()).size(rewriter, op.getLoc(), dim));
    return success();
  }
};
} // namespace

/// LLVM takes the spare bits of an i4 in memory to be zero, as it stores them.
/// A caller's array may well hold the sign there.
static void ignoreSpareBits(LLVM::LoadOp load) {
  auto type = dyn_cast<IntegerType>(load.getType());
  if (!type || type.getWidth() % 8 == 0)
    return;
  OpBuilder builder(load.getContext());
  builder.setInsertionPointAfter(load);
  Value bytes = load.getResult();
  bytes.setType(builder.getIntegerType(llvm::alignTo(type.getWidth(), 8)));
  auto narrow = LLVM::TruncOp::create(builder, load.getLoc(), type, bytes);
  bytes.replaceAllUsesExcept(narrow, narrow);
}

/// Workaround (MLIR 22.1): an i64 is taken to be aligned to only 4 bytes, and
/// so moves in two halves.
template <typename Op>
static void alignLongInteger(Op op, Type type) {
  if (type.isInteger(64) && !op.getAlignment())
    op.setAlignment(8);
}

namespace {
struct ConvertKernelsToLLVMPass
    : gmem::impl::ConvertKernelsToLLVMPassBase<ConvertKernelsToLLVMPass> {
  using Base::Base;

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    MLIRContext *context = &getContext();
    if (failed(checkBeforeConversion(module, barePointers)))
      return signalPassFailure();
    DenseSet<Location> steppingBack = findNegativeTerms(module);
    // Earlier passes have used `noalias`. Upstream would warn that it is lost.
    if (!barePointers)
      for (auto function : module.getOps<gpu::GPUFuncOp>())
        for (BlockArgument argument :
             function.getArguments().take_front(function.getNumArguments()))
          if (isa<MemRefType>(argument.getType()))
            function.removeArgAttr(argument.getArgNumber(),
                                   LLVM::LLVMDialect::getNoAliasAttrName());

    LowerToLLVMOptions options(context, DataLayout(module));
    options.useBarePtrCallConv = barePointers;
    LLVMTypeConverter converter(context, options);
    configureGpuToNVVMTypeConverter(converter);
    converter.addConversion([](nvgpu::TensorMapDescriptorType type) {
      return LLVM::LLVMPointerType::get(type.getContext());
    });

    // GPU patterns win over the generic ones of the same ops.
    RewritePatternSet patterns(context);
    LLVMConversionTarget target(*context);
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/10);
    populateGpuWMMAToNVVMConversionPatterns(converter, patterns);
    populateViewToLLVMPattern(converter, patterns);
    patterns.add<ConstantDim, NativeOp<arith::MaxNumFOp, LLVM::MaxNumOp>,
                 NativeOp<arith::MinNumFOp, LLVM::MinNumOp>,
                 NativeOp<math::AbsFOp, LLVM::FAbsOp>,
                 NativeOp<math::FmaOp, LLVM::FMAOp>,
                 NativeOp<math::SqrtOp, LLVM::SqrtOp>>(converter, context,
                                                       /*benefit=*/20);
    for (Dialect *dialect : context->getLoadedDialects())
      if (auto *interface = dyn_cast<ConvertToLLVMPatternInterface>(dialect);
          interface &&
          !isa<GMemDialect, warp::WarpDialect, NVVM::NVVMDialect>(dialect))
        interface->populateConvertToLLVMConversionPatterns(target, converter,
                                                           patterns);
    // Nothing is illegal here, so that what is left gets a better message.
    target.addLegalDialect<NVVM::NVVMDialect>();
    target.addLegalOp<gpu::GPUModuleOp>();
    ConversionConfig config;
    config.allowPatternRollback = false;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(module, target, std::move(patterns),
                                      config)) ||
        failed(checkAfterConversion(module)))
      return signalPassFailure();

    allowNegativeTerms(module, steppingBack);
    hoistAllocas(module);
    module.walk(ignoreSpareBits);
    module.walk([](LLVM::LoadOp op) { alignLongInteger(op, op.getType()); });
    module.walk([](LLVM::StoreOp op) {
      alignLongInteger(op, op.getValue().getType());
    });

    // Workaround (MLIR 22.1): dynamic shared memory gets internal linkage. That
    // makes it a static array of no bytes, which overlaps the kernel's other
    // buffers.
    for (auto global : module.getOps<LLVM::GlobalOp>()) {
      auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
      if (global.getAddrSpace() != Space::Shared || !array ||
          array.getNumElements())
        continue;
      global.setLinkage(LLVM::Linkage::External);
      global.setAlignment(
          std::max<uint64_t>(16, global.getAlignment().value_or(1)));
    }

    for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
      // Any function may reach a collective, so all are marked convergent. LLVM
      // clears the mark from those that reach none.
      if (!function.getName().starts_with("__nv_"))
        function.setConvergent(true);
      // A known block size is converted to `maxntid`, and PTX does not allow
      // that beside `reqntid`.
      if (function->hasAttr(NVVM::NVVMDialect::getReqntidAttrName()))
        function->removeAttr(NVVM::NVVMDialect::getMaxntidAttrName());
    }
  }
};
} // namespace
