//===- Program.cpp - Kernels compiled for the host ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Grid.h"
#include "gmem/Runtime/Jit.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

uint32_t emulator::gmemEmuRegister(uint32_t which) {
  const Grid &grid = Grid::get();
  const Thread &thread = grid.getThread();
  switch (which / 3) {
  case 0:
    return grid.getThreadId(thread)[which];
  case 1:
    return grid.job.shape.block[which % 3];
  case 2:
    return thread.block->id[which % 3];
  case 3:
    return grid.job.shape.grid[which % 3];
  default:
    return std::array{thread.getLane(), thread.index / kWarpSize,
                      kWarpSize}[which % 3];
  }
}

void *emulator::gmemEmuShared() {
  return Grid::get().getThread().block->shared.data();
}

void emulator::gmemEmuBarrier(uint32_t site) { Grid::get().barrier(site); }

void emulator::gmemEmuTrap(uint32_t site, const char *message) {
  Grid::get().fail(
      site, message ? std::string("fails the assertion: ") + message : "traps");
}

static llvm::StringMap<void *> getDeviceSymbols() {
  llvm::StringMap<void *> symbols = getMathFunctions();
#define ADD(name) symbols[#name] = reinterpret_cast<void *>(name)
  ADD(gmemEmuRegister);
  ADD(gmemEmuShared);
  ADD(gmemEmuRequest);
  ADD(gmemEmuAccess);
  ADD(gmemEmuMeet);
  ADD(gmemEmuBarrier);
  ADD(gmemEmuTrap);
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

Program::Program() {
  DialectRegistry registry;
  registry.insert<DLTIDialect, gpu::GPUDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
}

Program::~Program() = default;

llvm::Expected<std::unique_ptr<Program>> Program::load(StringRef image) {
  std::unique_ptr<Program> program(new Program());
  auto module = parseSourceString<ModuleOp>(image, program->context.get());
  if (!module || !(*module)->hasAttr(kSharedAttrName))
    return llvm::createStringError("this gpu.binary is not for the emulator");
  for (auto site : (*module)
                       ->getAttrOfType<ArrayAttr>(kSitesAttrName)
                       .getAsRange<NameLoc>())
    program->sites.push_back(readSite(site));
  program->staticSharedBytes =
      (*module)->getAttrOfType<IntegerAttr>(kSharedAttrName).getInt();
  if (llvm::Error error =
          compileForHost(*module, getDeviceSymbols()).moveInto(program->engine))
    return error;
  for (NamedAttribute global :
       (*module)->getAttrOfType<DictionaryAttr>(kGlobalsAttrName)) {
    llvm::Expected<void *> address = program->engine->lookup(global.getName());
    if (!address)
      return address.takeError();
    program->globals.share(*address,
                           cast<IntegerAttr>(global.getValue()).getInt());
  }
  return program;
}

llvm::Error Program::launch(StringRef kernel, const Launch &shape,
                            void **arguments, Memory &memory) {
  // The most that any chip gives a block.
  constexpr uint64_t kMaxSharedBytes = uint64_t{227} * 1024;
  uint64_t sharedBytes = staticSharedBytes + shape.dynamicSharedBytes;
  std::optional<std::string> problem = shape.findProblem();
  if (!problem &&
      static_cast<uint64_t>(shape.dynamicSharedBytes) > kMaxSharedBytes)
    problem = llvm::formatv("{0} bytes of shared memory; the limit is {1}",
                            shape.dynamicSharedBytes, kMaxSharedBytes);
  if (problem)
    return llvm::createStringError("error: cannot launch '" + kernel +
                                   "' with " + *problem);
  llvm::Expected<void (*)(void **)> function = engine->lookupPacked(kernel);
  if (!function)
    return function.takeError();
  return Grid({*function, arguments, shape, sharedBytes, sites, memory, globals,
               report.get()})
      .run();
}

void Program::setReporting(bool isOn) {
  report = isOn ? std::make_unique<Report>() : nullptr;
}

std::string Program::getReport() const {
  return report ? report->print(sites) : "";
}
