// RUN: gmem-opt %s --gmem-add-checks=index32 | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @arguments
  // CHECK: gmem.expect {{.*}} "argument 0 spans {0} elements, which is too much for index32
  // CHECK: gmem.expect {{.*}} "alignment 16 is promised
  // CHECK: gmem.expect {{.*}} "argument 1 is {0}, but is promised to be a multiple of {1}"
  gpu.func @arguments(%x: memref<?xf32> {llvm.align = 16}, %n: index {gmem.multiple_of = 4}) kernel {
    gpu.return
  }

  // CHECK-LABEL: @each_index
  // CHECK-COUNT-2: gmem.expect {{.*}} "'memref.atomic_rmw' goes outside its memref, to index {0}
  // CHECK-NEXT: memref.atomic_rmw
  func.func @each_index(%x: memref<?x?xi32>, %i: index, %v: i32) {
    %old = memref.atomic_rmw addi %v, %x[%i, %i] : (i32, memref<?x?xi32>) -> i32
    return
  }

  // CHECK-LABEL: @dynamic_shared_memory_has_no_size
  // CHECK-NOT: gmem.expect
  func.func @dynamic_shared_memory_has_no_size(%i: index, %v: i8) {
    %all = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    memref.store %v, %all[%i] : memref<?xi8, #gpu.address_space<workgroup>>
    return
  }
}
