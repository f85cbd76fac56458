//===- Wrappers.cpp - The mgpu functions, emulated ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Everything runs at once and in order, so streams and events do nothing.

#include "gmem/Runtime/Emulator/Emulator.h"

#include <cstring>

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;
using Symbols = llvm::StringMap<void *>;

namespace {
struct Kernel {
  Program *program;
  const char *name;
};

struct Module {
  std::unique_ptr<Program> program;
  llvm::StringMap<Kernel> kernels;
};
} // namespace

static Memory &getMemory() {
  static Memory memory;
  return memory;
}

static void check(llvm::Error error, const char *prefix = "error: ") {
  if (error)
    exitWithError(prefix + llvm::toString(std::move(error)));
}

template <typename T>
static T take(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

static void checkRange(const char *what, const void *pointer, uint64_t size) {
  auto address = reinterpret_cast<uint64_t>(pointer);
  if (size && getMemory().overruns(address, size))
    exitWithError(std::string("error: ") + what + " of " +
                  std::to_string(size) + " bytes leaves live memory from " +
                  getMemory().describe(address));
}

template <bool Reports>
static Module *loadModule(const char *image, size_t size) {
  auto *module = new Module{take(Program::load({image, size})), {}};
  module->program->setReporting(Reports);
  return module;
}

template <typename T>
static void fill(T *target, T value, size_t count, void *) {
  checkRange("gpu.memset", target, count * sizeof(T));
  std::fill_n(target, count, value);
}

template <typename Function>
static void add(Symbols &symbols, const llvm::Twine &name, Function function) {
  symbols[("mgpu" + name).str()] = reinterpret_cast<void *>(+function);
}

static void addKernelFunctions(Symbols &all, bool printsReports) {
  add(all, "ModuleLoad", printsReports ? loadModule<true> : loadModule<false>);
  add(all, "ModuleLoadJIT", [] {
    exitWithError("error: the emulator cannot run a gpu.binary of PTX");
  });
  add(all, "ModuleUnload", [](Module *module) {
    std::fputs(module->program->getReport().c_str(), stdout);
    delete module;
  });
  add(all, "ModuleGetFunction", [](Module *module, const char *name) {
    return &(module->kernels[name] = {module->program.get(), name});
  });
  add(all, "LaunchKernel",
      [](Kernel *kernel, intptr_t gridX, intptr_t gridY, intptr_t gridZ,
         intptr_t blockX, intptr_t blockY, intptr_t blockZ, int32_t sharedBytes,
         void *, void **arguments) {
        Launch shape{
            {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes};
        check(kernel->program->launch(kernel->name, shape, arguments,
                                      getMemory()),
              "");
      });
}

static void addMemoryFunctions(Symbols &all) {
  add(all, "MemAlloc",
      [](uint64_t size) { return take(getMemory().allocate(size)); });
  add(all, "MemFree", [](void *pointer) { check(getMemory().free(pointer)); });
  add(all, "Memcpy", [](void *target, const void *source, size_t size) {
    checkRange("gpu.memcpy", target, size);
    checkRange("gpu.memcpy", source, size);
    std::memmove(target, source, size);
  });
  add(all, "Memset16", fill<uint16_t>);
  add(all, "Memset32", fill<uint32_t>);
  add(all, "MemHostRegisterMemRef",
      [](int64_t rank, void *memref, int64_t bytes) {
        HostRange range(rank, memref, bytes);
        getMemory().share(range.start, range.size);
      });
  add(all, "MemHostUnregisterMemRef",
      [](int64_t rank, void *memref, int64_t bytes) {
        getMemory().unshare(HostRange(rank, memref, bytes).start);
      });
}

Symbols emulator::getRuntimeSymbols(bool printsReports) {
  Symbols all;
  addKernelFunctions(all, printsReports);
  addMemoryFunctions(all);
  for (const char *name : {"StreamCreate", "EventCreate"})
    add(all, name, []() -> void * { return nullptr; });
  for (const char *name :
       {"StreamDestroy", "StreamSynchronize", "StreamWaitEvent", "EventDestroy",
        "EventSynchronize", "EventRecord"})
    add(all, name, [] {});
  add(all, "SetDefaultDevice", [](int32_t device) {
    if (device != 0)
      exitWithError("error: the emulator has only device 0");
  });
  return all;
}
