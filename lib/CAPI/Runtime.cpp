//===- Runtime.cpp - Launching kernels from C -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem-c/Runtime.h"

#include "Calls.h"
#include "Guard.h"
#include "gmem/Emulator/Emulator.h"
#include "gmem/Target/Toolkit.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

#include <atomic>
#include <chrono>

using namespace mlir::gmem;
using namespace mlir::gmem::capi;

struct GMemKernel {
  std::string name;
  Handle context = nullptr, module = nullptr, function = nullptr;
  Launch::Extent cluster = {1, 1, 1};
  std::unique_ptr<emulator::Program> program;
  llvm::SmallVector<uint64_t> parameterBytes;
  bool startsEarly = false;
  /// Whether a CUDA graph may hold a launch of it.
  std::atomic<bool> isCaptured = false;
};

struct GMemEmulation {
  emulator::Memory memory;
  std::unique_ptr<emulator::Execution> execution;
  GMemProgress progress = GMEM_RUNNING;
};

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

void gmemKernelStartEarly(GMemKernel *kernel) {
  if (kernel)
    kernel->startsEarly = true;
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
    if (driver.isCapturing(stream))
      kernel->isCaptured = true;
    return driver.launch(kernel->function, shape, nullptr, stream,
                         arguments.data(), kernel->startsEarly);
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
