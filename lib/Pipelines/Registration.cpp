//===- Registration.cpp - Making gmem known to a tool ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Pipelines/Registration.h"

#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Pipelines/Pipelines.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/InlinerInterfaceImpl.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVM/NVVM/Target.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

#include <mutex>

using namespace mlir;

void gmem::registerDialects(DialectRegistry &registry) {
  registry.insert<GMemDialect, warp::WarpDialect>();
  registerConvertToLLVMInterfaces(registry);
}

void gmem::registerPipelineDependencies(DialectRegistry &registry) {
  registerDialects(registry);
  registry.insert<affine::AffineDialect, arith::ArithDialect,
                  cf::ControlFlowDialect, complex::ComplexDialect, DLTIDialect,
                  func::FuncDialect, gpu::GPUDialect, index::IndexDialect,
                  LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
                  nvgpu::NVGPUDialect, NVVM::NVVMDialect, scf::SCFDialect,
                  ub::UBDialect, vector::VectorDialect>();
  func::registerInlinerExtension(registry);
  LLVM::registerInlinerInterface(registry);
  NVVM::registerInlinerInterface(registry);

  arith::registerConvertArithToLLVMInterface(registry);
  cf::registerConvertControlFlowToLLVMInterface(registry);
  index::registerConvertIndexToLLVMInterface(registry);
  registerConvertComplexToLLVMInterface(registry);
  registerConvertFuncToLLVMInterface(registry);
  registerConvertMathToLLVMInterface(registry);
  registerConvertMemRefToLLVMInterface(registry);
  ub::registerConvertUBToLLVMInterface(registry);
  vector::registerConvertVectorToLLVMInterface(registry);

  gpu::registerOffloadingLLVMTranslationInterfaceExternalModels(registry);
  NVVM::registerNVVMTargetInterfaceExternalModels(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

namespace {
struct TextOptions : PassPipelineOptions<TextOptions> {
  Option<std::string> chip{
      *this, "chip",
      llvm::cl::desc("The chip; by default the module's, or sm_90")};
  Option<std::string> format{*this, "format",
                             llvm::cl::desc("cubin, ptx or emulator"),
                             llvm::cl::init("cubin")};
  Option<bool> barePointers{
      *this, "bare-pointers",
      llvm::cl::desc("Pass each memref argument of a kernel as one pointer")};
  Option<bool> narrowIndex{*this, "index32",
                           llvm::cl::desc("Do index arithmetic in 32 bits")};
  Option<bool> lineInfo{*this, "line-info",
                        llvm::cl::desc("Put source lines into the PTX")};

  Option<bool> raise{*this, "raise",
                     llvm::cl::desc("Raise upstream's accesses"),
                     llvm::cl::init(true)};

  gmem::PipelineOptions get() const {
    return {chip, format, barePointers, narrowIndex, lineInfo, raise};
  }
};
} // namespace

FailureOr<gmem::PipelineOptions>
gmem::parsePipelineOptions(StringRef text, raw_ostream &errors) {
  TextOptions options;
  if (succeeded(options.parseFromString(text, errors)))
    return options.get();
  errors << "error: cannot read the options '" << text << "'\n";
  return failure();
}

static void registerOnce() {
  using namespace gmem;
  registerGMemPasses();
  warp::registerWarpPasses();
  registerGMemKernelPasses();
  registerGMemConversionPasses();
  registerGMemPipelinePasses();
  PassPipelineRegistration<TextOptions>(
      "gmem-lower-to-nvvm-pipeline",
      "Compile kernels to gpu.binary ops and host code to LLVM",
      [](OpPassManager &pm, const TextOptions &options) {
        buildLowerToNVVMPipeline(pm, options.get());
      });
}

void gmem::registerPasses() {
  static std::once_flag once;
  std::call_once(once, registerOnce);
}
