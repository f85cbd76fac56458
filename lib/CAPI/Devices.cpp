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
