//===- KernelsToLLVM.cpp - Upstream ops to LLVM and NVVM ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Addresses.h"
#include "Checks.h"
#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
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

/// Upstream no longer sees a constant once it is converted, and would index a
/// copy of the sizes on the stack.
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

    LowerToLLVMOptions options(context, DataLayout(module));
    options.useBarePtrCallConv = barePointers;
    LLVMTypeConverter converter(context, options);
    configureGpuToNVVMTypeConverter(converter);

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
    hoistScratch(module);
    module.walk(ignoreSpareBits);

    // Upstream makes dynamic shared memory internal. It is then a static array
    // of no bytes, on top of which lie the kernel's other buffers.
    for (auto global : module.getOps<LLVM::GlobalOp>()) {
      auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
      if (global.getAddrSpace() != 3 || !array || array.getNumElements())
        continue;
      global.setLinkage(LLVM::Linkage::External);
      global.setAlignment(
          std::max<uint64_t>(16, global.getAlignment().value_or(1)));
    }

    for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
      // Any may reach a collective. LLVM clears the mark where none does.
      if (!function.getName().starts_with("__nv_"))
        function.setConvergent(true);
      // A known block size becomes a bound, and PTX takes only one of the two.
      if (function->hasAttr(NVVM::NVVMDialect::getReqntidAttrName()))
        function->removeAttr(NVVM::NVVMDialect::getMaxntidAttrName());
    }
  }
};
} // namespace
