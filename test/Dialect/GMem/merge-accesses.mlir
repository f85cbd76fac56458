// RUN: gmem-opt %s --gmem-merge-accesses | FileCheck %s --implicit-check-not=.load --implicit-check-not=.store

!line = memref<?xf32>

gpu.module @m {
  // CHECK-LABEL: @members_may_come_in_any_order
  // CHECK: gmem.load %arg0[%{{.*}}] read_only {gmem.lane_step = 2 : i64, gmem.raised} : {{.*}} vector<2xf32>
  // CHECK: gmem.store {{.*}} vector<2xf32>
  gpu.func @members_may_come_in_any_order(%x: !line {llvm.noalias}, %y: !line) kernel {
    %t = gpu.thread_id x
    %i = affine.apply affine_map<()[t] -> (2 * t)>()[%t]
    %j = affine.apply affine_map<()[t] -> (2 * t + 1)>()[%t]
    %b = memref.load %x[%j] : !line
    memref.store %b, %y[%i] : !line
    %a = memref.load %x[%i] : !line
    memref.store %a, %y[%j] : !line
    gpu.return
  }

  // CHECK-LABEL: @possible_overlap_keeps_the_order
  // CHECK: memref.load
  // CHECK: memref.store
  // CHECK: memref.load
  // CHECK: memref.store
  gpu.func @possible_overlap_keeps_the_order(%x: !line, %y: !line) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %a = memref.load %x[%c0] : !line
    memref.store %a, %y[%c0] : !line
    %b = memref.load %x[%c1] : !line
    memref.store %b, %y[%c1] : !line
    gpu.return
  }

  // CHECK-LABEL: @dense_rows_are_one_run
  // CHECK: gmem.store {{.*}} {gmem.crosses_rows, {{.*}} vector<4xi16>
  gpu.func @dense_rows_are_one_run(%x: memref<?x2xi16>, %v: vector<2xi16>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    gmem.store %v, %x[%c0, %c0] {gmem.raised} : memref<?x2xi16>, vector<2xi16>
    gmem.store %v, %x[%c1, %c0] {gmem.raised} : memref<?x2xi16>, vector<2xi16>
    gpu.return
  }

  // CHECK-LABEL: @different_views_merge_in_their_source
  // CHECK: gmem.load %arg0[{{.*}} vector<2xf32>
  gpu.func @different_views_merge_in_their_source(%x: !line) kernel {
    %c0 = arith.constant 0 : index
    %first = memref.subview %x[4] [1] [1] : !line to memref<1xf32, strided<[1], offset: 4>>
    %second = memref.subview %x[5] [1] [1] : !line to memref<1xf32, strided<[1], offset: 5>>
    %a = memref.load %first[%c0] : memref<1xf32, strided<[1], offset: 4>>
    %b = memref.load %second[%c0] : memref<1xf32, strided<[1], offset: 5>>
    gpu.return
  }

  // CHECK-LABEL: @stencil_is_already_dense
  // CHECK-COUNT-2: memref.load
  gpu.func @stencil_is_already_dense(%x: !line) kernel {
    %t = gpu.thread_id x
    %next = affine.apply affine_map<()[t] -> (t + 1)>()[%t]
    %a = memref.load %x[%t] : !line
    %b = memref.load %x[%next] : !line
    gpu.return
  }

  // CHECK-LABEL: @narrow_index_merges_only_if_it_cannot_wrap
  // CHECK: gmem.load %arg0
  // CHECK-COUNT-2: memref.load %arg1
  gpu.func @narrow_index_merges_only_if_it_cannot_wrap(%x: !line, %y: !line, %any: i32) kernel {
    %one = arith.constant 1 : i32
    %even = arith.shli %any, %one : i32
    %odd = arith.addi %even, %one : i32
    %i = arith.index_cast %even : i32 to index
    %j = arith.index_cast %odd : i32 to index
    %a = memref.load %x[%i] : !line
    %b = memref.load %x[%j] : !line
    %next = arith.addi %any, %one : i32
    %k = arith.index_cast %any : i32 to index
    %l = arith.index_cast %next : i32 to index
    %c = memref.load %y[%k] : !line
    %d = memref.load %y[%l] : !line
    gpu.return
  }

  // CHECK-LABEL: @hints_and_own_ops_stay
  // CHECK-COUNT-4: gmem.load
  gpu.func @hints_and_own_ops_stay(%x: !line, %y: !line) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %a = gmem.load %x[%c0] cache(cs) {gmem.raised} : !line, f32
    %b = gmem.load %x[%c1] {gmem.raised} : !line, f32
    %c = gmem.load %y[%c0] : !line, f32
    %d = gmem.load %y[%c1] : !line, f32
    gpu.return
  }

  // Cut after 60 bytes, the rest would be misaligned.
  // CHECK-LABEL: @a_long_run_is_cut_where_the_rest_stays_aligned
  // CHECK-COUNT-2: gmem.store {{.*}} vector<12xf32>
  gpu.func @a_long_run_is_cut_where_the_rest_stays_aligned(%x: memref<8x3xf32>, %v: vector<3xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c7 = arith.constant 7 : index
    gmem.store %v, %x[%c0, %c0] {gmem.raised} : memref<8x3xf32>, vector<3xf32>
    gmem.store %v, %x[%c1, %c0] {gmem.raised} : memref<8x3xf32>, vector<3xf32>
    gmem.store %v, %x[%c2, %c0] {gmem.raised} : memref<8x3xf32>, vector<3xf32>
    gmem.store %v, %x[%c3, %c0] {gmem.raised} : memref<8x3xf32>, vector<3xf32>
    gmem.store %v, %x[%c4, %c0] {gmem.raised} : memref<8x3xf32>, vector<3xf32>
    gmem.store %v, %x[%c5, %c0] {gmem.raised} : memref<8x3xf32>, vector<3xf32>
    gmem.store %v, %x[%c6, %c0] {gmem.raised} : memref<8x3xf32>, vector<3xf32>
    gmem.store %v, %x[%c7, %c0] {gmem.raised} : memref<8x3xf32>, vector<3xf32>
    gpu.return
  }
}
