// RUN: gmem-opt %s --gmem-lower-ops | FileCheck %s --implicit-check-not='{{ (gmem|warp)\.}}'
// RUN: gmem-opt %s --gmem-lower-ops=chip=sm_100 | FileCheck %s --check-prefix=CHIP
// RUN: gmem-opt %s --gmem-lower-ops=raise=false | FileCheck %s --check-prefix=UNRAISED

// CHECK-LABEL: gpu.module @gets_no_target {
gpu.module @gets_no_target {
  // CHECK-LABEL: gpu.func @access_becomes_ptx_for_the_chip
  // CHECK-COUNT-2: llvm.inline_asm {{.*}}"st.global.v4.b32
  // CHIP-LABEL: gpu.func @access_becomes_ptx_for_the_chip
  // CHIP: llvm.inline_asm {{.*}}"st.global.v8.b32
  gpu.func @access_becomes_ptx_for_the_chip(%x: memref<?xf32>, %i: index, %v: vector<8xf32>) kernel {
    gmem.store %v, %x[%i] {alignment = 32} : memref<?xf32>, vector<8xf32>
    gpu.return
  }

  // CHECK-LABEL: gpu.func @upstream_access_is_raised_unless_told_not_to
  // CHECK: llvm.inline_asm {{.*}}"st.global.v4.b32
  // UNRAISED-LABEL: gpu.func @upstream_access_is_raised_unless_told_not_to
  // UNRAISED-NEXT: vector.store
  gpu.func @upstream_access_is_raised_unless_told_not_to(%x: memref<?xf32>, %i: index, %v: vector<4xf32>) kernel {
    vector.store %v, %x[%i] : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: gpu.func @collective_becomes_nvvm
  // CHECK-COUNT-5: nvvm.shfl.sync
  gpu.func @collective_becomes_nvvm(%x: memref<f32>, %v: f32) kernel {
    %sum = warp.reduce add %v : f32
    memref.store %sum, %x[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: gpu.func @the_rest_is_left_to_upstream
  // CHECK-NEXT: scf.if
  // CHECK-NEXT: gpu.thread_id
  // CHECK-NEXT: memref.store
  gpu.func @the_rest_is_left_to_upstream(%x: memref<index>, %p: i1) kernel {
    scf.if %p {
      %thread = gpu.thread_id x
      memref.store %thread, %x[] : memref<index>
    }
    gpu.return
  }
}

// CHECK-LABEL: gpu.module @own_target_gets_the_ptx_that_a_hint_needs
// CHECK-SAME: chip = "sm_75", features = "+ptx74"
gpu.module @own_target_gets_the_ptx_that_a_hint_needs [#nvvm.target<chip = "sm_75">] {
  gpu.func @k(%x: memref<f32>, %v: f32) kernel {
    gmem.store %v, %x[] l1(evict_last) : memref<f32>, f32
    gpu.return
  }
}
