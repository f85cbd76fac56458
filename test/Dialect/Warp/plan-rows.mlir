// RUN: gmem-opt %s --split-input-file --warp-plan-rows | FileCheck %s
// RUN: gmem-opt %s --split-input-file --control-flow-sink --canonicalize --cse --warp-plan-rows -o /dev/null
// RUN: gmem-opt %s --split-input-file --warp-plan-rows --remarks-filter=warp -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// REMARK: plan-rows.mlir:{{.*}} Rows {{.*}}Mapping=staged
// CHECK-LABEL: @short_rows_are_staged
// CHECK: known_block_size = array<i32: 128, 1, 1>
// CHECK: #warp.mapping<staged, threads = 128, lanes = 1, items = 7, rows = 256,
gpu.module @short_rows_are_staged {
  gpu.func @k(%x: memref<?x7xf32>) kernel {
    warp.rows ins(%x : memref<?x7xf32>) outs(%x : memref<?x7xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @part_of_a_warp_holds_a_row
// CHECK: #warp.mapping<registers, threads = 128, lanes = 16, items = 16, rows = 8,
gpu.module @part_of_a_warp_holds_a_row {
  gpu.func @k(%x: memref<?x255xf32>) kernel {
    warp.rows ins(%x : memref<?x255xf32>) outs(%x : memref<?x255xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_bound_serves_as_the_length
// CHECK: #warp.mapping<registers, threads = 128, lanes = 128, items = 32, ahead = 512>
gpu.module @a_bound_serves_as_the_length {
  gpu.func @k(%x: memref<?x?xf32>) kernel {
    warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) attributes {max_length = 4096} {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_small_cluster_holds_a_row
// CHECK: #warp.mapping<registers, threads = 128, lanes = 128, items = 32, blocks = 5,
gpu.module @a_small_cluster_holds_a_row {
  gpu.func @k(%x: memref<?x20001xf32>) kernel {
    warp.rows ins(%x : memref<?x20001xf32>) outs(%x : memref<?x20001xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @two_inputs_take_the_largest_cluster
// CHECK: #warp.mapping<registers, threads = 128, lanes = 128, items = 32, blocks = 16>
gpu.module @two_inputs_take_the_largest_cluster {
  gpu.func @k(%x: memref<?x60001xf32>, %y: memref<?x60001xf32>) kernel {
    warp.rows ins(%x, %y : memref<?x60001xf32>, memref<?x60001xf32>) outs(%x : memref<?x60001xf32>) {
    ^bb0(%v: f32, %w: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %w, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_cluster_shares_a_long_row
// CHECK: known_cluster_size = array<i32: 7, 1, 1>
// CHECK: #warp.mapping<shared, {{.*}}blocks = 7,
gpu.module @a_cluster_shares_a_long_row {
  gpu.func @k(%x: memref<?x50257xf32>) kernel {
    warp.rows ins(%x : memref<?x50257xf32>) outs(%x : memref<?x50257xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @longest_rows_take_dynamic_shared_memory
// CHECK: #warp.row_launch<{{.*}} shared = 65600>
// CHECK: #warp.mapping<shared, {{.*}} blocks = 16,
gpu.module @longest_rows_take_dynamic_shared_memory {
  gpu.func @k(%x: memref<?x262144xf32>) kernel {
    warp.rows ins(%x : memref<?x262144xf32>) outs(%x : memref<?x262144xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @any_length_takes_passes
// CHECK: #warp.mapping<passes, {{.*}}blocks = 16>
gpu.module @any_length_takes_passes {
  gpu.func @k(%x: memref<?x?xf32>) kernel {
    warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @an_old_chip_has_no_cluster
// CHECK-NOT: known_cluster_size
// CHECK: #warp.mapping<passes, threads = 512, lanes = 512, items = 16, ahead
gpu.module @an_old_chip_has_no_cluster [#nvvm.target<chip = "sm_80">] {
  gpu.func @k(%x: memref<?x50257xf32>) kernel {
    warp.rows ins(%x : memref<?x50257xf32>) outs(%x : memref<?x50257xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @few_short_rows_get_one_warp_each
// CHECK: #warp.mapping<registers, threads = 32, lanes = 32, items = 4>
gpu.module @few_short_rows_get_one_warp_each {
  gpu.func @k(%x: memref<32x100xf32>) kernel {
    warp.rows ins(%x : memref<32x100xf32>) outs(%x : memref<32x100xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @few_longer_rows_get_one_block_each
// CHECK: #warp.mapping<registers, threads = 128, lanes = 128, items = 8>
gpu.module @few_longer_rows_get_one_block_each {
  gpu.func @k(%x: memref<32x1000xf32>, %y: memref<32x1000xf32>) kernel {
    warp.rows ins(%x, %y : memref<32x1000xf32>, memref<32x1000xf32>) outs(%x : memref<32x1000xf32>) {
    ^bb0(%v: f32, %w: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %w, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @few_rows_get_more_threads
// CHECK: #warp.mapping<registers, threads = 128, lanes = 128, items = 8, blocks = 4>
gpu.module @few_rows_get_more_threads {
  gpu.func @k(%x: memref<32x4096xf32>) kernel {
    warp.rows ins(%x : memref<32x4096xf32>) outs(%x : memref<32x4096xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @few_long_rows_are_split
// CHECK: parts = 512, launches = 2, workspace = 1024
// CHECK: #warp.mapping<split
gpu.module @few_long_rows_are_split {
  gpu.func @k(%x: memref<2x?xf32>, %w: memref<?xi32>, %phase: index) kernel {
    warp.rows ins(%x : memref<2x?xf32>) outs(%x : memref<2x?xf32>)
        workspace(%w : memref<?xi32>) phase %phase {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @elementwise_rows_are_split_in_one_launch
// CHECK: launches = 1, workspace = 0
// CHECK: #warp.mapping<split, {{.*}}blocks = 0>
gpu.module @elementwise_rows_are_split_in_one_launch {
  gpu.func @k(%x: memref<?x?xf32>) kernel {
    warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) {
    ^bb0(%v: f32):
      %negated = arith.negf %v : f32
      warp.row_yield %negated : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_given_mapping_is_kept
// CHECK: #warp.mapping<passes, threads = 64
gpu.module @a_given_mapping_is_kept {
  gpu.func @k(%x: memref<?x7xf32>) kernel {
    warp.rows ins(%x : memref<?x7xf32>) outs(%x : memref<?x7xf32>) attributes {
        mapping = #warp.mapping<passes, threads = 64, lanes = 64, items = 4>} {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_reduction_leaves_its_branch
// CHECK-NOT: scf.if
// CHECK: warp.row_reduce
// CHECK: arith.select
gpu.module @a_reduction_leaves_its_branch {
  gpu.func @k(%x: memref<?x7xf32>, %p: i1) kernel {
    warp.rows ins(%x : memref<?x7xf32>) outs(%x : memref<?x7xf32>) {
    ^bb0(%v: f32):
      %r = scf.if %p -> f32 {
        %sum = warp.row_reduce add %v : f32
        scf.yield %sum : f32
      } else {
        scf.yield %v : f32
      }
      warp.row_yield %r : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_loop_is_copied_for_its_scalar
// CHECK: %[[SCALAR:.*]]:2 = scf.for
// CHECK-NOT: arith.mulf
// CHECK: %[[ROW:.*]]:2 = scf.for
// CHECK: warp.row_yield %[[ROW]]#0, %[[SCALAR]]#1
gpu.module @a_loop_is_copied_for_its_scalar {
  gpu.func @k(%x: memref<?x7xf32>, %y: memref<?xf32>, %n: index, %start: f32) kernel {
    warp.rows ins(%x : memref<?x7xf32>) outs(%x, %y : memref<?x7xf32>, memref<?xf32>) {
    ^bb0(%v: f32):
      %c1 = arith.constant 1 : index
      %sum = warp.row_reduce add %v : f32
      %r:2 = scf.for %i = %c1 to %n step %c1 iter_args(%row = %v, %scalar = %start) -> (f32, f32) {
        %is_low = arith.cmpf olt, %row, %scalar : f32
        %next = scf.if %is_low -> f32 {
          %product = arith.mulf %row, %sum : f32
          scf.yield %product : f32
        } else {
          scf.yield %row : f32
        }
        %twice = arith.addf %scalar, %scalar : f32
        scf.yield %next, %twice : f32, f32
      }
      warp.row_yield %r#0, %r#1 : f32, f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @approximates_only_what_ends_narrow
// CHECK: warp.row_reduce maxnumf {{.*}} : bf16
// CHECK: %[[ROOT:.*]] = math.exp2 %{{.*}} fastmath<afn>
// CHECK: arith.mulf %[[ROOT]], %[[ROOT]] :
// CHECK: arith.divf {{.*}} fastmath<afn>
// CHECK-NOT: fastmath
// CHECK: warp.row_yield
gpu.module @approximates_only_what_ends_narrow {
  gpu.func @k(%x: memref<?x7xbf16>, %y: memref<?x7xf32>) kernel {
    warp.rows ins(%x : memref<?x7xbf16>)
        outs(%x, %y : memref<?x7xbf16>, memref<?x7xf32>) attributes {approximate} {
    ^bb0(%narrow: bf16):
      %v = arith.extf %narrow : bf16 to f32
      %top = warp.row_reduce maxnumf %v : f32
      %power = math.exp %v : f32
      %sum = warp.row_reduce add %v : f32
      %share = arith.divf %power, %sum : f32
      %no_sum = arith.divf %v, %top : f32
      %to_be_floored = math.exp %top : f32
      %whole = math.floor %to_be_floored : f32
      %stays_wide = math.exp %sum : f32
      %some = arith.addf %share, %no_sum : f32
      %all = arith.addf %some, %whole : f32
      %rounded = arith.truncf %all : f32 to bf16
      warp.row_yield %rounded, %stays_wide : bf16, f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @the_host_has_a_launch_for_each_doubling
// CHECK: gpu.launch
// CHECK: max_length = 512 : i64, min_length = 300
// CHECK: gpu.launch
// CHECK: max_length = 1000 : i64, min_length = 513
// CHECK-NOT: gpu.launch
func.func @the_host_has_a_launch_for_each_doubling(%x: memref<?x?xf32>) {
  warp.rows ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>)
      attributes {min_length = 300, max_length = 1000} {
  ^bb0(%v: f32):
    %sum = warp.row_reduce add %v : f32
    %rest = arith.subf %v, %sum : f32
    warp.row_yield %rest : f32
  }
  return
}

// CHECK-LABEL: @the_host_allocates_a_workspace
// CHECK: gpu.alloc
// CHECK: scf.for %[[PHASE:[a-z0-9]+]] =
// CHECK: phase %[[PHASE]]
// CHECK: gpu.dealloc
func.func @the_host_allocates_a_workspace(%x: memref<1000000xf32>) {
  warp.rows ins(%x : memref<1000000xf32>) outs(%x : memref<1000000xf32>) {
  ^bb0(%v: f32):
    %sum = warp.row_reduce add %v : f32
    %rest = arith.subf %v, %sum : f32
    warp.row_yield %rest : f32
  }
  return
}
