// RUN: gmem-opt %s --split-input-file --verify-diagnostics --gmem-place-allocations | FileCheck %s

gpu.module @m {
  // CHECK: memref.global "private" @shared_buffer : memref<8xf32, 3> = uninitialized {alignment = 64
  // CHECK-LABEL: gpu.func @shared
  // CHECK: memref.get_global @shared_buffer
  // CHECK-NOT: alloc
  // CHECK: gpu.return
  gpu.func @shared() kernel {
    %n = arith.constant 8 : index
    %tile = memref.alloc(%n) {alignment = 64} : memref<?xf32, 3>
    memref.dealloc %tile : memref<?xf32, 3>
    gpu.return
  }

  // CHECK-LABEL: gpu.func @private_leaves_the_loop_unless_it_is_kept
  // CHECK-NEXT: memref.alloca() : memref<i32>
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: memref.store
  // CHECK-NEXT: memref.alloca() : memref<f32>
  gpu.func @private_leaves_the_loop_unless_it_is_kept(%n: index, %v: i32, %x: memref<f32>) kernel {
    %last = scf.for %i = %n to %n step %n iter_args(%before = %x) -> memref<f32> {
      %own = memref.alloca() : memref<i32>
      memref.store %v, %own[] : memref<i32>
      %kept = memref.alloca() : memref<f32>
      scf.yield %kept : memref<f32>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%n: index) kernel {
    // expected-error @+1 {{of workgroup memory needs constant sizes}}
    %tile = memref.alloc(%n) : memref<?xf32, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%n: index) kernel {
    affine.for %i = 0 to %n {
      // expected-error @+1 {{of workgroup memory may run more than once}}
      %tile = memref.alloca() : memref<4xf32, #gpu.address_space<workgroup>>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{cannot allocate 'memref<4xf32, 4>'}}
    %table = memref.alloc() : memref<4xf32, 4>
    gpu.return
  }
}
