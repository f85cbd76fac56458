//===- Opt.cpp - gmem-opt -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "gmem/Pipelines/Registration.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/FatalErrors.h"
#include "gmem/Tools/Tools.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::gmem;
namespace cl = llvm::cl;

namespace {
/// Runs one of the tool's own steps among the passes.
struct StepPass : PassWrapper<StepPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StepPass)

  explicit StepPass(std::function<LogicalResult(Operation *)> step)
      : step(std::move(step)) {}

  void runOnOperation() override {
    if (failed(step(getOperation())))
      signalPassFailure();
  }

  std::function<LogicalResult(Operation *)> step;
};

/// Writes `--chip` into the IR before the first pass. It is no pass itself, as
/// `--pass-pipeline` replaces all passes added before it.
struct ChipStamp : PassInstrumentation {
  explicit ChipStamp(StringRef name) : name(name) {}

  void runBeforePass(Pass *, Operation *root) override {
    if (std::exchange(isDone, true))
      return;
    root->getContext()->loadDialect<NVVM::NVVMDialect>();
    root->setAttr(Chip::kAttrName, StringAttr::get(root->getContext(), name));
    root->walk([&](gpu::GPUModuleOp module) {
      setChip(module, *Chip::lookup(name, {}));
    });
  }

  StringRef name;
  bool isDone = false;
};

struct OptFlags : PipelineFlags {
  cl::opt<OutputFormat> emit{
      "emit", cl::desc("Run the whole pipeline and write the kernels as"),
      cl::values(clEnumValN(OutputFormat::PTX, "ptx", "PTX text"),
                 clEnumValN(OutputFormat::Cubin, "cubin", "machine code"),
                 clEnumValN(OutputFormat::LLVM, "llvm", "optimized LLVM IR")),
      cl::cat(category)};
  cl::opt<std::string> module{
      "module", cl::desc("With --emit, the one gpu.module to write"),
      cl::cat(category)};
  cl::opt<bool> resourceUsage{
      "resource-usage",
      cl::desc("With --emit, print each kernel's registers, shared memory and "
               "spills to standard error"),
      cl::cat(category)};
};
} // namespace

static LogicalResult emitTo(std::string &text, Operation *root,
                            const OptFlags &flags) {
  auto module = cast<ModuleOp>(root);
  FailureOr<Output> output = emitKernels(module, flags.emit, flags.module);
  if (failed(output))
    return failure();
  text += output->bytes;
  if (!flags.resourceUsage)
    return success();
  if (flags.emit != OutputFormat::Cubin)
    output = emitKernels(module, OutputFormat::Cubin, flags.module);
  if (failed(output))
    return failure();
  for (const KernelResources &kernel : output->kernels)
    llvm::errs() << llvm::formatv(
        "{0}: {1} registers, {2} bytes of shared memory, {3} bytes of spill "
        "stores, {4} bytes of spill loads\n",
        kernel.name, kernel.registers, kernel.sharedBytes,
        kernel.spillStoreBytes, kernel.spillLoadBytes);
  return success();
}

/// Replaces a regular file at once, so that it is never half written.
static int writeOutput(StringRef path, StringRef bytes) {
  namespace fs = llvm::sys::fs;
  if (path != "-" && fs::exists(path) && !fs::is_regular_file(path)) {
    std::error_code error;
    llvm::raw_fd_ostream os(path, error);
    if (!error) {
      (os << bytes).flush();
      error = os.error();
      os.clear_error();
    }
    return error
               ? reportError("cannot write '" + path + "': " + error.message())
               : 0;
  }
  SmallString<128> target;
  if (path == "-" || fs::real_path(path, target))
    target = path;
  llvm::Error error = llvm::writeToOutput(target, [&](raw_ostream &os) {
    os << bytes;
    return llvm::Error::success();
  });
  return error ? reportError("cannot write " + llvm::toString(std::move(error)))
               : 0;
}

int gmem::optMain(int argc, char **argv, DialectRegistry &registry) {
  llvm::InitLLVM llvm(argc, argv);
  enableFatalErrorRecovery();
  registerPipelineDependencies(registry);
  registerPasses();
  OptFlags flags;
  auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, "gmem-opt", registry);
  const MlirOptMainConfig given = MlirOptMainConfig::createFromCLOptions();
  if (given.shouldShowDialects() || given.shouldListPasses())
    return asMainReturnCode(MlirOptMain(
        llvm::outs(), llvm::MemoryBuffer::getMemBuffer(""), registry, given));

  bool emits = flags.emit.getNumOccurrences();
  for (const cl::Option *flag : std::initializer_list<const cl::Option *>{
           &flags.barePointers, &flags.narrowIndex, &flags.lineInfo,
           &flags.module, &flags.raise, &flags.resourceUsage})
    if (flag->getNumOccurrences() && !emits)
      return reportError(
          "--" + flag->ArgStr +
          " needs --emit; a pipeline takes "
          "its options as in --gmem-lower-to-nvvm-pipeline=index32");
  FailureOr<PipelineOptions> options = flags.get();
  std::unique_ptr<llvm::MemoryBuffer> source = readSource(inputPath);
  if (failed(options) || !source)
    return EXIT_FAILURE;

  std::string output;
  MlirOptMainConfig config = given;
  config.setPassPipelineSetupFn([&](PassManager &pm) {
    if (!options->chip.empty())
      pm.addInstrumentation(std::make_unique<ChipStamp>(options->chip));
    if (failed(given.setupPassPipeline(pm)))
      return failure();
    if (emits) {
      buildDevicePipeline(pm, *options);
      pm.addPass(std::make_unique<StepPass>(
          [&](Operation *root) { return emitTo(output, root, flags); }));
    }
    return success();
  });
  llvm::raw_string_ostream printed(output);
  if (failed(MlirOptMain(emits ? llvm::nulls() : printed, std::move(source),
                         registry, config))) {
    // With -split-input-file, the parts that succeeded are still worth seeing.
    if (outputPath == "-" && !emits)
      llvm::outs() << output;
    return EXIT_FAILURE;
  }
  return writeOutput(outputPath, output);
}
