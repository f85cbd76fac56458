//===- Runner.cpp - gmem-runner -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "gmem/Emulator/Emulator.h"
#include "gmem/Pipelines/Registration.h"
#include "gmem/Runtime/CUDA/Driver.h"
#include "gmem/Target/FatalErrors.h"
#include "gmem/Target/Host/Jit.h"
#include "gmem/Tools/Tools.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::gmem;
namespace cl = llvm::cl;

namespace {
enum class Device : uint8_t { Any, CUDA, Emulator };

struct Flags : PipelineFlags {
  cl::opt<std::string> input{cl::Positional, cl::desc("<input file>"),
                             cl::init("-")};
  cl::opt<Device> device{
      "device", cl::desc("Where kernels run; by default a GPU if there is one"),
      cl::values(
          clEnumValN(Device::CUDA, "cuda", "the GPU, or fail"),
          clEnumValN(Device::Emulator, "emulator", "the CPU, with checks")),
      cl::cat(category)};
  cl::opt<bool> report{
      "report",
      cl::desc("On the emulator, print each access's instructions and sectors"),
      cl::cat(category)};
  cl::opt<bool> checkRaces{
      "check-races", cl::desc("On the emulator, stop at a data race (default)"),
      cl::init(true), cl::cat(category)};
  cl::list<std::string> libraries{
      "shared-libs", cl::desc("Libraries that the host program calls"),
      cl::CommaSeparated, cl::cat(category)};
};
} // namespace

/// Picks the device, sets `options` for it and adds its runtime to `symbols`.
static int chooseDevice(const Flags &flags, PipelineOptions &options,
                        llvm::StringMap<void *> &symbols) {
  if (flags.report && flags.device == Device::CUDA)
    return reportError("--report needs --device=emulator");
  std::string problem = "--report needs it";
  std::string name;
  std::string chip;
  if (flags.device != Device::Emulator && !flags.report) {
    const cuda::Driver &driver = cuda::Driver::get();
    problem = driver.problem;
    if (cuda::Result result =
            problem.empty() ? driver.identify(0, name, chip) : 0)
      problem = driver.describe(result);
  }
  if (flags.device == Device::CUDA && !problem.empty())
    return reportError("no usable GPU: " + problem +
                       "; --device=emulator runs kernels on the CPU");
  if (flags.device == Device::Any)
    llvm::errs() << "gmem-runner: running on "
                 << (problem.empty() ? "cuda, " + name
                                     : "the emulator: " + problem)
                 << "\n";

  if (!problem.empty()) {
    options.format = "emulator";
    options.checkRaces = flags.checkRaces;
    for (const auto &[symbol, address] :
         emulator::getRuntimeSymbols(flags.report))
      symbols[symbol] = address;
    return EXIT_SUCCESS;
  }
  const cuda::Driver &driver = cuda::Driver::get();
  if (llvm::Error error =
          fitToDevice(options, chip, driver.ptxVersion, driver.loadsCubins))
    return reportError(llvm::toString(std::move(error)));
  for (const auto &[symbol, address] : cuda::getRuntimeSymbols())
    symbols[symbol] = address;
  return EXIT_SUCCESS;
}

static LogicalResult checkProgram(ModuleOp module) {
  auto main = module.lookupSymbol<FunctionOpInterface>("main");
  if (!main || main.isExternal())
    return emitError(module.getLoc(), "there is no @main to run");
  ArrayRef<Type> results = main.getResultTypes();
  if (main.getNumArguments() || results.size() > 1 ||
      (!results.empty() && !results[0].isInteger(32)))
    return emitError(main.getLoc(),
                     "@main must take nothing, and return nothing "
                     "or an i32 exit status");
  return success();
}

/// The JIT would report a missing function with no source line, if at all.
static LogicalResult checkCalls(ModuleOp module,
                                const llvm::StringMap<void *> &symbols) {
  SymbolTable table(module);
  WalkResult result = module.walk([&](LLVM::CallOp call) -> WalkResult {
    StringRef name = call.getCallee().value_or("");
    auto callee = table.lookup<LLVM::LLVMFuncOp>(name);
    if (!callee || !callee.isExternal() || symbols.contains(name) ||
        llvm::sys::DynamicLibrary::SearchForAddressOfSymbol(name.str()))
      return WalkResult::advance();
    return emitError(call.getLoc(), "'")
           << name
           << "' is called but not defined; define it, or name its "
              "library with --shared-libs";
  });
  return failure(result.wasInterrupted());
}

using Library = llvm::sys::DynamicLibrary;

static int execute(ModuleOp module, const llvm::StringMap<void *> &symbols,
                   ArrayRef<Library> libraries) {
  auto engine = compileForHost(module, symbols);
  if (!engine)
    return reportError(llvm::toString(engine.takeError()));
  auto main = (*engine)->lookupPacked("main");
  if (!main)
    return reportError(llvm::toString(main.takeError()));
  (*engine)->initialize();
  int32_t status = 0;
  void *result = &status;
  (*main)(&result);
  // MLIR's async runtime waits here for its threads, which may still be in the
  // program's code.
  for (Library library : libraries)
    if (void *finish =
            library.getAddressOfSymbol("__mlir_execution_engine_destroy"))
      reinterpret_cast<void (*)()>(finish)();
  return status;
}

int gmem::runnerMain(int argc, char **argv, DialectRegistry &registry) {
  llvm::InitLLVM llvm(argc, argv);
  Flags flags;
  cl::HideUnrelatedOptions(flags.category);
  cl::ParseCommandLineOptions(argc, argv, "Runs the @main of an MLIR file\n");
  FailureOr<PipelineOptions> options = flags.get();
  std::unique_ptr<llvm::MemoryBuffer> source = readSource(flags.input);
  llvm::StringMap<void *> symbols = getHostSupportSymbols();
  if (failed(options) || !source || chooseDevice(flags, *options, symbols))
    return EXIT_FAILURE;
  llvm::sys::DynamicLibrary::LoadLibraryPermanently(nullptr);
  SmallVector<Library> libraries;
  for (const std::string &path : flags.libraries) {
    std::string problem;
    libraries.push_back(Library::getPermanentLibrary(path.c_str(), &problem));
    if (!libraries.back().isValid())
      return reportError(problem);
  }

  enableFatalErrorRecovery();
  registerPipelineDependencies(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(source), {});
  SourceMgrDiagnosticHandler handler(sources, &context);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  PassManager passes(&context);
  buildLowerToNVVMPipeline(passes, *options);
  if (!module || failed(checkProgram(*module)) || failed(passes.run(*module)) ||
      failed(checkCalls(*module, symbols)))
    return EXIT_FAILURE;
  return execute(*module, symbols, libraries);
}
