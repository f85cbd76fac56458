// RUN: gmem-opt %s --split-input-file --verify-diagnostics --emit=ptx -o /dev/null

func.func @on_the_host(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{runs only on a GPU}}
  %v = gmem.load %x[%i] : memref<?xf32>, f32
  return
}

// -----

gpu.module @private_memory {
  gpu.func @k(%v: f32) kernel {
    %m = memref.alloca() : memref<f32>
    // expected-error @+1 {{the memref is shared or private}}
    gmem.store %v, %m[] : memref<f32>, f32
    gpu.return
  }
}

// -----

gpu.module @old_chip [#nvvm.target<chip = "sm_75">] {
  gpu.func @k(%x: memref<f32>, %v: f32) kernel {
    // expected-warning @+1 {{the L2 priority is dropped: sm_75 lacks it, and sm_80 has it}}
    gmem.store %v, %x[] l2(evict_last) : memref<f32>, f32
    // expected-error @+1 {{uses scope 'cluster', which sm_75 lacks; it needs sm_90}}
    gmem.store %v, %x[] order(release) scope(cluster) : memref<f32>, f32
    gpu.return
  }
}

// -----

gpu.module @large_transpose {
  gpu.func @k(%x: memref<?xf64>, %i: index, %v: vector<8xf64>) kernel {
    // expected-error @+1 {{bytes of shared memory for 1024 threads, but the limit is 49152}}
    warp.store blocked %v, %x[%i] {strategy = #warp.strategy<transpose>} : memref<?xf64>, vector<8xf64>
    gpu.return
  }
}

// -----

gpu.module @large_buffer {
  // expected-error @+1 {{needs 65536 bytes of static shared memory}}
  gpu.func @k(%i: index, %v: f32) workgroup(%m: memref<16384xf32, 3>) kernel {
    memref.store %v, %m[%i] : memref<16384xf32, 3>
    gpu.return
  }
}

// -----

gpu.module @unresolved {
  func.func private @missing()
  gpu.func @k() kernel {
    // expected-error @+1 {{'missing' is called but not defined}}
    func.call @missing() : () -> ()
    gpu.return
  }
}

// -----

gpu.module @no_lowering {
  gpu.func @k(%x: memref<f32>, %v: f32, %i: index) kernel {
    // expected-error @+1 {{has no lowering for a GPU}}
    %t = tensor.splat %v[%i] : tensor<?xf32>
    "func.call"(%t) {callee = @use} : (tensor<?xf32>) -> ()
    gpu.return
  }
  func.func private @use(tensor<?xf32>)
}

// -----


gpu.module @first {
  gpu.func @k() kernel { gpu.return }
}
// expected-error @+1 {{an earlier gpu.module also defines 'k'}}
gpu.module @second {
  gpu.func @k() kernel { gpu.return }
}
