//===- Runtime.cpp - Launching kernels from C -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem-c/Runtime.h"

#include "gmem/Runtime/CUDA/Driver.h"
#include "gmem/Runtime/Emulator/Emulator.h"
#include "llvm/ADT/SmallVector.h"

#include <mutex>

using namespace mlir::gmem;
using cuda::Driver;
using cuda::Handle;
using cuda::Result;

struct GMemKernel {
  std::string name;
  Handle context = nullptr, module = nullptr, function = nullptr;
  std::unique_ptr<emulator::Program> program;
  /// An emulated program has one set of globals and one report.
  std::mutex mutex;
};

static thread_local std::string lastError;
static thread_local std::string lastAnswer;

static bool fail(std::string message) {
  lastError = std::move(message);
  return false;
}

static bool check(Result result, const llvm::Twine &what) {
  return !result ||
         fail(what.str() + " failed with " + Driver::get().describe(result));
}

static bool hasDriver() {
  const std::string &problem = Driver::get().problem;
  return problem.empty() || fail("no usable GPU: " + problem);
}

static bool openDevice(int device, Handle &context) {
  return hasDriver() && check(Driver::get().getContext(device, context),
                              "opening GPU " + llvm::Twine(device));
}

/// Runs `work` with `context` current, and leaves the caller's as it was.
template <typename Work>
static Result inContext(Handle context, Work work) {
  const Driver &driver = Driver::get();
  if (Result result = driver.cuCtxPushCurrent(context))
    return result;
  Result result = work(driver);
  driver.cuCtxPopCurrent(&context);
  return result;
}

const char *gmemGetLastError() { return lastError.c_str(); }

const char *gmemGetDeviceChip(int device) {
  std::string name;
  return hasDriver() && check(Driver::get().identify(device, name, lastAnswer),
                              "opening GPU " + llvm::Twine(device))
             ? lastAnswer.c_str()
             : nullptr;
}

int gmemGetPointerDevice(uint64_t address) {
  constexpr int kDeviceOrdinal = 9;
  int device = -1;
  return hasDriver() && check(Driver::get().cuPointerGetAttribute(
                                  &device, kDeviceOrdinal, address),
                              "finding the GPU of an array")
             ? device
             : -1;
}

bool gmemOrderStreams(int device, uint64_t producer, uint64_t waiter) {
  auto order = [&](const Driver &driver) {
    Handle event = nullptr;
    if (Result result = driver.cuEventCreate(&event, cuda::kEventWithoutTiming))
      return result;
    Result result =
        driver.cuEventRecord(event, reinterpret_cast<Handle>(producer));
    if (!result)
      result =
          driver.cuStreamWaitEvent(reinterpret_cast<Handle>(waiter), event, 0);
    driver.cuEventDestroy(event);
    return result;
  };
  Handle context = nullptr;
  return openDevice(device, context) &&
         check(inContext(context, order), "ordering two streams");
}

GMemKernel *gmemKernelLoad(const char *image, size_t size, const char *name,
                           int device) {
  auto kernel = std::make_unique<GMemKernel>();
  kernel->name = name;
  if (device == GMEM_EMULATOR) {
    llvm::Error error =
        emulator::Program::load({image, size}).moveInto(kernel->program);
    return !error || fail(llvm::toString(std::move(error))) ? kernel.release()
                                                            : nullptr;
  }
  std::string log;
  auto load = [&](const Driver &driver) {
    // The driver reads PTX up to a zero byte.
    if (Result result = driver.loadModule(std::string(image, size).c_str(),
                                          kernel->module, log))
      return result;
    Result result =
        driver.cuModuleGetFunction(&kernel->function, kernel->module, name);
    if (result)
      driver.cuModuleUnload(kernel->module);
    return result;
  };
  if (openDevice(device, kernel->context) &&
      check(inContext(kernel->context, load), "loading '" + kernel->name + "'"))
    return kernel.release();
  lastError += log.empty() ? "" : "\n" + log;
  return nullptr;
}

void gmemKernelUnload(GMemKernel *kernel) {
  if (kernel && kernel->module)
    inContext(kernel->context, [&](const Driver &driver) {
      return driver.cuModuleUnload(kernel->module);
    });
  delete kernel;
}

static Launch getShape(const GMemLaunch &launch) {
  return {{launch.grid[0], launch.grid[1], launch.grid[2]},
          {launch.block[0], launch.block[1], launch.block[2]},
          launch.dynamicSharedBytes};
}

static llvm::SmallVector<void *, 64> getArguments(const GMemLaunch *launch) {
  auto *first =
      reinterpret_cast<uint64_t *>(const_cast<GMemLaunch *>(launch + 1));
  llvm::SmallVector<void *, 64> arguments;
  for (uint64_t i = 0; i < launch->numParameters; ++i)
    arguments.push_back(first + i);
  return arguments;
}

bool gmemLaunch(GMemKernel *kernel, const GMemLaunch *launch) {
  if (!kernel->function)
    return fail("'" + kernel->name +
                "' is loaded for the emulator; use gmemEmulate");
  Launch shape = getShape(*launch);
  if (std::optional<std::string> problem = shape.findProblem())
    return fail("cannot launch '" + kernel->name + "' with " + *problem);
  Result result = inContext(kernel->context, [&](const Driver &driver) {
    return driver.launch(kernel->function, shape, nullptr,
                         reinterpret_cast<Handle>(launch->stream),
                         getArguments(launch).data());
  });
  return check(result, "launching '" + llvm::Twine(kernel->name) + "'");
}

bool gmemEmulate(GMemKernel *kernel, const GMemLaunch *launch,
                 const GMemRegion *regions, size_t numRegions,
                 const char **report) {
  if (!kernel->program)
    return fail("'" + kernel->name + "' is loaded for a GPU; use gmemLaunch");
  emulator::Memory memory;
  for (const GMemRegion &region : llvm::ArrayRef(regions, numRegions))
    memory.share(reinterpret_cast<const void *>(region.address), region.size);
  std::scoped_lock lock(kernel->mutex);
  kernel->program->setReporting(report != nullptr);
  if (llvm::Error error = kernel->program->launch(
          kernel->name, getShape(*launch), getArguments(launch).data(), memory))
    return fail(llvm::toString(std::move(error)));
  std::fflush(stdout);
  if (report)
    *report = (lastAnswer = kernel->program->getReport()).c_str();
  return true;
}
