//===- libraries.cu - What CUB and CUDA's shuffles give -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Reads 32 x 7 ints, and writes the results in the order of ../libraries.py.

#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cub/warp/warp_store.cuh>

#include <cstdio>

constexpr int kItems = 7;
constexpr int kSize = 32 * kItems;
constexpr int kResults = 4 * kSize + 8 * 32;

template <int Width, cub::WarpLoadAlgorithm In, cub::WarpStoreAlgorithm Out>
__device__ void moveTiles(const int *in, int *out) {
  using Loader = cub::WarpLoad<int, kItems, In, Width>;
  using Storer = cub::WarpStore<int, kItems, Out, Width>;
  __shared__ typename Loader::TempStorage loading[32 / Width];
  __shared__ typename Storer::TempStorage storing[32 / Width];
  int group = threadIdx.x / Width;
  int start = group * Width * kItems;
  int items[kItems];
  Loader(loading[group]).Load(in + start, items, Width * kItems - 5, -1);
  for (int i = 0; i < kItems; ++i)
    out[threadIdx.x * kItems + i] = items[i];
  Storer(storing[group]).Store(out + kSize + start, items, Width * kItems - 9);
}

template <int Width>
__global__ void compute(const int *in, int *out) {
  moveTiles<Width, cub::WARP_LOAD_TRANSPOSE, cub::WARP_STORE_STRIPED>(in, out);
  moveTiles<Width, cub::WARP_LOAD_STRIPED, cub::WARP_STORE_TRANSPOSE>(
      in, out + 2 * kSize);
  using Reducer = cub::WarpReduce<int, Width>;
  using Scanner = cub::WarpScan<int, Width>;
  __shared__ typename Reducer::TempStorage reducing[32 / Width];
  __shared__ typename Scanner::TempStorage scanning[32 / Width];
  int group = threadIdx.x / Width;
  int value = in[threadIdx.x];
  int *own = out + 4 * kSize + 8 * threadIdx.x;
  own[0] = __shfl_sync(~0U, Reducer(reducing[group]).Sum(value, Width - 1), 0,
                       Width);
  Scanner(scanning[group]).InclusiveSum(value, own[1]);
  Scanner(scanning[group]).ExclusiveSum(value, own[2], own[3]);
  own[4] = __shfl_sync(~0U, value, value & 63, Width);
  own[5] = __shfl_up_sync(~0U, value, value & 63, Width);
  own[6] = __shfl_down_sync(~0U, value, value & 63, Width);
  own[7] = __shfl_xor_sync(~0U, value, value & 63, Width);
}

int main() {
  int *in = nullptr;
  int *out = nullptr;
  if (cudaMallocHost(&in, kSize * sizeof(int)) ||
      cudaMallocHost(&out, kResults * sizeof(int)) ||
      std::fread(in, sizeof(int), kSize, stdin) != kSize)
    return 1;
  for (auto kernel : {compute<4>, compute<16>, compute<32>}) {
    memset(out, 0, kResults * sizeof(int));
    kernel<<<1, 32>>>(in, out);
    if (cudaGetLastError() || cudaDeviceSynchronize())
      return 1;
    std::fwrite(out, sizeof(int), kResults, stdout);
  }
}
