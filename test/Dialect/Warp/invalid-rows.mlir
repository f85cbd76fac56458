// RUN: gmem-opt %s --split-input-file --verify-diagnostics --gmem-lower-to-nvvm-pipeline -o /dev/null

func.func @f(%x: memref<?x?xf32>, %s: memref<?xf32, strided<[2]>>) {
  // expected-error @+1 {{needs unit stride in the last dimension}}
  warp.rows ins(%s : memref<?xf32, strided<[2]>>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<3xf32>, %y: memref<?x4xf32>) {
  // expected-error @+1 {{has the sizes 3 and 4 in dimension 1}}
  warp.rows ins(%x : memref<3xf32>) outs(%y : memref<?x4xf32>) {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>, %y: memref<f32>) {
  // expected-error @+1 {{needs outputs of rank 2, or 1 for scalars}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%y : memref<f32>) {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  // expected-error @+1 {{has no length from 'min_length' to 'max_length'}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) attributes {min_length = 5, max_length = 4} {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf16>) {
  // expected-error @+1 {{region must take an element of each input}}
  warp.rows ins(%x : memref<?x?xf16>) outs(%x : memref<?x?xf16>) {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>, %y: memref<?xf32>) {
  warp.rows ins(%x : memref<?x?xf32>) outs(%y : memref<?xf32>) {
  ^bb0(%v: f32):
    // expected-error @+1 {{varies along the row, but it takes a scalar; reduce the value}}
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>, %y: memref<f32>) {
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    // expected-error @+1 {{writes memory or depends on its thread}}
    memref.store %v, %y[] : memref<f32>
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    // expected-error @+1 {{writes memory or depends on its thread}}
    %t = gpu.thread_id x
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    // expected-error @+1 {{kind 'maxsi' needs integers}}
    %r = warp.row_scan maxsi %v : f32
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    // expected-error @+2 {{needs a position that is the same along the row}}
    %i = warp.row_position
    %r = warp.row_element %v[%i] : f32
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>, %n: index) {
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    // expected-error @+2 {{cannot be in 'scf.for'; move it out, or unroll the loop}}
    scf.for %i = %n to %n step %n {
      %r = warp.row_reduce add %v : f32
    }
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    // expected-error @+3 {{is in a branch whose condition varies along the row}}
    %p = arith.cmpf oeq, %v, %v : f32
    scf.if %p {
      %r = warp.row_reduce add %v : f32
    }
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be in a 'warp.rows'}}
  %i = warp.row_position
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  // expected-error @+1 {{a mapping needs a block of whole warps}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) attributes {mapping = #warp.mapping<registers, threads = 48, lanes = 48, items = 4>} {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  // expected-error @+1 {{the longest row does not fit in its items}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) attributes {max_length = 257, mapping = #warp.mapping<registers, threads = 64, lanes = 64, items = 4>} {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  // expected-error @+1 {{its items are not whole runs}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) attributes {mapping = #warp.mapping<passes, threads = 64, lanes = 64, items = 3>} {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

func.func @f(%x: memref<?x?xf32>) {
  // expected-error @+1 {{do not fit in shared memory}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) attributes {mapping = #warp.mapping<shared, threads = 64, lanes = 64, items = 4>} {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}

// -----

module attributes {gmem.chip = "sm_80"} {
func.func @f(%x: memref<?x?xf32>) {
  // expected-error @+1 {{has a mapping with clusters, which sm_80 lacks; it needs sm_90}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) attributes {mapping = #warp.mapping<passes, threads = 64, lanes = 64, items = 4, blocks = 2>} {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}
}

// -----

gpu.module @m {
func.func @f(%x: memref<?x?xf32>) {
  // expected-error @+1 {{decides how its kernel is launched}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  return
}
}

// -----

gpu.module @m {
gpu.func @k(%x: memref<?x?xf32>) kernel attributes {known_block_size = array<i32: 7, 1, 1>} {
  // expected-error @+1 {{but its kernel states other sizes}}
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
  ^bb0(%v: f32):
    warp.row_yield %v : f32
  }
  gpu.return
}
}
