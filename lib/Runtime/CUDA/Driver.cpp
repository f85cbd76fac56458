//===- Driver.cpp - The CUDA driver, opened at run time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Runtime/CUDA/Driver.h"

#include <dlfcn.h>
#include <mutex>

using namespace mlir::gmem::cuda;

static std::string open(Driver &driver) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    return std::string("the NVIDIA driver is not installed (") + dlerror() +
           ")";
#define LOAD(name, suffix, ...)                                                \
  driver.cu##name = reinterpret_cast<decltype(driver.cu##name)>(               \
      dlsym(library, "cu" #name suffix));                                      \
  if (!driver.cu##name)                                                        \
    return "the NVIDIA driver is too old: it lacks cu" #name;
  GMEM_DRIVER_FUNCTIONS(LOAD)
#undef LOAD
  Result result = driver.cuInit(0);
  return result ? "cuInit failed with " + driver.describe(result) : "";
}

const Driver &Driver::get() {
  // Never destroyed, as modules are unloaded while the process exits.
  static const Driver *driver = [] {
    auto *opened = new Driver;
    opened->problem = open(*opened);
    return opened;
  }();
  return *driver;
}

std::string Driver::describe(Result result) const {
  const char *name = nullptr;
  const char *meaning = nullptr;
  if (cuGetErrorName(result, &name) || cuGetErrorString(result, &meaning))
    return "error " + std::to_string(result);
  return std::string(name) + ": " + meaning;
}

Result Driver::getContext(int ordinal, Handle &context) const {
  static std::mutex mutex;
  static auto *contexts = new std::map<int, Handle>;
  std::scoped_lock lock(mutex);
  Handle &known = (*contexts)[ordinal];
  int device = 0;
  Result result = known ? 0 : cuDeviceGet(&device, ordinal);
  if (!known && !result)
    result = cuDevicePrimaryCtxRetain(&known, device);
  context = known;
  return result;
}

Result Driver::identify(int ordinal, std::string &name,
                        std::string &chip) const {
  constexpr int kMajor = 75;
  constexpr int kMinor = 76;
  int device = 0;
  int major = 0;
  int minor = 0;
  char text[256] = "";
  Result result = cuDeviceGet(&device, ordinal);
  result = result ? result : cuDeviceGetAttribute(&major, kMajor, device);
  result = result ? result : cuDeviceGetAttribute(&minor, kMinor, device);
  result = result ? result : cuDeviceGetName(text, sizeof(text), device);
  name = text;
  chip = "sm_" + std::to_string(10 * major + minor);
  return result;
}

Result Driver::loadModule(const void *image, Handle &module,
                          std::string &log) const {
  constexpr int kErrorLog = 5;
  constexpr int kErrorLogSize = 6;
  char text[4096] = "";
  int options[] = {kErrorLog, kErrorLogSize};
  void *values[] = {text, reinterpret_cast<void *>(sizeof(text))};
  Result result = cuModuleLoadDataEx(&module, image, 2, options, values);
  log += text;
  return result;
}

namespace {
/// A `CUlaunchAttribute` that holds a cluster's size.
struct ClusterAttribute {
  int id = 4;
  alignas(8) unsigned size[16] = {};
};
} // namespace

/// A `CUlaunchConfig`.
struct mlir::gmem::cuda::LaunchConfig {
  unsigned grid[3], block[3], sharedBytes;
  Handle stream;
  void *attributes;
  unsigned numAttributes;
};

Result Driver::launch(Handle function, const Launch &shape,
                      const Launch::Extent *cluster, Handle stream,
                      void **arguments) const {
  // The limit only ever rises, as other threads may be launching with more.
  constexpr int kMaxDynamicShared = 8;
  auto sharedBytes = static_cast<int>(shape.dynamicSharedBytes);
  if (sharedBytes) {
    static std::mutex mutex;
    std::scoped_lock lock(mutex);
    int limit = 0;
    Result result = cuFuncGetAttribute(&limit, kMaxDynamicShared, function);
    if (!result && limit < sharedBytes)
      result = cuFuncSetAttribute(function, kMaxDynamicShared, sharedBytes);
    if (result)
      return result;
  }
  ClusterAttribute attribute;
  LaunchConfig config{{},     {},         static_cast<unsigned>(sharedBytes),
                      stream, &attribute, cluster ? 1U : 0U};
  std::copy(shape.grid.begin(), shape.grid.end(), config.grid);
  std::copy(shape.block.begin(), shape.block.end(), config.block);
  if (cluster)
    std::copy(cluster->begin(), cluster->end(), attribute.size);
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}
