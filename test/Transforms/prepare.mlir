// RUN: gmem-opt %s --split-input-file --verify-diagnostics --gmem-prepare | FileCheck %s
// RUN: gmem-opt %s --split-input-file --verify-diagnostics --gmem-prepare=chip=sm_86 | FileCheck %s --check-prefix=OPTION

// CHECK-LABEL: func.func @launch_takes_its_constants
// CHECK: gpu.launch_func {{.*}} args(%arg0 : memref<f32>)
// CHECK: gpu.func @launch_takes_its_constants_kernel(
// CHECK: %[[ONE:.*]] = arith.constant 1.0
// CHECK: gmem.store %[[ONE]]
func.func @launch_takes_its_constants(%x: memref<f32>, %n: index) {
  %one = arith.constant 1.0 : f32
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gmem.store %one, %x[] : memref<f32>, f32
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func.func @kernels.get_distinct_ptx_names
// CHECK: gpu.launch_func @{{.*}}::@kernels_get_distinct_ptx_names_kernel blocks
// CHECK: gpu.launch_func @{{.*}}::@kernels_get_distinct_ptx_names_kernel_0 blocks
func.func @kernels.get_distinct_ptx_names(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) { gpu.terminator }
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) { gpu.terminator }
  return
}

// -----

// CHECK-LABEL: module @host_keeps_only_helpers_that_it_can_use
// CHECK-NOT: func.func @for_device
// CHECK: func.func @for_both
// CHECK: func.func @for_either
// CHECK: func.func @main
module @host_keeps_only_helpers_that_it_can_use {
  func.func @for_device() {
    warp.sync
    return
  }
  func.func @for_both() {
    call @for_either() : () -> ()
    return
  }
  func.func @for_either() { return }
  func.func @main(%n: index) {
    call @for_both() : () -> ()
    gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
      func.call @for_device() : () -> ()
      func.call @for_both() : () -> ()
      gpu.terminator
    }
    return
  }
}

// -----

// CHECK-LABEL: gpu.module @calls_are_inlined_but_not_simplified
// CHECK-NEXT: gpu.func @caller
// CHECK-NEXT: gmem.load
// CHECK-NEXT: gpu.return
// CHECK-NOT: @helper
gpu.module @calls_are_inlined_but_not_simplified {
  func.func @helper(%x: memref<f32>) {
    %unused = gmem.load %x[] : memref<f32>, f32
    return
  }
  gpu.func @caller(%x: memref<f32>) kernel {
    func.call @helper(%x) : (memref<f32>) -> ()
    gpu.return
  }
}

// CHECK-LABEL: @default_chip
// CHECK-SAME: chip = "sm_90", features = "+ptx78"
gpu.module @default_chip {}

// CHECK-LABEL: @only_the_option_overrides_a_target
// CHECK-SAME: O = 1, chip = "sm_75", features = "+ptx80"
// OPTION-LABEL: @only_the_option_overrides_a_target
// OPTION-SAME: O = 1, chip = "sm_86", features = "+ptx80"
gpu.module @only_the_option_overrides_a_target [#nvvm.target<O = 1, chip = "sm_75", features = "+ptx80">] {}

// CHECK-LABEL: @foreign_instructions_get_a_recent_ptx
// CHECK-SAME: chip = "sm_90", features = "+ptx88"
gpu.module @foreign_instructions_get_a_recent_ptx {
  gpu.func @k() kernel {
    nvvm.barrier0
    gpu.return
  }
}

// -----

func.func @collective_on_the_host_is_refused() {
  // expected-error @+1 {{runs only on a GPU; put it in a gpu.launch}}
  warp.sync
  return
}

// -----

gpu.module @m {
  func.func @helper(%x: memref<f32>) {
    // expected-error @+1 {{needs global memory, but the memref is shared or private}}
    %v = gmem.load %x[] : memref<f32>, f32
    return
  }
  gpu.func @private_memory_is_refused_after_inlining() kernel {
    %own = memref.alloca() : memref<f32>
    func.call @helper(%own) : (memref<f32>) -> ()
    gpu.return
  }
}
