// Running sums in the tiles of a block. The benchmark defines SHAPES as a list
// of SHAPE(...).
#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>

#include <cstdint>

constexpr int kTiles = 2;

template <typename T, int Items, int Threads, cub::BlockLoadAlgorithm In,
          cub::BlockStoreAlgorithm Out, bool Guarded>
__device__ void runningSum(const T *__restrict__ from, T *__restrict__ to,
                           int valid) {
  using Loader = cub::BlockLoad<T, Threads, Items, In>;
  using Storer = cub::BlockStore<T, Threads, Items, Out>;
  // Storage for each tile spares the barriers between them.
  __shared__ struct {
    typename Loader::TempStorage load;
    typename Storer::TempStorage store;
  } storage[kTiles];
  constexpr size_t kTileSize = Threads * Items;
  size_t first = size_t{blockIdx.x} * kTiles * kTileSize;

  T items[kTiles][Items];
#pragma unroll
  for (int tile = 0; tile < kTiles; ++tile) {
    const T *source = from + first + tile * kTileSize;
    if constexpr (Guarded)
      Loader(storage[tile].load).Load(source, items[tile], valid, T{});
    else
      Loader(storage[tile].load).Load(source, items[tile]);
  }
#pragma unroll
  for (int tile = 0; tile < kTiles; ++tile) {
    T sum{};
    for (T &item : items[tile])
      item = sum += item;
    T *target = to + first + tile * kTileSize;
    if constexpr (Guarded)
      Storer(storage[tile].store).Store(target, items[tile], valid);
    else
      Storer(storage[tile].store).Store(target, items[tile]);
  }
}

#define KERNEL(Name, T, Items, Threads, Guarded, Algorithm)                    \
  extern "C" __global__ void __launch_bounds__(Threads) Name##_##Algorithm(    \
      const T *__restrict__ from, T *__restrict__ to, int valid) {             \
    runningSum<T, Items, Threads, cub::BLOCK_LOAD_##Algorithm,                 \
               cub::BLOCK_STORE_##Algorithm, Guarded>(from, to, valid);        \
  }
#define SHAPE(...)                                                             \
  KERNEL(__VA_ARGS__, DIRECT)                                                  \
  KERNEL(__VA_ARGS__, VECTORIZE)                                               \
  KERNEL(__VA_ARGS__, TRANSPOSE) KERNEL(__VA_ARGS__, WARP_TRANSPOSE)

SHAPES
