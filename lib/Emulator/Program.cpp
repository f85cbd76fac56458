//===- Program.cpp - Kernels compiled for the host ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Grid.h"
#include "gmem/Target/Hardware.h"
#include "gmem/Target/Host/Jit.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace mlir;
using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

static llvm::StringMap<void *> getDeviceSymbols() {
  llvm::StringMap<void *> symbols = getMathFunctions();
#define ADD(name) symbols[#name] = reinterpret_cast<void *>(name)
  ADD(gmemEmuRegister);
  ADD(gmemEmuShared);
  ADD(gmemEmuRequest);
  ADD(gmemEmuAccess);
  ADD(gmemEmuMeet);
  ADD(gmemEmuActiveMask);
  ADD(gmemEmuBarrier);
  ADD(gmemEmuFullBarrier);
  ADD(gmemEmuFence);
  ADD(gmemEmuClusterArrive);
  ADD(gmemEmuClusterWait);
  ADD(gmemEmuMapShared);
  ADD(gmemEmuOpenMailbox);
  ADD(gmemEmuSend);
  ADD(gmemEmuReceive);
  ADD(gmemEmuCopy);
  ADD(gmemEmuCommitCopies);
  ADD(gmemEmuWaitForCopies);
  ADD(gmemEmuWaitForBulkCopy);
  ADD(gmemEmuAccessRange);
  ADD(gmemEmuAtomicAdd);
  ADD(gmemEmuTrap);
  ADD(gmemEmuExpect);
  ADD(gmemEmuExpectUniform);
  ADD(gmemEmuSendOrigin);
  ADD(gmemEmuReceiveOrigin);
  ADD(gmemEmuPassOrigin);
  ADD(gmemEmuTakeOrigin);
  ADD(gmemEmuUse);
  ADD(gmemEmuTick);
  ADD(gmemEmuGrowStack);
  ADD(gmemEmuRestoreStack);
#undef ADD
  symbols["vprintf"] = reinterpret_cast<void *>(printFromDevice);
  return symbols;
}

static Site readSite(NameLoc site) {
  auto place = site.getChildLoc()->findInstanceOf<FileLineColLoc>();
  return {place ? llvm::formatv("{0}:{1}:{2}", place.getFilename().strref(),
                                place.getLine(), place.getColumn())
                      .str()
                : "<unknown>",
          site.getName().str()};
}

struct Program::Kernel {
  void (*function)(void **);
  std::vector<uint64_t> parameterBytes;
  /// The only shapes that it was compiled for, if it promises any.
  std::optional<Launch::Extent> grid, block, cluster;
};

struct Execution::State {
  llvm::BumpPtrAllocator storage;
  std::vector<void *> arguments;
  std::unique_ptr<Report> report;
  std::optional<Grid> grid;
};

Execution::Execution() : state(std::make_unique<State>()) {}
Execution::~Execution() = default;

llvm::Expected<bool> Execution::advance() { return state->grid->advance(); }

uint64_t Execution::getNumPolls() const { return state->grid->getNumPolls(); }

std::string Execution::getReport() const {
  return state->report ? state->report->print(state->grid->job.code.sites) : "";
}

Program::Program() : code(std::make_unique<Code>()) {}
Program::~Program() = default;

static std::optional<Launch::Extent> readExtent(Operation *kernel,
                                                StringRef name) {
  auto sizes = kernel->getAttrOfType<DenseI32ArrayAttr>(name);
  if (!sizes || sizes.size() != 3)
    return std::nullopt;
  return Launch::Extent{sizes[0], sizes[1], sizes[2]};
}

llvm::Error Program::readKernels(Operation *module) {
  DataLayout layout = DataLayout::closest(module);
  for (auto function : module->getRegion(0).getOps<LLVM::LLVMFuncOp>()) {
    if (!function->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()))
      continue;
    auto kernel = std::make_unique<Kernel>();
    if (llvm::Error error =
            engine->lookupPacked(function.getName()).moveInto(kernel->function))
      return error;
    for (Type type : function.getArgumentTypes())
      kernel->parameterBytes.push_back(layout.getTypeSize(type));
    kernel->grid = readExtent(
        function, gpu::GPUDialect::KnownGridSizeAttrHelper::getNameStr());
    kernel->block = readExtent(
        function, gpu::GPUDialect::KnownBlockSizeAttrHelper::getNameStr());
    kernel->cluster = readExtent(
        function, gpu::GPUDialect::KnownClusterSizeAttrHelper::getNameStr());
    kernels[function.getName()] = std::move(kernel);
  }
  return llvm::Error::success();
}

llvm::Error Program::readGlobals(Operation *module) {
  auto sizes = module->getAttrOfType<DictionaryAttr>(kGlobalsAttrName);
  for (auto global : module->getRegion(0).getOps<LLVM::GlobalOp>()) {
    llvm::Expected<void *> address = engine->lookup(global.getName());
    if (!address)
      return address.takeError();
    uint64_t size = sizes.getAs<IntegerAttr>(global.getName()).getInt();
    code->globals.share(*address, size);
    if (global.getConstant() ||
        global.getAddrSpace() == llvm::NVPTXAS::ADDRESS_SPACE_CONST)
      code->constants.share(*address, size);
  }
  return llvm::Error::success();
}

llvm::Expected<std::unique_ptr<Program>> Program::load(StringRef image) {
  DialectRegistry registry;
  registry.insert<DLTIDialect, gpu::GPUDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  std::string problem;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    problem = ": " + diagnostic.str();
  });

  OwningOpRef<ModuleOp> module;
  if (isBytecode(llvm::MemoryBufferRef(image, "")))
    module = parseSourceString<ModuleOp>(image, &context);
  if (!module || !(*module)->hasAttr(kSharedAttrName))
    return llvm::createStringError(
        "this image is cut short, or is not for the emulator, which needs the "
        "pipeline's format=emulator" +
        problem);

  std::unique_ptr<Program> program(new Program());
  Code &code = *program->code;
  for (auto site : (*module)
                       ->getAttrOfType<ArrayAttr>(kSitesAttrName)
                       .getAsRange<NameLoc>())
    code.sites.push_back(readSite(site));
  auto read = [&](StringRef name, uint64_t otherwise = 0) -> uint64_t {
    auto number = (*module)->getAttrOfType<IntegerAttr>(name);
    return number ? number.getInt() : otherwise;
  };
  code.staticSharedBytes = read(kSharedAttrName);
  code.maxSharedBytes = read(kMaxSharedAttrName, Hardware::kLargestSharedBytes);
  code.frameBytes = read(kFramesAttrName);
  code.hasReadOnlyLoads = (*module)->hasAttr(kReadOnlyAttrName);
  code.checksRaces = (*module)->hasAttr(kRacesAttrName);

  if (llvm::Error error =
          compileForHost(*module, getDeviceSymbols()).moveInto(program->engine))
    return error;
  if (llvm::Error error = program->readGlobals(*module))
    return error;
  if (llvm::Error error = program->readKernels(*module))
    return error;
  return program;
}

llvm::Expected<const Program::Kernel &> Program::find(StringRef name) const {
  auto found = kernels.find(name);
  if (found == kernels.end())
    return llvm::createStringError("error: there is no kernel named '" + name +
                                   "'");
  return *found->second;
}

llvm::Expected<ArrayRef<uint64_t>>
Program::getParameterBytes(StringRef name) const {
  llvm::Expected<const Kernel &> kernel = find(name);
  if (!kernel)
    return kernel.takeError();
  return ArrayRef(kernel->parameterBytes);
}

std::optional<std::string> Program::findProblem(const Kernel &kernel,
                                                const Launch &shape) const {
  if (std::optional<std::string> problem = shape.findProblem())
    return problem;
  if (kernel.block && kernel.block != shape.block)
    return "a block of " + Launch::format(shape.block) +
           " threads; its known_block_size is " + Launch::format(*kernel.block);
  if (kernel.grid && kernel.grid != shape.grid)
    return "a grid of " + Launch::format(shape.grid) +
           " blocks; its known_grid_size is " + Launch::format(*kernel.grid);
  if (kernel.cluster && kernel.cluster != shape.cluster)
    return "a cluster of " + Launch::format(shape.cluster) +
           " blocks; its known_cluster_size is " +
           Launch::format(*kernel.cluster);
  if (static_cast<uint64_t>(shape.dynamicSharedBytes) > code->maxSharedBytes)
    return llvm::formatv("{0} bytes of shared memory; the limit is {1}",
                         shape.dynamicSharedBytes, code->maxSharedBytes);
  return std::nullopt;
}

llvm::Expected<std::unique_ptr<Execution>>
Program::start(StringRef name, const Launch &given, void **arguments,
               Memory &memory, bool hasOwnReport) {
  llvm::Expected<const Kernel &> kernel = find(name);
  if (!kernel)
    return kernel.takeError();
  Launch shape = given;
  if (shape.getClusterBlocks() == 1)
    shape.cluster = kernel->cluster.value_or(shape.cluster);
  if (std::optional<std::string> problem = findProblem(*kernel, shape))
    return llvm::createStringError("error: cannot launch '" + name + "' with " +
                                   *problem);

  std::unique_ptr<Execution> execution(new Execution());
  Execution::State &state = *execution->state;
  for (auto [i, bytes] : llvm::enumerate(kernel->parameterBytes))
    state.arguments.push_back(std::memcpy(
        state.storage.Allocate(bytes, llvm::PowerOf2Ceil(bytes + 1)),
        arguments[i], bytes));
  if (hasOwnReport)
    state.report = std::make_unique<Report>();
  state.grid.emplace(
      Grid::Job{kernel->function, state.arguments.data(), shape,
                code->staticSharedBytes + shape.dynamicSharedBytes, *code,
                memory, hasOwnReport ? state.report.get() : report.get()});
  return execution;
}

llvm::Error Program::launch(StringRef kernel, const Launch &shape,
                            void **arguments, Memory &memory) {
  std::unique_ptr<Execution> execution;
  llvm::Error error =
      start(kernel, shape, arguments, memory).moveInto(execution);
  for (bool hasEnded = false; !error && !hasEnded;)
    error = execution->advance().moveInto(hasEnded);
  return error;
}

void Program::setReporting(bool isOn) {
  report = isOn ? std::make_unique<Report>() : nullptr;
}

std::string Program::getReport() const {
  return report ? report->print(code->sites) : "";
}
