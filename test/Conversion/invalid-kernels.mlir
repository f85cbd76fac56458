// What LLVM or ptxas would crash on, drop, or report with no source line.
// RUN: gmem-opt %s --split-input-file --verify-diagnostics --emit=cubin -o /dev/null

gpu.module @m {
  // expected-error @+1 {{PTX does not allow the kernel name 'a.b'; rename it, say to 'a_b'}}
  gpu.func @a.b() kernel { gpu.return }
}

// -----

gpu.module @m {
  // expected-error @+1 {{PTX does not allow the kernel name 'function_name'}}
  gpu.func @function_name() kernel { gpu.return }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a block of (64, 32, 1) threads; it must have from 1 to 1024}}
  gpu.func @k() kernel attributes {known_block_size = array<i32: 64, 32, 1>} { gpu.return }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a kernel cannot take an argument of type 'i7'}}
  gpu.func @k(%odd: i7) kernel { gpu.return }
}

// -----

gpu.module @m {
  gpu.func @k(%x: memref<?xf32>, %i: index, %j: index) kernel {
    // expected-error @+1 {{a GPU has no 'vector<[4]xf32>'; use a vector of fixed length}}
    %v = vector.load %x[%i] : memref<?xf32>, vector<[4]xf32>
    vector.store %v, %x[%j] : memref<?xf32>, vector<[4]xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a GPU has no 'f128'; use f64}}
  gpu.func @k(%x: memref<?xf128>) kernel { gpu.return }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a GPU has no 'i0'}}
  gpu.func @k(%x: memref<?xi0>) kernel { gpu.return }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a GPU has no 'memref<f32, 9>'; use a #gpu.address_space}}
  gpu.func @k(%x: memref<f32, 9>) kernel { gpu.return }
}

// -----

gpu.module @m {
  // expected-error @+1 {{use a strided layout}}
  gpu.func @k(%x: memref<8xf32, affine_map<(i) -> (i floordiv 2)>>) kernel { gpu.return }
}

// -----

gpu.module @m {
  gpu.func @k(%f: f32) kernel {
    // expected-error @+1 {{runs only on the host; use 'gpu.printf'}}
    vector.print %f : f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: memref<4xf32, strided<[2]>>, %y: memref<4xf32>) kernel {
    // expected-error @+1 {{of strided memrefs runs only on the host}}
    memref.copy %x, %y : memref<4xf32, strided<[2]>> to memref<4xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{shared memory cannot have an initial value}}
  memref.global @ones : memref<4xf32, 3> = dense<1.0>
}

// -----

gpu.module @m {
  // expected-error @+1 {{'elsewhere' is used but not defined}}
  memref.global @elsewhere : memref<f32>
  gpu.func @k(%f: f32) kernel {
    %x = memref.get_global @elsewhere : memref<f32>
    memref.store %f, %x[] : memref<f32>
    gpu.return
  }
}

// -----

gpu.module @m attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  // expected-error @+1 {{needs a data layout with a 64-bit index}}
  gpu.func @k(%x: memref<?xindex>, %i: index) kernel {
    gmem.store %i, %x[%i] : memref<?xindex>, index
    gpu.return
  }
}

// -----

// expected-error @+1 {{unknown PTX version '+ptx79'}}
gpu.module @m [#nvvm.target<chip = "sm_90", features = "+ptx79">] {}

// -----

// expected-error @+1 {{the inline asm `exit;` is wrong}}
gpu.module @m {
  gpu.func @k() kernel {
    llvm.inline_asm has_side_effects "exit;", "r" : () -> ()
    gpu.return
  }
}

// -----

// expected-error @+1 {{, in `nonsense;`}}
gpu.module @m {
  gpu.func @k() kernel {
    llvm.inline_asm has_side_effects "nonsense;", "" : () -> ()
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: memref<i32>) kernel {
    // expected-error @+1 {{holds a subgroup op, but which lanes come to it cannot be told}}
    %old = memref.generic_atomic_rmw %x[] : memref<i32> {
    ^bb0(%now: i32):
      %first = gpu.subgroup_broadcast %now, first_active_lane : i32
      memref.atomic_yield %first : i32
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: memref<2x3xi32>, %v: vector<2x3xi32>) kernel {
    // expected-error @+1 {{would move elements, as a row of the vector is not a power of two}}
    %whole = vector.type_cast %x : memref<2x3xi32> to memref<vector<2x3xi32>>
    memref.store %v, %whole[] : memref<vector<2x3xi32>>
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a struct contains itself}}
  gpu.func @k(%list: !llvm.struct<"list", (i32, struct<"list">)>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @ties_away(%y: memref<f16>, %x: f32) kernel {
    // expected-error @+1 {{cannot round 'to_nearest_away' to 'f16' on a GPU}}
    %r = arith.truncf %x to_nearest_away : f32 to f16
    memref.store %r, %y[] : memref<f16>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @atomic_on_a_bit(%y: memref<i1>, %p: i1) kernel {
    // expected-error @+1 {{needs integers of 8 to 64 bits, or floats of 16 to 64, not 'i1'}}
    %r = memref.atomic_rmw ori %p, %y[] : (i1, memref<i1>) -> i1
    gpu.return
  }
}
