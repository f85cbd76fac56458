// RUN: gmem-opt %s --warp-prefetch-ahead --canonicalize --cse | FileCheck %s --implicit-check-not=gmem.prefetch
// RUN: gmem-opt %s --warp-prefetch-ahead=raise=false | FileCheck %s --check-prefix=UNRAISED

!bytes = memref<?xi8>
!line = memref<?xf32>

gpu.module @m {
  // 3 MiB is 6,144 blocks of 128 x 4 bytes. One thread stands for each warp.
  // CHECK-LABEL: @a_short_tile_keeps_its_guard
  // CHECK-DAG: %[[AHEAD:.*]] = arith.constant 6144 : i32
  // CHECK: gpu.grid_dim x
  // CHECK: arith.subi %{{.*}}, %[[AHEAD]]
  // CHECK: scf.if
  // CHECK: %[[LEFT:.*]] = arith.subi %arg1
  // CHECK: %[[INSIDE:.*]] = arith.cmpi {{.*}}%[[LEFT]]
  // CHECK: gmem.prefetch L2 %arg0[%{{.*}}] if %[[INSIDE]]
  // CHECK: warp.load
  // UNRAISED: gmem.prefetch
  gpu.func @a_short_tile_keeps_its_guard(%x: !bytes, %n: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %thread = gpu.global_id x
    %at = affine.apply affine_map<()[t] -> (t floordiv 32 * 128)>()[%thread]
    %left = arith.subi %n, %at : index
    %v = warp.load blocked %x[%at] valid %left : !bytes, vector<4xi8>
    warp.store blocked %v, %x[%at] valid %left : !bytes, vector<4xi8>
    gpu.return
  }

  // CHECK-LABEL: @a_store_to_part_of_a_sector_turns_it_off
  // CHECK: scf.if
  // CHECK: memref.extract_aligned_pointer_as_index
  // CHECK: %[[LOW:.*]] = arith.andi %{{.*}}, %c31_i32
  // CHECK: %[[WHOLE:.*]] = arith.cmpi eq, %[[LOW]], %c0_i32
  // CHECK: gmem.prefetch L2 %arg0[%{{.*}}] if %[[WHOLE]]
  // UNRAISED: gmem.prefetch
  gpu.func @a_store_to_part_of_a_sector_turns_it_off(%x: !bytes, %y: !bytes) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %thread = gpu.global_id x
    %at = affine.apply affine_map<()[t] -> (t floordiv 32 * 256)>()[%thread]
    %v = warp.load blocked %x[%at] : !bytes, vector<8xi8>
    warp.store blocked %v, %y[%at] : !bytes, vector<8xi8>
    gpu.return
  }

  // CHECK-LABEL: @an_upstream_load_keeps_its_branch
  // CHECK: scf.if
  // CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %[[LATER:.*]], %arg1
  // CHECK: gmem.prefetch L2 %arg0[%[[LATER]]] if %[[INSIDE]]
  // UNRAISED-LABEL: @an_upstream_load_keeps_its_branch
  // UNRAISED-NOT: gmem.prefetch
  gpu.func @an_upstream_load_keeps_its_branch(%x: !line, %n: index) kernel {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %v = memref.load %x[%i] : !line
      %r = arith.negf %v : f32
      memref.store %r, %x[%i] : !line
    }
    gpu.return
  }

  // CHECK-LABEL: @a_branch_on_a_loaded_value_is_not_foreseen
  gpu.func @a_branch_on_a_loaded_value_is_not_foreseen(%x: !line, %flag: memref<i1>) kernel {
    %i = gpu.global_id x
    %wanted = memref.load %flag[] : memref<i1>
    scf.if %wanted {
      %v = memref.load %x[%i] : !line
      %r = arith.negf %v : f32
      memref.store %r, %x[%i] : !line
    }
    gpu.return
  }

  // CHECK-LABEL: @own_loads_are_left_alone
  gpu.func @own_loads_are_left_alone(%x: !line, %y: !line) kernel {
    %i = gpu.global_id x
    %v = gmem.load %x[%i] : !line, f32
    gmem.store %v, %y[%i] : !line, f32
    gpu.return
  }

  // CHECK-LABEL: @sixteen_bytes_a_thread_are_enough
  gpu.func @sixteen_bytes_a_thread_are_enough(%x: !line, %y: !line) kernel {
    %thread = gpu.global_id x
    %i = affine.apply affine_map<()[t] -> (t * 4)>()[%thread]
    %v = gmem.load %x[%i] {gmem.raised} : !line, vector<4xf32>
    gmem.store %v, %y[%i] : !line, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @a_small_block_with_a_barrier_would_only_wait
  gpu.func @a_small_block_with_a_barrier_would_only_wait(%x: !line, %y: !line) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %i = gpu.global_id x
    %v = memref.load %x[%i] : !line
    gpu.barrier
    memref.store %v, %y[%i] : !line
    gpu.return
  }

  // CHECK-LABEL: @a_loop_with_a_barrier_prefetches_its_next_turn
  // CHECK: scf.for %[[I:.*]] = %{{.*}} to %arg2 step %arg3
  // CHECK: %[[NEXT:.*]] = arith.addi %[[I]], %arg3
  // CHECK: %[[COMES:.*]] = arith.cmpi slt, %[[NEXT]], %arg2
  // CHECK: gmem.prefetch L2 %arg0[%[[NEXT]]] if %[[COMES]]
  gpu.func @a_loop_with_a_barrier_prefetches_its_next_turn(%x: !line, %y: !line, %n: index, %step: index) kernel {
    %first = gpu.thread_id x
    scf.for %i = %first to %n step %step {
      %v = memref.load %x[%i] : !line
      gpu.barrier
      memref.store %v, %y[%i] : !line
    }
    gpu.return
  }

  // CHECK-LABEL: @an_early_return_is_a_guard
  // CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %[[LATER:.*]], %arg1
  // CHECK: gmem.prefetch L2 %arg0[%[[LATER]]] if %[[INSIDE]]
  gpu.func @an_early_return_is_a_guard(%x: !line, %n: index) kernel {
    %i = gpu.global_id x
    %outside = arith.cmpi uge, %i, %n : index
    cf.cond_br %outside, ^end, ^rest
  ^rest:
    %v = memref.load %x[%i] : !line
    %r = arith.negf %v : f32
    memref.store %r, %x[%i] : !line
    gpu.return
  ^end:
    gpu.return
  }

  // CHECK-LABEL: @a_loop_of_blocks_is_a_loop
  gpu.func @a_loop_of_blocks_is_a_loop(%x: !line, %again: i1) kernel {
    %i = gpu.global_id x
    cf.br ^turn
  ^turn:
    %v = memref.load %x[%i] : !line
    %r = arith.negf %v : f32
    memref.store %r, %x[%i] : !line
    cf.cond_br %again, ^turn, ^end
  ^end:
    gpu.return
  }
}
