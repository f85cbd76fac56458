//===- cub_tiles.cu - The tile workload in CUB ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_store.cuh>

#include <cstdint>

constexpr int kWarps = 4;
constexpr int kTiles = 4;

template <typename T, int Items, cub::WarpLoadAlgorithm In,
          cub::WarpStoreAlgorithm Out, bool Guarded>
__device__ void runningSum(const T *__restrict__ from, T *__restrict__ to,
                           int valid) {
  using Loader = cub::WarpLoad<T, Items, In>;
  using Storer = cub::WarpStore<T, Items, Out>;
  // Storage for each tile spares the syncs between them.
  __shared__ union {
    typename Loader::TempStorage load;
    typename Storer::TempStorage store;
  } storage[kWarps][kTiles];

  constexpr size_t kTileSize = 32 * Items;
  unsigned warp = threadIdx.x / 32;
  size_t first = (size_t{blockIdx.x} * kWarps + warp) * kTiles * kTileSize;
  T items[kTiles][Items];
#pragma unroll
  for (int tile = 0; tile < kTiles; ++tile) {
    Loader loader(storage[warp][tile].load);
    const T *source = from + first + tile * kTileSize;
    if constexpr (Guarded)
      loader.Load(source, items[tile], valid, T{});
    else
      loader.Load(source, items[tile]);
  }
  if constexpr (In == cub::WARP_LOAD_TRANSPOSE)
    __syncwarp();
#pragma unroll
  for (int tile = 0; tile < kTiles; ++tile) {
    T sum{};
    for (T &item : items[tile])
      item = sum += item;
    Storer storer(storage[warp][tile].store);
    T *target = to + first + tile * kTileSize;
    if constexpr (Guarded)
      storer.Store(target, items[tile], valid);
    else
      storer.Store(target, items[tile]);
  }
}

#define KERNEL(Name, T, Items, Threads, Guarded, Algorithm)                    \
  extern "C" __global__ void __launch_bounds__(Threads *kWarps)                \
      Name##_##Algorithm(const T *__restrict__ from, T *__restrict__ to,       \
                         int valid) {                                          \
    runningSum<T, Items, cub::WARP_LOAD_##Algorithm,                           \
               cub::WARP_STORE_##Algorithm, Guarded>(from, to, valid);         \
  }
#define SHAPE(...)                                                             \
  KERNEL(__VA_ARGS__, DIRECT)                                                  \
  KERNEL(__VA_ARGS__, VECTORIZE) KERNEL(__VA_ARGS__, TRANSPOSE)

// The benchmark defines this as a list of SHAPE(...).
SHAPES
