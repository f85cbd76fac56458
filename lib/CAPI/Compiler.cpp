//===- Compiler.cpp - Compiling text from C -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem-c/Compiler.h"

#include "Guard.h"
#include "gmem/Dialect/Warp/Transforms/RowPlan.h"
#include "gmem/Pipelines/Pipelines.h"
#include "gmem/Pipelines/Registration.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Nesting.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
struct Kernel {
  std::string name;
  std::vector<std::string> arguments, parameters;
  GMemResources resources;
  GMemRowLaunch rowLaunch;
  std::string rowMapping;
  bool canStartEarly;
};
} // namespace

struct GMemResult {
  bool succeeded = false;
  std::string output, diagnostics;
  std::vector<Kernel> kernels;
};

static std::vector<std::string> print(ArrayRef<Type> types) {
  std::vector<std::string> texts(types.size());
  for (auto [text, type] : llvm::zip(texts, types))
    llvm::raw_string_ostream(text) << type;
  return texts;
}

/// What only the source of a kernel tells.
static Kernel describe(gpu::GPUFuncOp source) {
  Kernel kernel{};
  kernel.arguments = print(source.getArgumentTypes());
  if (auto launch = source->getAttrOfType<warp::RowLaunchAttr>(
          warp::WarpDialect::kLaunchAttrName))
    kernel.rowLaunch = {launch.getThreads(),   launch.getCluster(),
                        launch.getRows(),      launch.getSpan(),
                        launch.getParts(),     launch.getLaunches(),
                        launch.getWorkspace(), launch.getShared()};
  for (warp::RowsOp rows : source.getOps<warp::RowsOp>())
    llvm::raw_string_ostream(kernel.rowMapping) << rows.getMappingAttr();
  return kernel;
}

static LogicalResult compile(ModuleOp module, const PipelineOptions &options,
                             GMemResult &result) {
  PassManager prepare(module.getContext());
  prepare.enableVerifier(false);
  buildPreparationPipeline(prepare, options);
  if (failed(prepare.run(module)))
    return failure();
  llvm::StringMap<Kernel> sources;
  module.walk([&](gpu::GPUFuncOp kernel) {
    sources[kernel.getName()] = describe(kernel);
  });

  std::optional<EarlyAssembler> assembler;
  Location loc = module.getLoc();
  FailureOr<Chip> chip;
  if (options.format == "cubin")
    module.walk([&](gpu::GPUModuleOp first) {
      loc = first.getLoc();
      chip = Chip::of(first);
      if (succeeded(chip))
        assembler.emplace(chip->getName(), options.lineInfo,
                          options.ptxasOptions);
      return WalkResult::interrupt();
    });

  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  buildDevicePipeline(passes, options);
  // Upstream's conversions can make ops that LLVM would crash on.
  if (failed(passes.run(module)) || failed(verify(module)))
    return failure();
  module.walk([&](LLVM::LLVMFuncOp kernel) {
    if (!kernel->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()))
      return;
    Kernel &found =
        result.kernels.emplace_back(sources.lookup(kernel.getName()));
    found.name = kernel.getName();
    found.parameters = print(kernel.getArgumentTypes());
  });

  FailureOr<OutputFormat> format = parseFormat(options.format, module.getLoc());
  if (failed(format))
    return failure();
  FailureOr<Output> output =
      emitKernels(module, assembler ? OutputFormat::PTX : *format, "",
                  options.ptxasOptions);
  if (failed(output))
    return failure();
  for (Kernel &kernel : result.kernels)
    kernel.canStartEarly =
        llvm::is_contained(output->earlyKernels, kernel.name);
  if (assembler) {
    FailureOr<Cubin> cubin = assembler->assemble(output->bytes, loc);
    if (failed(cubin))
      return failure();
    cubin = makeRoomForTwoBlocks(std::move(*cubin), output->bytes, *chip, loc,
                                 options.ptxasOptions);
    *output = {std::move(cubin->bytes), std::move(cubin->kernels)};
  }
  result.output = std::move(output->bytes);
  for (const KernelResources &used : output->kernels)
    for (Kernel &kernel : result.kernels)
      if (kernel.name == used.name)
        kernel.resources = {used.registers, used.sharedBytes,
                            used.spillStoreBytes, used.spillLoadBytes};
  return success();
}

/// Loading the dialects is a tenth of a small compile, so a thread keeps its
/// context. A context frees nothing, so it is replaced now and then.
static thread_local std::unique_ptr<MLIRContext> keptContext;

static MLIRContext &getContext() {
  constexpr unsigned kMostUses = 64;
  static thread_local unsigned uses = 0;
  if (uses++ % kMostUses == 0 || !keptContext) {
    DialectRegistry registry;
    registerPipelineDependencies(registry);
    keptContext = std::make_unique<MLIRContext>(
        registry, MLIRContext::Threading::DISABLED);
    keptContext->printOpOnDiagnostic(false);
  }
  return *keptContext;
}

static LogicalResult compile(StringRef text, StringRef name, StringRef options,
                             GMemResult &result) {
  llvm::raw_string_ostream diagnostics(result.diagnostics);
  text.consume_front("\xEF\xBB\xBF");
  FailureOr<PipelineOptions> parsed =
      parsePipelineOptions(options, diagnostics);
  if (failed(parsed) || failed(checkNesting({text, name}, diagnostics)))
    return failure();

  MLIRContext &context = getContext();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name),
                             {});
  SourceMgrDiagnosticHandler handler(sources, &context, diagnostics);
  // The verifier recurses, and nothing has measured bytecode yet.
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!module || failed(checkNesting(*module)) || failed(verify(*module)))
    return failure();
  return compile(*module, *parsed, result);
}

const char *gmemGetVersion() { return GMEM_VERSION; }

const char *gmemFindPtxas() {
  static thread_local std::optional<std::string> path;
  path = findPtxas();
  return path ? path->c_str() : nullptr;
}

GMemResult *gmemCompile(const char *source, size_t size, const char *name,
                        const char *options) {
  auto *result = new GMemResult;
  if (!source && size) {
    result->diagnostics = "error: the source is null\n";
    return result;
  }
  if (std::optional<std::string> problem = runGuarded([&] {
        result->succeeded =
            succeeded(compile({source, size}, name ? name : "<source>",
                              options ? options : "", *result));
      })) {
    llvm::BuryPointer(std::move(keptContext));
    result->diagnostics += "error: " + *problem + "\n";
  }
  if (!result->succeeded)
    result->kernels.clear();
  return result;
}

void gmemResultDestroy(GMemResult *result) { delete result; }

bool gmemResultSucceeded(const GMemResult *result) {
  return result && result->succeeded;
}

const char *gmemResultGetDiagnostics(const GMemResult *result) {
  return result ? result->diagnostics.c_str() : "error: the result is null\n";
}

const char *gmemResultGetOutput(const GMemResult *result, size_t *size) {
  if (size)
    *size = result ? result->output.size() : 0;
  return result ? result->output.c_str() : nullptr;
}

size_t gmemResultGetNumKernels(const GMemResult *result) {
  return result ? result->kernels.size() : 0;
}

static const Kernel *find(const GMemResult *result, size_t kernel) {
  return kernel < gmemResultGetNumKernels(result) ? &result->kernels[kernel]
                                                  : nullptr;
}

const char *gmemKernelGetName(const GMemResult *result, size_t kernel) {
  const Kernel *found = find(result, kernel);
  return found ? found->name.c_str() : nullptr;
}

GMemResources gmemKernelGetResources(const GMemResult *result, size_t kernel) {
  const Kernel *found = find(result, kernel);
  return found ? found->resources : GMemResources{};
}

GMemRowLaunch gmemKernelGetRowLaunch(const GMemResult *result, size_t kernel) {
  const Kernel *found = find(result, kernel);
  return found ? found->rowLaunch : GMemRowLaunch{};
}

const char *gmemKernelGetRowMapping(const GMemResult *result, size_t kernel) {
  const Kernel *found = find(result, kernel);
  return found ? found->rowMapping.c_str() : nullptr;
}

bool gmemKernelCanStartEarly(const GMemResult *result, size_t kernel) {
  const Kernel *found = find(result, kernel);
  return found && found->canStartEarly;
}

GMemRowBounds gmemGetRowBounds(int64_t rows, int64_t length) {
  auto bounds = warp::RowBounds::getVariant(rows, std::max<int64_t>(length, 0));
  return {bounds.minLength, bounds.maxLength, bounds.maxRows,
          bounds.wantsWorkspace()};
}

const char *gmemKernelGetArgumentType(const GMemResult *result, size_t kernel,
                                      size_t argument) {
  const Kernel *found = find(result, kernel);
  return found && argument < found->arguments.size()
             ? found->arguments[argument].c_str()
             : nullptr;
}

const char *gmemKernelGetParameterType(const GMemResult *result, size_t kernel,
                                       size_t parameter) {
  const Kernel *found = find(result, kernel);
  return found && parameter < found->parameters.size()
             ? found->parameters[parameter].c_str()
             : nullptr;
}
