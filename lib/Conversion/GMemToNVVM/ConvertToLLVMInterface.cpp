//===- ConvertToLLVMInterface.cpp - Upstream's conversions ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
struct GMemToLLVM : ConvertToLLVMPatternInterface {
  explicit GMemToLLVM(Dialect *dialect)
      : ConvertToLLVMPatternInterface(dialect) {}

  void loadDependentDialects(MLIRContext *context) const final {
    context->loadDialect<LLVM::LLVMDialect>();
  }

  void populateConvertToLLVMConversionPatterns(
      ConversionTarget &, LLVMTypeConverter &converter,
      RewritePatternSet &patterns) const final {
    populateGMemToNVVMPatterns(patterns);
    populateViewToLLVMPattern(converter, patterns);
  }
};

struct WarpToLLVM : ConvertToLLVMPatternInterface {
  explicit WarpToLLVM(Dialect *dialect)
      : ConvertToLLVMPatternInterface(dialect) {}

  void loadDependentDialects(MLIRContext *context) const final {
    context->loadDialect<NVVM::NVVMDialect>();
  }

  void populateConvertToLLVMConversionPatterns(
      ConversionTarget &target, LLVMTypeConverter &,
      RewritePatternSet &patterns) const final {
    target.addLegalDialect<NVVM::NVVMDialect>();
    populateWarpToNVVMPatterns(patterns);
  }
};
} // namespace

void gmem::registerConvertToLLVMInterfaces(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, GMemDialect *dialect) {
    dialect->addInterfaces<GMemToLLVM>();
  });
  registry.addExtension(+[](MLIRContext *, warp::WarpDialect *dialect) {
    dialect->addInterfaces<WarpToLLVM>();
  });
}
