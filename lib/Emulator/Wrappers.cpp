//===- Wrappers.cpp - The mgpu functions, emulated ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

#include "gmem/Emulator/Emulator.h"

#include <cstring>

using namespace mlir::gmem;
using namespace mlir::gmem::emulator;
using Symbols = llvm::StringMap<void *>;
using State = Streams::State;
using Stream = Streams::Stream;
/// Whether the work before an event's last record is done.
using Event = std::shared_ptr<bool>;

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

static Streams &getStreams() {
  static Streams streams;
  return streams;
}

/// Queues work that takes one step.
template <typename Work>
static void enqueue(Stream *stream, Work work) {
  getStreams().enqueue(stream, [work = std::move(work)] {
    work();
    return State::Done;
  });
}

static void check(llvm::Error error, const char *prefix = "error: ") {
  if (error)
    exitWithError(prefix + llvm::toString(std::move(error)));
}

template <typename T>
static T take(llvm::Expected<T> result, const char *prefix = "error: ") {
  check(result.takeError(), prefix);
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
static void fill(T *target, T value, size_t count, Stream *stream) {
  enqueue(stream, [=] {
    checkRange("gpu.memset", target, count * sizeof(T));
    std::fill_n(target, count, value);
  });
}

static void copy(void *target, const void *source, size_t size,
                 Stream *stream) {
  auto isOnDevice = [&](const void *pointer) {
    return getMemory().contains(reinterpret_cast<uint64_t>(pointer), size);
  };
  checkRange("gpu.memcpy", source, size);
  // As in CUDA, the host may reuse memory that it has not registered at once.
  std::string staged;
  if (!isOnDevice(source) && !getStreams().isIdle(stream))
    staged.assign(static_cast<const char *>(source), size);
  enqueue(stream, [=, staged = std::move(staged)] {
    checkRange("gpu.memcpy", target, size);
    std::memmove(target, staged.empty() ? source : staged.data(), size);
  });
  if (size && !isOnDevice(target))
    getStreams().synchronize(stream);
}

static void launch(Kernel *kernel, const Launch &shape, Stream *stream,
                   void **arguments) {
  // A kernel that polls this often may be waiting for another stream's.
  constexpr uint64_t kPatientPolls = 1 << 20;
  std::unique_ptr<Execution> execution = take(
      kernel->program->start(kernel->name, shape, arguments, getMemory()), "");
  getStreams().enqueue(stream, [execution = std::move(execution)] {
    if (take(execution->advance(), ""))
      return State::Done;
    return execution->getNumPolls() > kPatientPolls ? State::Waiting
                                                    : State::Busy;
  });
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
    getStreams().synchronizeAll();
    std::fputs(module->program->getReport().c_str(), stdout);
    delete module;
  });
  add(all, "ModuleGetFunction", [](Module *module, const char *name) {
    return &(module->kernels[name] = {module->program.get(), name});
  });
  add(all, "LaunchKernel",
      [](Kernel *kernel, intptr_t gridX, intptr_t gridY, intptr_t gridZ,
         intptr_t blockX, intptr_t blockY, intptr_t blockZ, int32_t sharedBytes,
         Stream *stream, void **arguments) {
        launch(kernel,
               {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes},
               stream, arguments);
      });
  add(all, "LaunchClusterKernel",
      [](Kernel *kernel, intptr_t clusterX, intptr_t clusterY,
         intptr_t clusterZ, intptr_t gridX, intptr_t gridY, intptr_t gridZ,
         intptr_t blockX, intptr_t blockY, intptr_t blockZ, int32_t sharedBytes,
         Stream *stream, void **arguments) {
        launch(kernel,
               {{gridX, gridY, gridZ},
                {blockX, blockY, blockZ},
                sharedBytes,
                {clusterX, clusterY, clusterZ}},
               stream, arguments);
      });
}

static void addMemoryFunctions(Symbols &all) {
  add(all, "MemAlloc",
      [](uint64_t size) { return take(getMemory().allocate(size)); });
  add(all, "MemFree", [](void *pointer, Stream *stream) {
    getStreams().synchronize(stream);
    check(getMemory().free(pointer));
  });
  add(all, "Memcpy", copy);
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

static void addStreamFunctions(Symbols &all) {
  add(all, "StreamCreate", [] { return getStreams().create(); });
  add(all, "StreamDestroy",
      [](Stream *stream) { getStreams().destroy(stream); });
  add(all, "StreamSynchronize",
      [](Stream *stream) { getStreams().synchronize(stream); });
  add(all, "StreamWaitEvent", [](Stream *stream, Event *event) {
    getStreams().enqueue(stream, [isDone = *event] {
      return *isDone ? State::Done : State::Waiting;
    });
  });
  add(all, "EventCreate",
      [] { return new Event(std::make_shared<bool>(true)); });
  add(all, "EventDestroy", [](Event *event) { delete event; });
  add(all, "EventSynchronize",
      [](Event *event) { getStreams().runUntil([&] { return **event; }); });
  add(all, "EventRecord", [](Event *event, Stream *stream) {
    *event = std::make_shared<bool>(false);
    enqueue(stream, [isDone = *event] { *isDone = true; });
  });
}

Symbols emulator::getRuntimeSymbols(bool printsReports) {
  Symbols all;
  addKernelFunctions(all, printsReports);
  addMemoryFunctions(all);
  addStreamFunctions(all);
  add(all, "TensorMapEncodeTiledMemref", [] {
    exitWithError("error: the emulator has no TMA; use --device=cuda");
  });
  add(all, "SetDefaultDevice", [](int32_t device) {
    if (device != 0)
      exitWithError("error: the emulator has only device 0");
  });
  return all;
}
