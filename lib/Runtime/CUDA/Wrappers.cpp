//===- Wrappers.cpp - The mgpu functions, on a GPU ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Runtime/CUDA/Driver.h"
#include "gmem/Target/Launch.h"

using namespace mlir::gmem;
using namespace mlir::gmem::cuda;

static thread_local int defaultDevice = 0;

namespace {
/// Makes the device's context current for the length of one call.
class Call {
public:
  explicit Call(const char *what) : what(what), driver(Driver::get()) {
    if (!driver.problem.empty())
      exitWithError("error: no usable GPU: " + driver.problem);
    Handle context = nullptr;
    check(driver.getContext(defaultDevice, context));
    check(driver.cuCtxPushCurrent(context));
  }
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call() {
    Handle context = nullptr;
    driver.cuCtxPopCurrent(&context);
  }

  void check(Result result, const std::string &detail = "") const {
    if (result)
      exitWithError(std::string("error: ") + what + " failed with " +
                    driver.describe(result) + (detail.empty() ? "" : "\n") +
                    detail);
  }

  const char *what;
  const Driver &driver;
};
} // namespace

template <typename Function, typename... Arguments>
static void run(const char *what, Function Driver::*function,
                Arguments... arguments) {
  Call call(what);
  call.check((call.driver.*function)(arguments...));
}

/// Runs a function whose first parameter receives its result.
template <typename Function, typename... Arguments>
static void *make(const char *what, Function Driver::*function,
                  Arguments... arguments) {
  void *result = nullptr;
  run(what, function, &result, arguments...);
  return result;
}

static void launch(Handle function, const Launch &shape,
                   const Launch::Extent *cluster, Handle stream,
                   void **arguments) {
  if (std::optional<std::string> problem = shape.findProblem())
    exitWithError("error: cannot launch a kernel with " + *problem);
  Call call("launching a kernel");
  if (Result result =
          call.driver.launch(function, shape, cluster, stream, arguments))
    call.check(result, "note: the block has " + Launch::format(shape.block) +
                           " threads and " +
                           std::to_string(shape.dynamicSharedBytes) +
                           " bytes of dynamic shared memory");
}

extern "C" {

Handle mgpuModuleLoad(const void *image, size_t) {
  Call call("loading a gpu.binary");
  Handle module = nullptr;
  std::string log;
  Result result = call.driver.loadModule(image, module, log);
  call.check(result, log);
  return module;
}

Handle mgpuModuleLoadJIT(const void *ptx, int) {
  return mgpuModuleLoad(ptx, 0);
}

/// A global destructor calls this, perhaps after the driver has shut down. It
/// is also the last chance to report a kernel that nothing waited for.
void mgpuModuleUnload(Handle module) {
  constexpr Result kDeinitialized = 4;
  Handle context = nullptr;
  if (Driver::get().cuCtxGetCurrent(&context) == kDeinitialized)
    return;
  run("running a kernel", &Driver::cuCtxSynchronize);
  run("unloading a gpu.binary", &Driver::cuModuleUnload, module);
}

Handle mgpuModuleGetFunction(Handle module, const char *name) {
  Call call("finding a kernel");
  Handle function = nullptr;
  Launch::Extent cluster;
  call.check(call.driver.findKernel(module, name, function, cluster));
  return function;
}

void mgpuLaunchKernel(Handle function, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, Handle stream,
                      void **arguments, void **, size_t) {
  launch(function,
         {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes},
         nullptr, stream, arguments);
}

void mgpuLaunchClusterKernel(Handle function, intptr_t clusterX,
                             intptr_t clusterY, intptr_t clusterZ,
                             intptr_t gridX, intptr_t gridY, intptr_t gridZ,
                             intptr_t blockX, intptr_t blockY, intptr_t blockZ,
                             int32_t sharedBytes, Handle stream,
                             void **arguments, void **, size_t) {
  Launch::Extent cluster{clusterX, clusterY, clusterZ};
  launch(
      function,
      {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, cluster},
      &cluster, stream, arguments);
}

Handle mgpuStreamCreate() {
  constexpr unsigned kNonBlocking = 1;
  return make("creating a stream", &Driver::cuStreamCreate, kNonBlocking);
}

void mgpuStreamDestroy(Handle stream) {
  run("destroying a stream", &Driver::cuStreamDestroy, stream);
}

void mgpuStreamSynchronize(Handle stream) {
  run("work on the GPU", &Driver::cuStreamSynchronize, stream);
}

void mgpuStreamWaitEvent(Handle stream, Handle event) {
  run("waiting for an event", &Driver::cuStreamWaitEvent, stream, event, 0U);
}

Handle mgpuEventCreate() {
  return make("creating an event", &Driver::cuEventCreate, kEventWithoutTiming);
}

void mgpuEventDestroy(Handle event) {
  run("destroying an event", &Driver::cuEventDestroy, event);
}

void mgpuEventSynchronize(Handle event) {
  run("work on the GPU", &Driver::cuEventSynchronize, event);
}

void mgpuEventRecord(Handle event, Handle stream) {
  run("recording an event", &Driver::cuEventRecord, event, stream);
}

void *mgpuMemAlloc(uint64_t size, Handle, bool isHostShared) {
  constexpr unsigned kAttachGlobal = 1;
  if (size == 0)
    return nullptr;
  return isHostShared ? make("gpu.alloc", &Driver::cuMemAllocManaged, size,
                             kAttachGlobal)
                      : make("gpu.alloc", &Driver::cuMemAlloc, size);
}

void mgpuMemFree(void *pointer, Handle stream) {
  if (!pointer)
    return;
  // The driver does not promise to wait for work that still uses the memory.
  mgpuStreamSynchronize(stream);
  run("gpu.dealloc", &Driver::cuMemFree, pointer);
}

void mgpuMemcpy(void *target, const void *source, size_t size, Handle stream) {
  run("gpu.memcpy", &Driver::cuMemcpyAsync, target, source, size, stream);
}

void mgpuMemset16(void *target, uint16_t value, size_t count, Handle stream) {
  run("gpu.memset", &Driver::cuMemsetD16Async, target, value, count, stream);
}

void mgpuMemset32(void *target, uint32_t value, size_t count, Handle stream) {
  run("gpu.memset", &Driver::cuMemsetD32Async, target, value, count, stream);
}

void mgpuMemHostRegisterMemRef(int64_t rank, void *memref,
                               int64_t elementBytes) {
  constexpr unsigned kPortableAndMapped = 3;
  if (HostRange range(rank, memref, elementBytes); range.size)
    run("gpu.host_register", &Driver::cuMemHostRegister, range.start,
        range.size, kPortableAndMapped);
}

void mgpuMemHostUnregisterMemRef(int64_t rank, void *memref,
                                 int64_t elementBytes) {
  if (HostRange range(rank, memref, elementBytes); range.size)
    run("gpu.host_unregister", &Driver::cuMemHostUnregister, range.start);
}

/// Returns a TMA descriptor in device memory, which lives as long as the
/// process. The numbers after `memref` are those of the driver's enums.
void *mgpuTensorMapEncodeTiledMemref(int64_t rank, const int64_t *memref,
                                     int64_t type, int64_t interleave,
                                     int64_t swizzle, int64_t promotion,
                                     int64_t fill, const int64_t *box) {
  constexpr int64_t kMaxRank = 5;
  constexpr int64_t kTypeBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  Call call("nvgpu.tma.create.descriptor");
  if (!call.driver.cuTensorMapEncodeTiled)
    exitWithError(
        "error: a TMA descriptor needs a driver for CUDA 12 or later");
  // A memref is two pointers, an offset, the sizes and the strides.
  const int64_t *sizes = memref + 3;
  const int64_t *strides = sizes + rank;
  if (rank < 1 || rank > kMaxRank || strides[rank - 1] != 1)
    exitWithError(
        "error: a TMA descriptor needs a memref of 1 to 5 dimensions, "
        "whose last stride is 1");

  // The driver lists the dimensions from the innermost, whose stride it omits.
  uint64_t extents[kMaxRank] = {};
  uint64_t pitches[kMaxRank] = {};
  uint32_t boxSizes[kMaxRank] = {};
  const uint32_t steps[kMaxRank] = {1, 1, 1, 1, 1};
  for (int64_t i = 0; i < rank; ++i) {
    extents[i] = sizes[rank - 1 - i];
    pitches[i] = strides[rank - 1 - i] * kTypeBytes[type];
    boxSizes[i] = box[rank - 1 - i];
  }
  alignas(64) char map[128];
  call.check(
      call.driver.cuTensorMapEncodeTiled(
          map, static_cast<int>(type), rank,
          reinterpret_cast<void *>(memref[1] + memref[2] * kTypeBytes[type]),
          extents, pitches + 1, boxSizes, steps, static_cast<int>(interleave),
          static_cast<int>(swizzle), static_cast<int>(promotion),
          static_cast<int>(fill)),
      "note: the address, the strides and the box's rows must be multiples of "
      "16 bytes, and the box at most 256 in each dimension");
  void *copy = mgpuMemAlloc(sizeof(map), nullptr, /*isHostShared=*/false);
  mgpuMemcpy(copy, map, sizeof(map), nullptr);
  mgpuStreamSynchronize(nullptr);
  return copy;
}

void mgpuSetDefaultDevice(int32_t device) { defaultDevice = device; }

} // extern "C"

std::map<std::string, void *> mlir::gmem::cuda::getRuntimeSymbols() {
#define ENTRY(name)                                                            \
  {                                                                            \
    "mgpu" #name, reinterpret_cast<void *>(mgpu##name)                         \
  }
  return {ENTRY(ModuleLoad),
          ENTRY(ModuleLoadJIT),
          ENTRY(ModuleUnload),
          ENTRY(ModuleGetFunction),
          ENTRY(LaunchKernel),
          ENTRY(LaunchClusterKernel),
          ENTRY(StreamCreate),
          ENTRY(StreamDestroy),
          ENTRY(StreamSynchronize),
          ENTRY(StreamWaitEvent),
          ENTRY(EventCreate),
          ENTRY(EventDestroy),
          ENTRY(EventSynchronize),
          ENTRY(EventRecord),
          ENTRY(MemAlloc),
          ENTRY(MemFree),
          ENTRY(Memcpy),
          ENTRY(Memset16),
          ENTRY(Memset32),
          ENTRY(MemHostRegisterMemRef),
          ENTRY(MemHostUnregisterMemRef),
          ENTRY(TensorMapEncodeTiledMemref),
          ENTRY(SetDefaultDevice)};
#undef ENTRY
}
