// CUB's algorithms for a whole array. Each returns CUDA's error, and runs on
// the null stream.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_scan.cuh>

#include <cstdint>

extern "C" int scan(void *work, size_t bytes, const int *from, int *to,
                    int count) {
  return cub::DeviceScan::InclusiveSum(work, bytes, from, to, count);
}

extern "C" int histogram(void *work, size_t bytes, const uint8_t *from,
                         int *counts, int count) {
  return cub::DeviceHistogram::HistogramEven(work, bytes, from, counts, 257, 0,
                                             256, count);
}
