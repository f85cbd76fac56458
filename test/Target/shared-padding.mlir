// LLVM reads the three partial results with one load of eight bytes.
// RUN: gmem-opt %s --emit=ptx | FileCheck %s

// CHECK: .shared .align 16 .b8 k_partials[16];
gpu.module @m {
  gpu.func @k(%x: memref<f16>, %v: f16) kernel
      attributes {known_block_size = array<i32: 96, 1, 1>} {
    %r = gpu.all_reduce maximumf %v uniform {} : (f16) -> f16
    gmem.store %r, %x[] : memref<f16>, f16
    gpu.return
  }
}
