// RUN: gmem-opt %s --split-input-file --warp-expand-rows --canonicalize | FileCheck %s

// CHECK-LABEL: @a_span_is_staged_and_stored_as_a_tile
// CHECK: warp.stage {{.*}} !warp.staged<1792, f32>
// CHECK: warp.wait
// CHECK: gpu.barrier
// CHECK: warp.store rotated
gpu.module @a_span_is_staged_and_stored_as_a_tile {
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

// CHECK-LABEL: @aligned_short_rows_are_moved_directly
// CHECK: } else {
// CHECK: gmem.load {{.*}} {alignment = 16 : i64} {{.*}} vector<4xf32>
// CHECK: warp.reduce add {{.*}}width = 4
gpu.module @aligned_short_rows_are_moved_directly {
  gpu.func @k(%x: memref<?x16xf32>) kernel {
    warp.rows ins(%x : memref<?x16xf32>) outs(%x : memref<?x16xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_held_row_is_read_once_and_only_its_last_run_is_guarded
// CHECK-COUNT-3: gmem.load %{{[a-z0-9]+}}[{{.*}}] {{[{].*[}]}} : memref<?x1000xf32>, vector<4xf32>
// CHECK: gmem.load {{.*}} if {{.*}} vector<4xf32>
// CHECK: gmem.load {{.*}} if {{.*}}, f32
// CHECK: warp.reduce
// CHECK-NOT: gmem.load
// CHECK: gpu.return
gpu.module @a_held_row_is_read_once_and_only_its_last_run_is_guarded {
  gpu.func @k(%x: memref<?x1000xf32>) kernel {
    warp.rows ins(%x : memref<?x1000xf32>) outs(%x : memref<?x1000xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_shared_row_is_read_once
// CHECK: warp.stage
// CHECK-NOT: gmem.load
// CHECK: warp.reduce add {{.*}}<threads = 128, blocks = 7>
// CHECK-NOT: gmem.load
// CHECK: gmem.store
gpu.module @a_shared_row_is_read_once {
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

// CHECK-LABEL: @passes_read_a_row_again
// CHECK: scf.for
// CHECK: gmem.load
// CHECK: warp.reduce
// CHECK: scf.for
// CHECK: gmem.load
// CHECK: gmem.store
gpu.module @passes_read_a_row_again {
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

// CHECK-LABEL: @a_split_row_meets_in_the_workspace
// CHECK: warp.reduce
// CHECK: gmem.store {{.*}} memref<?xi32>
// CHECK: } else {
// CHECK: gmem.load {{.*}} memref<?xi32>
// CHECK: warp.reduce
gpu.module @a_split_row_meets_in_the_workspace {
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

// CHECK-LABEL: @contiguous_elementwise_rows_are_one_row
// CHECK-NOT: warp.stage
// CHECK: gmem.load {{.*}} memref<?xf32, strided<[1]>>, vector<4xf32>
// A thread works on a run only if that is there.
// CHECK: scf.if
// CHECK-NEXT: arith.negf {{.*}} vector<4xf32>
// CHECK-NOT: warp.stage
gpu.module @contiguous_elementwise_rows_are_one_row {
  gpu.func @k(%x: memref<?x7xf32>) kernel {
    warp.rows ins(%x : memref<?x7xf32>) outs(%x : memref<?x7xf32>) {
    ^bb0(%v: f32):
      %negated = arith.negf %v : f32
      warp.row_yield %negated : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_later_row_is_prefetched_after_the_loads
// CHECK: gmem.load
// CHECK: gmem.prefetch L2 %arg0[{{.*}}] if
// CHECK-NOT: gmem.load
// CHECK: warp.reduce
gpu.module @a_later_row_is_prefetched_after_the_loads {
  gpu.func @k(%x: memref<?x4096xf32>) kernel {
    warp.rows ins(%x : memref<?x4096xf32>) outs(%x : memref<?x4096xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %rest = arith.subf %v, %sum : f32
      warp.row_yield %rest : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_sum_of_products_is_fused_and_prefetches_nothing
// CHECK-NOT: gmem.prefetch
// CHECK: math.fma
// CHECK-NOT: gmem.prefetch
gpu.module @a_sum_of_products_is_fused_and_prefetches_nothing {
  gpu.func @k(%x: memref<?x4096xf32>, %y: memref<?xf32>) kernel {
    warp.rows ins(%x : memref<?x4096xf32>) outs(%y : memref<?xf32>) attributes {approximate} {
    ^bb0(%v: f32):
      %square = arith.mulf %v, %v : f32
      %sum = warp.row_reduce add %square : f32
      warp.row_yield %sum : f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @rows_of_one_element_are_one_row
// CHECK-NOT: warp.stage
// CHECK: gmem.load {{.*}} vector<4xf32>
// CHECK-COUNT-2: gmem.store {{.*}} vector<4xf32>
// CHECK: } else {
gpu.module @rows_of_one_element_are_one_row {
  gpu.func @k(%x: memref<?x1xf32, strided<[?, 1]>>, %y: memref<?xf32>) kernel {
    warp.rows ins(%x : memref<?x1xf32, strided<[?, 1]>>)
        outs(%x, %y : memref<?x1xf32, strided<[?, 1]>>, memref<?xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %product = arith.mulf %v, %sum : f32
      warp.row_yield %product, %sum : f32, f32
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: @a_run_is_divided_through_one_reciprocal
// CHECK: arith.divf
// CHECK-COUNT-8: math.fma
// CHECK: } else {
// CHECK-COUNT-4: arith.divf
gpu.module @a_run_is_divided_through_one_reciprocal {
  gpu.func @k(%x: memref<?x4096xf32>) kernel {
    warp.rows ins(%x : memref<?x4096xf32>) outs(%x : memref<?x4096xf32>) {
    ^bb0(%v: f32):
      %sum = warp.row_reduce add %v : f32
      %share = arith.divf %v, %sum : f32
      warp.row_yield %share : f32
    }
    gpu.return
  }
}
