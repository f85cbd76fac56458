// A stock mlir-runner finds the CUDA runtime library's functions. With the GPUs
// hidden, the first of them names the cause and ends the program.
//
// REQUIRES: build-tree
// RUN: gmem-opt %s --gmem-lower-to-nvvm-pipeline -o %t
// RUN: env CUDA_VISIBLE_DEVICES= not %mlir/bin/mlir-runner %t --entry-point-result=void \
// RUN:   --shared-libs=%build/lib/libgmem_cuda_runtime.so 2>&1 | FileCheck %s
// CHECK: error: no usable GPU:

func.func @main() {
  %c1 = arith.constant 1 : index
  %x = gpu.alloc() : memref<index>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%nx = %c1, %ny = %c1, %nz = %c1) {
    gmem.store %tx, %x[] : memref<index>, index
    gpu.printf "the kernel ran\n"
    gpu.terminator
  }
  return
}
