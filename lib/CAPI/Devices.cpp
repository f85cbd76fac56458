//===- Devices.cpp - Devices, their memory and their streams --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Calls.h"
#include "gmem-c/Runtime.h"
#include "gmem/Pipelines/Pipelines.h"

using namespace mlir::gmem;
using namespace mlir::gmem::capi;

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

int gmemGetHostPointerDevice(uint64_t address) {
  return Driver::findOwner(address);
}

bool gmemIsCapturing(int device, uint64_t stream) {
  bool isCapturing = false;
  onDevice(device, "asking about a stream", [&](const Driver &driver) {
    isCapturing = driver.isCapturing(reinterpret_cast<Handle>(stream));
    return 0;
  });
  return isCapturing;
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
  return onDevice(device, "ordering two streams", order);
}

bool gmemWaitForStream(int device, uint64_t stream) {
  return onDevice(device, "work on the GPU", [&](const Driver &driver) {
    return driver.cuStreamSynchronize(reinterpret_cast<Handle>(stream));
  });
}

uint64_t gmemAllocate(int device, size_t size) {
  void *address = nullptr;
  auto allocate = [&](const Driver &driver) {
    return driver.cuMemAlloc(&address, size);
  };
  return onDevice(device, "allocating memory on the GPU", allocate)
             ? reinterpret_cast<uint64_t>(address)
             : 0;
}

void gmemFree(int device, uint64_t address) {
  if (address)
    onDevice(device, "freeing memory on the GPU", [&](const Driver &driver) {
      return driver.cuMemFree(reinterpret_cast<void *>(address));
    });
}

bool gmemCopy(int device, uint64_t stream, uint64_t target, uint64_t source,
              size_t size) {
  return onDevice(device, "copying", [&](const Driver &driver) {
    return driver.cuMemcpyAsync(reinterpret_cast<void *>(target),
                                reinterpret_cast<void *>(source), size,
                                reinterpret_cast<Handle>(stream));
  });
}

GMemEvent *gmemEventRecord(int device, uint64_t stream) {
  Handle event = nullptr;
  auto record = [&](const Driver &driver) {
    if (Result result = driver.cuEventCreate(&event, 0))
      return result;
    Result result =
        driver.cuEventRecord(event, reinterpret_cast<Handle>(stream));
    if (result)
      driver.cuEventDestroy(event);
    return result;
  };
  return onDevice(device, "recording an event", record)
             ? static_cast<GMemEvent *>(event)
             : nullptr;
}

double gmemEventGetSeconds(int device, GMemEvent *start, GMemEvent *end) {
  float milliseconds = 0;
  auto read = [&](const Driver &driver) {
    if (Result result = driver.cuEventSynchronize(end))
      return result;
    return driver.cuEventElapsedTime(&milliseconds, start, end);
  };
  return isGiven(start, "the start") && isGiven(end, "the end") &&
                 onDevice(device, "timing work on the GPU", read)
             ? milliseconds / 1e3
             : -1;
}

void gmemEventDestroy(int device, GMemEvent *event) {
  if (event)
    onDevice(device, "destroying an event", [&](const Driver &driver) {
      return driver.cuEventDestroy(event);
    });
}
