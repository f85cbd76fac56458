//===- Runtime.cpp - Launching kernels from C -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem-c/Runtime.h"

#include "Guard.h"
#include "gmem/Emulator/Emulator.h"
#include "gmem/Pipelines/Pipelines.h"
#include "gmem/Runtime/CUDA/Driver.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

#include <atomic>
#include <chrono>

using namespace mlir::gmem;
using cuda::Driver;
using cuda::Handle;
using cuda::Result;

struct GMemKernel {
  std::string name;
  Handle context = nullptr, module = nullptr, function = nullptr;
  Launch::Extent cluster = {1, 1, 1};
  std::unique_ptr<emulator::Program> program;
  llvm::SmallVector<uint64_t> parameterBytes;
  /// Whether a CUDA graph may hold a launch of it.
  std::atomic<bool> isCaptured = false;
};

struct GMemEmulation {
  emulator::Memory memory;
  std::unique_ptr<emulator::Execution> execution;
  GMemProgress progress = GMEM_RUNNING;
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

static bool check(llvm::Error error) {
  return !error || fail(llvm::toString(std::move(error)));
}

static bool isGiven(const void *pointer, const char *what) {
  return pointer || fail(std::string(what) + " is null");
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
  if (Handle current = nullptr;
      !driver.cuCtxGetCurrent(&current) && current == context)
    return work(driver);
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

const char *gmemGetDeviceOptions(int device, const char *chip) {
  PipelineOptions options;
  options.chip = chip ? chip : "";
  const char *own = gmemGetDeviceChip(device);
  const Driver &driver = Driver::get();
  if (!own ||
      !check(fitToDevice(options, own, driver.ptxVersion, driver.loadsCubins)))
    return nullptr;
  lastAnswer = "chip=" + options.chip + " format=" + options.format;
  return lastAnswer.c_str();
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

bool gmemWaitForStream(int device, uint64_t stream) {
  auto wait = [&](const Driver &driver) {
    return driver.cuStreamSynchronize(reinterpret_cast<Handle>(stream));
  };
  Handle context = nullptr;
  return openDevice(device, context) &&
         check(inContext(context, wait), "work on the GPU");
}

static bool loadForEmulator(GMemKernel &kernel, llvm::StringRef image) {
  bool isLoaded = false;
  if (std::optional<std::string> problem = runGuarded([&] {
        isLoaded =
            check(emulator::Program::load(image).moveInto(kernel.program));
      }))
    return fail("cannot compile '" + kernel.name +
                "' for the host: " + *problem);
  llvm::ArrayRef<uint64_t> bytes;
  if (!isLoaded ||
      !check(kernel.program->getParameterBytes(kernel.name).moveInto(bytes)))
    return false;
  kernel.parameterBytes.assign(bytes);
  return true;
}

/// The driver tells where a kernel's parameters end only by failing, which
/// compute-sanitizer would report. So the image is read for that.
static void readParameters(GMemKernel &kernel, llvm::StringRef image) {
  const Driver &driver = Driver::get();
  size_t offset = 0;
  size_t size = 0;
  if (size_t count = countParameters(image, kernel.name)) {
    for (size_t i = 0; i < count; ++i) {
      bool isTold =
          driver.cuFuncGetParamInfo &&
          !driver.cuFuncGetParamInfo(kernel.function, i, &offset, &size);
      kernel.parameterBytes.push_back(isTold ? size : sizeof(uint64_t));
    }
    return;
  }
  llvm::StringRef list =
      image.split(".entry " + kernel.name + "(").second.split(')').first;
  for (llvm::StringRef parameter : llvm::split(list, ',')) {
    // Only an array, which is declared in bytes, can be too wide.
    size = sizeof(uint64_t);
    parameter.split('[').second.consumeInteger(10, size);
    if (parameter.contains(".param"))
      kernel.parameterBytes.push_back(size);
  }
}

static bool loadForDevice(GMemKernel &kernel, llvm::StringRef image,
                          int device) {
  if (image.starts_with("\177ELF") && !isWholeCubin(image))
    return fail("the cubin of '" + kernel.name + "' is cut short");
  std::string log;
  auto load = [&](const Driver &driver) {
    // The driver reads PTX up to a zero byte.
    if (Result result =
            driver.loadModule(image.str().c_str(), kernel.module, log))
      return result;
    Result result = driver.findKernel(kernel.module, kernel.name.c_str(),
                                      kernel.function, kernel.cluster);
    if (result)
      driver.cuModuleUnload(kernel.module);
    else
      readParameters(kernel, image);
    return result;
  };
  if (openDevice(device, kernel.context) &&
      check(inContext(kernel.context, load), "loading '" + kernel.name + "'"))
    return true;
  lastError += log.empty() ? "" : "\n" + log;
  return false;
}

GMemKernel *gmemKernelLoad(const char *image, size_t size, const char *name,
                           int device) {
  if (!isGiven(image, "the image") || !isGiven(name, "the kernel's name"))
    return nullptr;
  auto kernel = std::make_unique<GMemKernel>();
  kernel->name = name;
  bool isLoaded = device == GMEM_EMULATOR
                      ? loadForEmulator(*kernel, {image, size})
                      : loadForDevice(*kernel, {image, size}, device);
  return isLoaded ? kernel.release() : nullptr;
}

void gmemKernelUnload(GMemKernel *kernel) {
  if (kernel && kernel->module && !kernel->isCaptured)
    inContext(kernel->context, [&](const Driver &driver) {
      // In any other mode, unloading would spoil a capture that is under way.
      constexpr int kRelaxed = 2;
      int mode = kRelaxed;
      auto *exchange = driver.cuThreadExchangeStreamCaptureMode;
      bool isRelaxed = exchange && !exchange(&mode);
      Result result = driver.cuModuleUnload(kernel->module);
      if (isRelaxed)
        exchange(&mode);
      return result;
    });
  delete kernel;
}

static Launch getShape(const GMemLaunch &launch) {
  return {{launch.grid[0], launch.grid[1], launch.grid[2]},
          {launch.block[0], launch.block[1], launch.block[2]},
          launch.dynamicSharedBytes};
}

using Arguments = llvm::SmallVector<void *, 64>;

/// Checks a launch of `kernel`, and points `arguments` at its parameters.
static bool readArguments(const GMemKernel *kernel, const GMemLaunch *launch,
                          Arguments &arguments) {
  if (!isGiven(kernel, "the kernel") || !isGiven(launch, "the launch"))
    return false;
  if (launch->numParameters < kernel->parameterBytes.size())
    return fail("'" + kernel->name + "' takes " +
                std::to_string(kernel->parameterBytes.size()) +
                " parameters, but the launch has " +
                std::to_string(launch->numParameters));
  auto *next =
      reinterpret_cast<uint64_t *>(const_cast<GMemLaunch *>(launch + 1));
  for (uint64_t bytes : kernel->parameterBytes) {
    if (bytes > sizeof(uint64_t))
      return fail("'" + kernel->name + "' has a parameter of " +
                  std::to_string(bytes) +
                  " bytes, but a launch passes up to 8");
    arguments.push_back(next++);
  }
  return true;
}

bool gmemLaunch(GMemKernel *kernel, const GMemLaunch *launch) {
  Arguments arguments;
  if (!readArguments(kernel, launch, arguments))
    return false;
  if (!kernel->function)
    return fail("'" + kernel->name +
                "' is loaded for the emulator; use gmemEmulate");
  Launch shape = getShape(*launch);
  shape.cluster = kernel->cluster;
  if (std::optional<std::string> problem = shape.findProblem())
    return fail("cannot launch '" + kernel->name + "' with " + *problem);
  Result result = inContext(kernel->context, [&](const Driver &driver) {
    auto *stream = reinterpret_cast<Handle>(launch->stream);
    // The null stream cannot be captured.
    if (int status = 0; stream && driver.cuStreamIsCapturing &&
                        !driver.cuStreamIsCapturing(stream, &status) && status)
      kernel->isCaptured = true;
    return driver.launch(kernel->function, shape, nullptr, stream,
                         arguments.data());
  });
  return check(result, "launching '" + llvm::Twine(kernel->name) + "'");
}

GMemEmulation *gmemEmulationStart(GMemKernel *kernel, const GMemLaunch *launch,
                                  const GMemRegion *regions, size_t numRegions,
                                  bool reports) {
  Arguments arguments;
  if (!readArguments(kernel, launch, arguments) ||
      (numRegions && !isGiven(regions, "the list of regions")))
    return nullptr;
  if (!kernel->program) {
    fail("'" + kernel->name + "' is loaded for a GPU; use gmemLaunch");
    return nullptr;
  }
  auto emulation = std::make_unique<GMemEmulation>();
  for (const GMemRegion &region : llvm::ArrayRef(regions, numRegions)) {
    const auto *start = reinterpret_cast<const void *>(region.address);
    if (region.size && !isGiven(start, "the address of a region"))
      return nullptr;
    emulation->memory.share(start, region.size);
  }
  return check(kernel->program
                   ->start(kernel->name, getShape(*launch), arguments.data(),
                           emulation->memory, reports)
                   .moveInto(emulation->execution))
             ? emulation.release()
             : nullptr;
}

GMemProgress gmemEmulationAdvance(GMemEmulation *emulation) {
  using Clock = std::chrono::steady_clock;
  if (!isGiven(emulation, "the emulation"))
    return GMEM_FAILED;
  Clock::time_point end = Clock::now() + std::chrono::milliseconds(20);
  while (emulation->progress == GMEM_RUNNING && Clock::now() < end) {
    bool hasEnded = false;
    if (!check(emulation->execution->advance().moveInto(hasEnded)))
      emulation->progress = GMEM_FAILED;
    else if (hasEnded)
      emulation->progress = GMEM_FINISHED;
  }
  std::fflush(stdout);
  return emulation->progress;
}

const char *gmemEmulationGetReport(const GMemEmulation *emulation) {
  if (!isGiven(emulation, "the emulation"))
    return nullptr;
  return (lastAnswer = emulation->execution->getReport()).c_str();
}

void gmemEmulationDestroy(GMemEmulation *emulation) { delete emulation; }

bool gmemEmulate(GMemKernel *kernel, const GMemLaunch *launch,
                 const GMemRegion *regions, size_t numRegions,
                 const char **report) {
  std::unique_ptr<GMemEmulation> emulation(
      gmemEmulationStart(kernel, launch, regions, numRegions, report));
  if (!emulation)
    return false;
  while (gmemEmulationAdvance(emulation.get()) == GMEM_RUNNING) {
  }
  if (report && emulation->progress == GMEM_FINISHED)
    *report = gmemEmulationGetReport(emulation.get());
  return emulation->progress == GMEM_FINISHED;
}
