// Only a kernel's own name must be one that PTX allows.
// RUN: gmem-opt %s --emit=ptx | FileCheck %s
// RUN: gmem-opt %s --emit=cubin -o /dev/null

gpu.module @m {
  // CHECK: .global {{.*}} a_table[16]
  memref.global @a.table : memref<4xf32> = dense<1.0>

  // CHECK-LABEL: .entry exact_size(
  // CHECK-NOT: .maxntid
  // CHECK: .reqntid 32
  gpu.func @exact_size(%i: index, %f: f32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, nvvm.reqntid = array<i32: 32>} {
    %table = memref.get_global @a.table : memref<4xf32>
    gmem.store %f, %table[%i] : memref<4xf32>, f32
    gpu.return
  }
}

// CHECK-LABEL: .entry my_host_kernel(
func.func @my.host(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n)
      threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gpu.terminator
  }
  return
}
