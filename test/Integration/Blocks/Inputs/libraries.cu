// Reads kSize floats, and writes the results in the order of ../libraries.py.
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include <cstdio>

constexpr int kItems = 7;
constexpr int kSize = 256 * kItems;

template <int Threads>
__global__ void compute(const float *in, float *out) {
  constexpr int kTile = Threads * kItems;
  using Loader =
      cub::BlockLoad<float, Threads, kItems, cub::BLOCK_LOAD_TRANSPOSE>;
  using Exchanger = cub::BlockExchange<float, Threads, kItems>;
  using Storer =
      cub::BlockStore<float, Threads, kItems, cub::BLOCK_STORE_TRANSPOSE>;
  using Reducer = cub::BlockReduce<float, Threads>;
  using Scanner = cub::BlockScan<float, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Loader::TempStorage loading;
  __shared__ typename Exchanger::TempStorage exchanging;
  __shared__ typename Storer::TempStorage storing;
  __shared__ typename Reducer::TempStorage reducing;
  __shared__ typename Scanner::TempStorage scanning[2];
  __shared__ float sum;

  float items[kItems];
  Loader(loading).Load(in, items, kTile - 5, -1.0F);
  Exchanger(exchanging).BlockedToStriped(items, items);
  Storer(storing).Store(out, items, kTile - 2);

  float value = in[threadIdx.x];
  float *own = out + kTile + 4 * threadIdx.x;
  float first = Reducer(reducing).Sum(value, Threads - 3);
  if (threadIdx.x == 0)
    sum = first;
  Scanner(scanning[0]).InclusiveSum(value, own[1]);
  Scanner(scanning[1]).ExclusiveSum(value, own[2], own[3]);
  own[0] = sum;
}

int main() {
  float *in = nullptr;
  float *out = nullptr;
  if (cudaMallocHost(&in, kSize * sizeof(float)) ||
      cudaMallocHost(&out, 2 * kSize * sizeof(float)) ||
      std::fread(in, sizeof(float), kSize, stdin) != kSize)
    return 1;
  for (auto [kernel, threads] :
       {std::pair(compute<64>, 64), std::pair(compute<96>, 96),
        std::pair(compute<256>, 256)}) {
    memset(out, 0, 2 * kSize * sizeof(float));
    kernel<<<1, threads>>>(in, out);
    if (cudaGetLastError() || cudaDeviceSynchronize())
      return 1;
    std::fwrite(out, sizeof(float), threads * (kItems + 4), stdout);
  }
}
