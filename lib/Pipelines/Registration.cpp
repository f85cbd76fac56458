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
#include "mlir/Dialect/Async/IR/Async.h"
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
  registry
      .insert<affine::AffineDialect, arith::ArithDialect, async::AsyncDialect,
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
/// The options of both pipelines.
struct CommonOptions : PassPipelineOptions<CommonOptions> {
  Option<std::string> chip{
      *this, "chip",
      llvm::cl::desc("The chip; by default the module's, or sm_90")};
  Option<bool> raise{*this, "raise",
                     llvm::cl::desc("Raise upstream's accesses"),
                     llvm::cl::init(true)};
};

/// The options of `-gmem-lower-ops`.
struct LowerOpsOptions : CommonOptions {
  Option<unsigned> ptx{
      *this, "ptx",
      llvm::cl::desc("The PTX version that the next pipeline writes"),
      llvm::cl::init(gmem::GMemLowerOpsPassOptions().ptx)};
};

/// The options of `-gmem-lower-to-nvvm-pipeline`.
struct TextOptions : CommonOptions {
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
  Option<bool> checkRaces{*this, "check-races",
                          llvm::cl::desc("Stop the emulator at a data race"),
                          llvm::cl::init(true)};

  // The rest are the options of upstream's `gpu-lower-to-nvvm-pipeline`.
  enum class Binary : uint8_t { Unset, LLVM, PTX, Cubin, Fat };
  Option<std::string> cubinChip{*this, "cubin-chip",
                                llvm::cl::desc("The same as chip")};
  Option<std::string> features{
      *this, "cubin-features",
      llvm::cl::desc("The oldest PTX version to write, as in +ptx80")};
  Option<Binary> binary{
      *this, "cubin-format", llvm::cl::desc("Sets format"),
      llvm::cl::init(Binary::Unset),
      llvm::cl::values(
          clEnumValN(Binary::LLVM, "llvm", "refused"),
          clEnumValN(Binary::LLVM, "offloading", "refused"),
          clEnumValN(Binary::PTX, "isa", "ptx"),
          clEnumValN(Binary::PTX, "assembly", "ptx"),
          clEnumValN(Binary::Cubin, "bin", "cubin"),
          clEnumValN(Binary::Cubin, "binary", "cubin"),
          clEnumValN(Binary::Fat, "fatbin", "ptx, unless ptxas has options"),
          clEnumValN(Binary::Fat, "fatbinary", "the same"))};
  enum class Triple : uint8_t { NVPTX64 };
  Option<Triple> triple{
      *this, "cubin-triple", llvm::cl::desc("The only target"),
      llvm::cl::values(
          clEnumValN(Triple::NVPTX64, "nvptx64-nvidia-cuda", "the default"))};
  enum class Width : uint8_t { Wide, Narrow };
  Option<Width> indexWidth{
      *this, "index-bitwidth", llvm::cl::desc("The bits of index arithmetic"),
      llvm::cl::values(clEnumValN(Width::Wide, "64", "the default"),
                       clEnumValN(Width::Narrow, "32", "the same as index32"))};
  enum class Level : uint8_t { O0, O1, O2, O3 };
  Option<Level> optLevel{
      *this, "opt-level", llvm::cl::desc("The level of ptxas"),
      llvm::cl::init(Level::O3),
      llvm::cl::values(clEnumValN(Level::O0, "0", ""),
                       clEnumValN(Level::O1, "1", ""),
                       clEnumValN(Level::O2, "2", ""),
                       clEnumValN(Level::O3, "3", "the default"))};
  Option<std::string> ptxasOptions{*this, "ptxas-cmd-options",
                                   llvm::cl::desc("Further options for ptxas")};
  Option<bool> kernelBarePointers{*this, "kernel-bare-ptr-calling-convention",
                                  llvm::cl::desc("The same as bare-pointers")};
  Option<bool> hostBarePointers{*this, "host-bare-ptr-calling-convention",
                                llvm::cl::desc("As in upstream's pipeline")};
  Option<bool> allowsRollback{*this, "allow-pattern-rollback",
                              llvm::cl::desc("Changes no result")};

  gmem::PipelineOptions get() const {
    gmem::PipelineOptions options{cubinChip.empty() ? chip : cubinChip,
                                  format,
                                  barePointers || kernelBarePointers,
                                  narrowIndex || indexWidth == Width::Narrow,
                                  lineInfo,
                                  raise,
                                  features,
                                  ptxasOptions,
                                  hostBarePointers,
                                  checkRaces};
    // Like a fat binary, PTX also runs on later chips.
    if (binary == Binary::LLVM)
      options.format = "llvm";
    else if (binary != Binary::Unset)
      options.format = binary == Binary::PTX ||
                               (binary == Binary::Fat && ptxasOptions.empty())
                           ? "ptx"
                           : "cubin";
    if (optLevel != Level::O3)
      options.ptxasOptions +=
          " -O" + std::to_string(static_cast<int>(optLevel.getValue()));
    return options;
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

void gmem::registerGMemLowerOpsPass() {
  static PassPipelineRegistration<LowerOpsOptions> once(
      "gmem-lower-ops", "Raise and lower for upstream's NVVM pipeline",
      [](OpPassManager &pm, const LowerOpsOptions &options) {
        pm.addPass(
            createGMemLowerOpsPass({options.chip, options.raise, options.ptx}));
      });
}

void gmem::registerGMemPipelinePasses() {
  registerGMemKernelPasses();
  registerGMemLowerOpsPass();
}

static void registerOnce() {
  using namespace gmem;
  registerGMemPasses();
  warp::registerWarpPasses();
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
