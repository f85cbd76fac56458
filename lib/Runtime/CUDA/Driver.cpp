//===- Driver.cpp - The CUDA driver, opened at run time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Runtime/CUDA/Driver.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <mutex>

using namespace mlir::gmem::cuda;

namespace {
/// A release of CUDA, its driver's number, and its latest PTX version.
struct Release {
  int cuda;
  int driver;
  unsigned ptx;

  std::string describe() const {
    return "driver " + std::to_string(driver) + " or later, for CUDA " +
           std::to_string(cuda / 1000) + "." + std::to_string(cuda % 1000 / 10);
  }
};
} // namespace

static constexpr Release kReleases[] = {
    {11080, 520, 78}, {12000, 525, 80}, {12010, 530, 81}, {12020, 535, 82},
    {12030, 545, 83}, {12040, 550, 84}, {12050, 555, 85}, {12070, 565, 86},
    {12080, 570, 87}, {12090, 575, 88}, {13000, 580, 90}};
/// The release whose ptxas gmem is made for.
static constexpr Release kToolkit = std::end(kReleases)[-1];

static std::string open(Driver &driver) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    return std::string("the NVIDIA driver is not installed (") + dlerror() +
           ")";
#define LOAD(name, suffix, ...)                                                \
  driver.cu##name = reinterpret_cast<decltype(driver.cu##name)>(               \
      dlsym(library, "cu" #name suffix));
#define REQUIRE(name, ...)                                                     \
  if (!driver.cu##name)                                                        \
    return "the NVIDIA driver lacks cu" #name "; gmem needs " +                \
           kReleases[0].describe();
  GMEM_DRIVER_FUNCTIONS(LOAD)
  GMEM_OPTIONAL_DRIVER_FUNCTIONS(LOAD)
  GMEM_DRIVER_FUNCTIONS(REQUIRE)
#undef LOAD
#undef REQUIRE
  int version = 0;
  driver.cuDriverGetVersion(&version);
  for (const Release &release : kReleases)
    if (release.cuda <= version)
      driver.ptxVersion = release.ptx;
  driver.loadsCubins = version >= kToolkit.cuda;
  if (!driver.ptxVersion)
    return "the NVIDIA driver is too old; gmem needs " +
           kReleases[0].describe();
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

int Driver::findOwner(uint64_t address) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (!library)
    return -1;
  // Unlike its singular, this does not fail for memory that it does not know.
  auto *getAttributes =
      reinterpret_cast<Result (*)(unsigned, int *, void **, uint64_t)>(
          dlsym(library, "cuPointerGetAttributes"));
  constexpr int kMemoryType = 2;
  constexpr int kDeviceOrdinal = 9;
  int attributes[] = {kMemoryType, kDeviceOrdinal};
  unsigned type = 0;
  int device = -1;
  void *values[] = {&type, &device};
  bool isKnown =
      getAttributes && !getAttributes(2, attributes, values, address) && type;
  dlclose(library);
  return isKnown ? std::max(device, -1) : -1;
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

/// If `ptx` states a later version than `most`, makes it state `most`, and
/// returns the version that it stated. PTX often needs less than it states, as
/// with hand-written NVVM, but a driver refuses a version that it does not know
/// without reading further.
static unsigned lowerVersion(std::string &ptx, unsigned most) {
  size_t at = ptx.find("\n.version ");
  char major = 0;
  char minor = 0;
  if (at == std::string::npos ||
      std::sscanf(&ptx[at], " .version %c.%c", &major, &minor) != 2 ||
      !std::isdigit(major) || !std::isdigit(minor))
    return 0;
  unsigned stated = 10 * (major - '0') + (minor - '0');
  if (stated <= most)
    return 0;
  ptx.replace(at, std::strlen("\n.version 0.0"),
              "\n.version " + std::to_string(most / 10) + "." +
                  std::to_string(most % 10));
  return stated;
}

Result Driver::loadModule(const void *image, Handle &module,
                          std::string &log) const {
  constexpr int kErrorLog = 5;
  constexpr int kErrorLogSize = 6;
  char text[4096] = "";
  int options[] = {kErrorLog, kErrorLogSize};
  void *values[] = {text, reinterpret_cast<void *>(sizeof(text))};
  // A cubin's first bytes are followed by a zero, so this copies little of one.
  std::string ptx = static_cast<const char *>(image);
  bool isCubin = ptx.rfind("\177ELF", 0) == 0;
  unsigned stated = loadsCubins ? 0 : lowerVersion(ptx, ptxVersion);
  Result result = cuModuleLoadDataEx(&module, stated ? ptx.c_str() : image, 2,
                                     options, values);
  log += text;
  if (result && isCubin && !loadsCubins)
    log += "note: a cubin needs " + kToolkit.describe() +
           "; with this driver, compile with format=ptx";
  if (result && stated)
    log += "note: this PTX needs " +
           std::find_if(std::begin(kReleases), std::end(kReleases) - 1,
                        [&](Release release) { return release.ptx >= stated; })
               ->describe();
  return result;
}

namespace {
/// A `CUlaunchAttribute`.
struct LaunchAttribute {
  static constexpr int kClusterSize = 4, kEarlyStart = 6;

  int id;
  alignas(8) unsigned value[16];
};
} // namespace

/// A `CUlaunchConfig`.
struct mlir::gmem::cuda::LaunchConfig {
  unsigned grid[3], block[3], sharedBytes;
  Handle stream;
  void *attributes;
  unsigned numAttributes;
};

Result Driver::allowCluster(Handle function, const Launch::Extent *size) const {
  constexpr int kAllowsLargeClusters = 14;
  if (!size ||
      (*size)[0] * (*size)[1] * (*size)[2] <= Hardware::kPortableClusterBlocks)
    return 0;
  return cuFuncSetAttribute(function, kAllowsLargeClusters, 1);
}

Result Driver::findKernel(Handle module, const char *name, Handle &function,
                          Launch::Extent &cluster) const {
  constexpr int kRequiredClusterWidth = 11;
  if (Result result = cuModuleGetFunction(&function, module, name))
    return result;
  for (int axis = 0; axis < 3; ++axis) {
    // A driver that does not know the attribute has no clusters either.
    int size = 0;
    cuFuncGetAttribute(&size, kRequiredClusterWidth + axis, function);
    cluster[axis] = std::max(size, 1);
  }
  return allowCluster(function, &cluster);
}

bool Driver::isCapturing(Handle stream) const {
  // The legacy stream, which is 0 or 1, cannot be captured. To ask about it is
  // an error while a blocking stream is.
  int status = 0;
  return reinterpret_cast<uintptr_t>(stream) > 1 && cuStreamIsCapturing &&
         !cuStreamIsCapturing(stream, &status) && status;
}

Result Driver::launch(Handle function, const Launch &shape,
                      const Launch::Extent *cluster, Handle stream,
                      void **arguments, bool startsEarly) const {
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
  if (Result result = allowCluster(function, cluster))
    return result;
  LaunchAttribute attributes[2] = {};
  LaunchConfig config{{},     {},         static_cast<unsigned>(sharedBytes),
                      stream, attributes, 0};
  std::copy(shape.grid.begin(), shape.grid.end(), config.grid);
  std::copy(shape.block.begin(), shape.block.end(), config.block);
  if (cluster) {
    LaunchAttribute &size = attributes[config.numAttributes++];
    size.id = LaunchAttribute::kClusterSize;
    std::copy(cluster->begin(), cluster->end(), size.value);
  }
  // Before CUDA 12.3, a graph could not capture such a launch.
  constexpr unsigned kPtxOfCuda123 = 83;
  if (startsEarly && ptxVersion >= kPtxOfCuda123)
    attributes[config.numAttributes++] = {LaunchAttribute::kEarlyStart, {1}};
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}
