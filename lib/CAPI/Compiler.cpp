//===- Compiler.cpp - Compiling text from C -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem-c/Compiler.h"

#include "gmem/Pipelines/Pipelines.h"
#include "gmem/Pipelines/Registration.h"
#include "gmem/Target/FatalErrors.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
struct Kernel {
  std::string name;
  std::vector<std::string> arguments, parameters;
  GMemResources resources;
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

static LogicalResult compile(ModuleOp module, const PipelineOptions &options,
                             GMemResult &result) {
  PassManager prepare(module.getContext());
  prepare.enableVerifier(false);
  prepare.addPass(createGMemPreparePass({options.chip}));
  if (failed(prepare.run(module)))
    return failure();
  llvm::StringMap<std::vector<std::string>> arguments;
  module.walk([&](gpu::GPUFuncOp kernel) {
    arguments[kernel.getName()] = print(kernel.getArgumentTypes());
  });

  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  buildDevicePipeline(passes, options);
  // Upstream's conversions can make ops that LLVM would crash on.
  if (failed(passes.run(module)) || failed(verify(module)))
    return failure();
  module.walk([&](LLVM::LLVMFuncOp kernel) {
    if (kernel->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()))
      result.kernels.push_back({kernel.getName().str(),
                                arguments.lookup(kernel.getName()),
                                print(kernel.getArgumentTypes()),
                                {}});
  });

  FailureOr<OutputFormat> format = parseFormat(options.format, module.getLoc());
  if (failed(format))
    return failure();
  FailureOr<Output> output = emitKernels(module, *format);
  if (failed(output))
    return failure();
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
static MLIRContext &getContext() {
  constexpr unsigned kMostUses = 64;
  static thread_local std::unique_ptr<MLIRContext> context;
  static thread_local unsigned uses = 0;
  if (uses++ % kMostUses == 0) {
    DialectRegistry registry;
    registerPipelineDependencies(registry);
    context = std::make_unique<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
  }
  return *context;
}

const char *gmemGetVersion() { return GMEM_VERSION; }

const char *gmemFindPtxas() {
  static thread_local std::optional<std::string> path;
  path = findPtxas();
  return path ? path->c_str() : nullptr;
}

GMemResult *gmemCompile(const char *source, size_t size, const char *name,
                        const char *options) {
  enableFatalErrorRecovery();
  auto *result = new GMemResult;
  llvm::raw_string_ostream diagnostics(result->diagnostics);
  FailureOr<PipelineOptions> parsed =
      parsePipelineOptions(options ? options : "", diagnostics);
  if (failed(parsed))
    return result;

  MLIRContext &context = getContext();
  StringRef text(source, source ? size : 0);
  text.consume_front("\xEF\xBB\xBF");
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(text, name ? name : "<source>"), {});
  SourceMgrDiagnosticHandler handler(sources, &context, diagnostics);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  result->succeeded = module && succeeded(compile(*module, *parsed, *result));
  if (!result->succeeded)
    result->kernels.clear();
  return result;
}

void gmemResultDestroy(GMemResult *result) { delete result; }

bool gmemResultSucceeded(const GMemResult *result) { return result->succeeded; }

const char *gmemResultGetDiagnostics(const GMemResult *result) {
  return result->diagnostics.c_str();
}

const char *gmemResultGetOutput(const GMemResult *result, size_t *size) {
  if (size)
    *size = result->output.size();
  return result->output.c_str();
}

size_t gmemResultGetNumKernels(const GMemResult *result) {
  return result->kernels.size();
}

static const Kernel *find(const GMemResult *result, size_t kernel) {
  return kernel < result->kernels.size() ? &result->kernels[kernel] : nullptr;
}

const char *gmemKernelGetName(const GMemResult *result, size_t kernel) {
  const Kernel *found = find(result, kernel);
  return found ? found->name.c_str() : nullptr;
}

GMemResources gmemKernelGetResources(const GMemResult *result, size_t kernel) {
  const Kernel *found = find(result, kernel);
  return found ? found->resources : GMemResources{};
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
