// Adds rows of 1,024 bf16 to the rows of a table, by the widest atomic that
// sm_90 has. It takes only whole, aligned rows, so it shows what the hardware
// allows.

#include <cstdint>

extern "C" __global__ void scatter_add(const uint4 *rows, const int64_t *ids,
                                       uint4 *table) {
  constexpr int64_t kChunks = 128;
  uint4 chunk = rows[blockIdx.x * kChunks + threadIdx.x];
  uint4 *target = table + ids[blockIdx.x] * kChunks + threadIdx.x;
  asm volatile("red.global.add.noftz.v4.bf16x2 [%0], {%1, %2, %3, %4};"
               :
               : "l"(target), "r"(chunk.x), "r"(chunk.y), "r"(chunk.z),
                 "r"(chunk.w)
               : "memory");
}
