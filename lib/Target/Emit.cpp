//===- Emit.cpp - From converted kernels to PTX ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This file takes converted `gpu.module`s to their final form. Each format
// leaves the chain at a different step:
//
//   gpu.modules, in the LLVM dialect                      emulator, as bytecode
//     translate, and link with each other and libdevice
//     optimize, and apply the workarounds on LLVM IR      llvm
//     run NVPTX, and apply the workarounds on its text    ptx
//     run ptxas                                           cubin
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Emit.h"

#include "CodeGen.h"
#include "Workarounds/Workarounds.h"
#include "gmem/Target/FatalErrors.h"
#include "gmem/Target/Hardware.h"
#include "gmem/Target/Limits.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
class Emitter {
public:
  explicit Emitter(Location loc) : loc(loc) {
    context.setDiagnosticHandlerCallBack(
        [](const llvm::DiagnosticInfo *info, void *self) {
          static_cast<Emitter *>(self)->report(*info);
        },
        this);
  }

  LogicalResult add(gpu::GPUModuleOp source);
  FailureOr<std::string> compile(bool toPtx);

  std::vector<std::string> earlyKernels;

private:
  /// Does to an optimized function what the attributes of its source allow.
  void finishKernel(LLVM::LLVMFuncOp source);
  void report(const llvm::DiagnosticInfo &info);
  LogicalResult linkLibrary(StringRef path);
  LogicalResult resolveCalls();

  Location loc;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  SmallVector<gpu::GPUModuleOp> sources;
  SmallVector<StringRef> libraries;
  std::optional<Chip> chip;
  unsigned ptx = 0;
  bool hasFailed = false;
};
} // namespace

void Emitter::report(const llvm::DiagnosticInfo &info) {
  if (info.getSeverity() != llvm::DS_Error)
    return;
  std::string message;
  llvm::raw_string_ostream os(message);
  llvm::DiagnosticPrinterRawOStream printer(os);
  info.print(printer);
  emitError(loc) << message;
  hasFailed = true;
}

/// Nothing outside the module could use a name that PTX does not allow.
static void renameForPtx(llvm::Module &module) {
  for (llvm::GlobalObject &object : module.global_objects()) {
    std::string name = toPtxName(object.getName());
    if (object.isDeclaration() || object.hasAppendingLinkage() ||
        name == object.getName())
      continue;
    object.setLinkage(llvm::GlobalValue::InternalLinkage);
    object.setName(name);
  }
}

static LogicalResult verifyTranslation(llvm::Module &module, Location loc) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      auto *call = dyn_cast<llvm::CallInst>(&instruction);
      if (!call || !call->isInlineAsm())
        continue;
      auto *code = cast<llvm::InlineAsm>(call->getCalledOperand());
      if (llvm::Error error = llvm::InlineAsm::verify(
              call->getFunctionType(), code->getConstraintString()))
        return emitError(loc, "the inline asm `")
               << code->getAsmString()
               << "` is wrong: " << llvm::toString(std::move(error));
    }
  std::string problem;
  llvm::raw_string_ostream os(problem);
  if (llvm::verifyModule(module, &os))
    return emitError(loc, "this is not valid LLVM IR: ")
           << StringRef(problem).rtrim();
  return success();
}

LogicalResult Emitter::add(gpu::GPUModuleOp source) {
  FailureOr<Chip> own = Chip::of(source);
  if (failed(own))
    return failure();
  if (chip && chip->getName() != own->getName())
    return emitError(source.getLoc(), "this gpu.module is for ")
           << own->getName() << " and an earlier one for " << chip->getName()
           << "; set --chip, or pick one with --module";
  chip = *own;
  ptx = std::max(ptx, getPtxVersion(source, *chip));
  if (ArrayAttr targets = source.getTargetsAttr())
    if (auto target = dyn_cast<NVVM::NVVMTargetAttr>(targets[0]);
        target && target.getLink())
      for (Attribute link : target.getLink())
        if (auto path = dyn_cast<StringAttr>(link))
          libraries.push_back(path);

  // The translation's own verifier would print errors with no location, so
  // `verifyTranslation` runs in its place.
  std::unique_ptr<llvm::Module> next = translateModuleToLLVMIR(
      source, context, source.getName(), /*disableVerification=*/true);
  if (!next)
    return failure();
  renameForPtx(*next);
  if (failed(verifyTranslation(*next, source.getLoc())))
    return failure();
  sources.push_back(source);
  if (!module) {
    module = std::move(next);
    return success();
  }
  for (llvm::Function &function : *next) {
    llvm::Function *earlier = module->getFunction(function.getName());
    if (function.isDeclaration() || !earlier || earlier->isDeclaration())
      continue;
    if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel)
      return emitError(source.getLoc(), "an earlier gpu.module also defines '")
             << function.getName()
             << "'; rename one, or pick one with --module";
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  return failure(llvm::Linker::linkModules(*module, std::move(next)));
}

LogicalResult Emitter::linkLibrary(StringRef path) {
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(path, error, context);
  if (!library)
    return emitError(loc) << "cannot read " << path << ": "
                          << error.getMessage();
  return failure(llvm::Linker::linkModules(
      *module, std::move(library), llvm::Linker::LinkOnlyNeeded,
      [](llvm::Module &linked, const llvm::StringSet<> &added) {
        llvm::internalizeModule(linked, [&](const llvm::GlobalValue &value) {
          return !added.contains(value.getName());
        });
      }));
}

LogicalResult Emitter::resolveCalls() {
  for (StringRef path : libraries)
    if (failed(linkLibrary(path)))
      return failure();
  if (llvm::any_of(*module, [](llvm::Function &function) {
        return function.isDeclaration() &&
               function.getName().starts_with("__nv_");
      })) {
    FailureOr<std::string> libdevice = findLibdevice(loc);
    if (failed(libdevice) || failed(linkLibrary(*libdevice)))
      return failure();
  }

  static constexpr StringLiteral kProvided[] = {
      "vprintf", "malloc", "free", "__assertfail", "__nvvm_reflect"};
  for (llvm::Function &function : *module) {
    StringRef name = function.getName();
    if (!function.isDeclaration() || function.isIntrinsic() ||
        function.use_empty() || llvm::is_contained(kProvided, name))
      continue;
    Location where = loc;
    for (gpu::GPUModuleOp source : sources)
      source.walk([&](LLVM::CallOp call) {
        if (call.getCallee() == name)
          where = call.getLoc();
      });
    return emitError(where) << "'" << name
                            << "' is called but not defined; define it in the "
                               "gpu.module, or link it through the target";
  }
  // Dynamic shared memory is declared as an array of no bytes.
  for (gpu::GPUModuleOp source : sources)
    for (auto global : source.getOps<LLVM::GlobalOp>())
      if (llvm::GlobalVariable *linked =
              module->getNamedGlobal(global.getName());
          linked && linked->isDeclaration() && !linked->use_empty() &&
          global.getAddrSpace() != NVVM::NVVMMemorySpace::Shared)
        return emitError(global.getLoc(), "'")
               << global.getName()
               << "' is used but not defined; give it a value, or make it "
                  "'uninitialized'";
  return success();
}

void Emitter::finishKernel(LLVM::LLVMFuncOp source) {
  llvm::Function *kernel = module->getFunction(source.getName());
  if (!kernel || source.isExternal() ||
      !source->hasAttr(NVVM::NVVMDialect::getKernelFuncAttrName()))
    return;
  if (source->hasAttr(kStartsEarlyAttrName) && chip->has(Feature::EarlyStart) &&
      waitForEarlierLaunch(*kernel))
    earlyKernels.push_back(source.getName().str());
  DenseI32ArrayAttr sizes =
      gpu::GPUDialect::KnownBlockSizeAttrHelper(source.getContext())
          .getAttr(source);
  if (sizes && sizes[0] % kWarpSize == 0)
    markUniformWarps(*kernel);
}

FailureOr<std::string> Emitter::compile(bool toPtx) {
  std::unique_ptr<llvm::TargetMachine> machine =
      createMachine(*module, *chip, ptx);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  if (failed(resolveCalls()))
    return failure();
  optimize(*module, *machine);
  for (gpu::GPUModuleOp source : sources)
    for (auto function : source.getOps<LLVM::LLVMFuncOp>())
      finishKernel(function);
  hideLargeCopies(*module);
  widenOddGlobals(*module);
  padSharedBuffers(*module);
  keepWideShiftTests(*module);
  selectConvertedBits(*module);
  packBytes(*module);
  expandShortAtomics(*module, *chip);

  SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  if (toPtx)
    writePtx(*module, *machine, os);
  else
    os << *module;
  if (hasFailed)
    return failure();
  return toPtx ? copyBeforeNarrowStores(widenShorts(text)) : std::string(text);
}

/// The emulator reads the bytecode of a builtin module.
static FailureOr<Output> writeImage(gpu::GPUModuleOp module) {
  OwningOpRef<ModuleOp> image = ModuleOp::create(module.getLoc());
  (*image)->setDiscardableAttrs(llvm::to_vector(module->getDiscardableAttrs()));
  image->getBodyRegion().takeBody(module.getBodyRegion());
  Output output;
  llvm::raw_string_ostream os(output.bytes);
  LogicalResult written = writeBytecodeToFile(*image, os);
  module.getBodyRegion().takeBody(image->getBodyRegion());
  if (failed(written))
    return failure();
  return output;
}

FailureOr<Output> gmem::emit(ArrayRef<Operation *> gpuModules,
                             OutputFormat format, StringRef ptxasOptions) {
  Location loc = gpuModules.front()->getLoc();
  for (Operation *module : gpuModules)
    for (Operation &op : module->getRegion(0).getOps())
      if (!isa_and_present<LLVM::LLVMDialect>(op.getDialect()))
        return op.emitOpError(
            "is not converted; run -gmem-convert-kernels-to-llvm first");
  if (format == OutputFormat::Emulator) {
    if (gpuModules.size() > 1)
      return emitError(loc, "the emulator takes one gpu.module at a time");
    return writeImage(cast<gpu::GPUModuleOp>(gpuModules.front()));
  }
  auto emitter = std::make_unique<Emitter>(loc);
  for (Operation *module : gpuModules)
    if (failed(emitter->add(cast<gpu::GPUModuleOp>(module))))
      return failure();
  FailureOr<std::string> text;
  if (std::optional<std::string> problem = catchFatalError(
          [&] { text = emitter->compile(format != OutputFormat::LLVM); })) {
    llvm::BuryPointer(std::move(emitter));
    return emitError(loc, "LLVM cannot compile this module for ")
           << Chip::of(gpuModules.front())->getName()
           << ", which may lack one of its nvvm ops: "
           << StringRef(*problem).split('\n').first;
  }
  if (failed(text))
    return failure();
  if (format != OutputFormat::Cubin)
    return Output{std::move(*text), {}, emitter->earlyKernels};
  FailureOr<Cubin> cubin = assemble(*text, loc, ptxasOptions);
  if (failed(cubin))
    return failure();
  cubin =
      makeRoomForTwoBlocks(std::move(*cubin), *text,
                           *Chip::of(gpuModules.front()), loc, ptxasOptions);
  return Output{std::move(cubin->bytes), std::move(cubin->kernels),
                emitter->earlyKernels};
}

FailureOr<OutputFormat> gmem::parseFormat(StringRef name, Location loc) {
  constexpr StringLiteral kNames[] = {"llvm", "ptx", "cubin", "emulator"};
  const auto *found = llvm::find(kNames, name);
  if (found == std::end(kNames))
    return emitError(loc, "unknown format '")
           << name << "'; use cubin, ptx, llvm or emulator";
  return static_cast<OutputFormat>(found - kNames);
}
