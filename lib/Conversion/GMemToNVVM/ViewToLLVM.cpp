//===- ViewToLLVM.cpp - gmem.view to a memref descriptor ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
struct ConvertView : ConvertOpToLLVMPattern<ViewOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(ViewOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    MemRefType type = op.getType();
    FailureOr<unsigned> space = getTypeConverter()->getMemRefAddressSpace(type);
    if (failed(space))
      return failure();
    Value pointer = adaptor.getPointer();
    Type pointerType = LLVM::LLVMPointerType::get(getContext(), *space);
    if (pointer.getType() != pointerType)
      pointer =
          LLVM::AddrSpaceCastOp::create(rewriter, loc, pointerType, pointer);

    auto resolve = [&](ArrayRef<int64_t> numbers, ValueRange dynamic) {
      auto next = dynamic.begin();
      return llvm::map_to_vector(numbers, [&](int64_t number) {
        return ShapedType::isDynamic(number)
                   ? *next++
                   : createIndexAttrConstant(rewriter, loc, getIndexType(),
                                             number);
      });
    };
    SmallVector<Value> sizes;
    SmallVector<Value> strides;
    if (type.getLayout().isIdentity()) {
      Value total;
      getMemRefDescriptorSizes(loc, type, adaptor.getSizes(), rewriter, sizes,
                               strides, total, /*sizeInBytes=*/false);
    } else {
      sizes = resolve(type.getShape(), adaptor.getSizes());
      strides = resolve(type.getStridesAndOffset().first, adaptor.getStrides());
    }
    rewriter.replaceOp(op, {createMemRefDescriptor(loc, type, pointer, pointer,
                                                   sizes, strides, rewriter)});
    return success();
  }
};
} // namespace

void gmem::populateViewToLLVMPattern(const LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns) {
  patterns.add<ConvertView>(converter);
}
