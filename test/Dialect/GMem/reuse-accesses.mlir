// RUN: gmem-opt %s --gmem-reuse-accesses | FileCheck %s --implicit-check-not=.load --implicit-check-not=.store

!line = memref<?xf32>

gpu.module @m {
  // CHECK-LABEL: @store_elsewhere_keeps_a_value
  // CHECK: %[[V:.*]] = gmem.load
  // CHECK-COUNT-2: gmem.store %[[V]]
  gpu.func @store_elsewhere_keeps_a_value(%x: !line, %y: !line {llvm.noalias}, %i: index, %j: index) kernel {
    %a = gmem.load %x[%i] {gmem.raised} : !line, vector<4xf32>
    gmem.store %a, %y[%i] {gmem.raised} : !line, vector<4xf32>
    %b = gmem.load %x[%i] {gmem.raised} : !line, vector<4xf32>
    gmem.store %b, %y[%j] {gmem.raised} : !line, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @store_that_may_overlap_does_not
  // CHECK: memref.load
  // CHECK: memref.store
  // CHECK: memref.load
  gpu.func @store_that_may_overlap_does_not(%x: !line, %y: !line, %i: index, %f: f32) kernel {
    %a = memref.load %x[%i] : !line
    memref.store %f, %y[%i] : !line
    %b = memref.load %x[%i] : !line
    gpu.return
  }

  // CHECK-LABEL: @stored_value_is_forwarded_and_then_dead
  // CHECK: %[[TWICE:.*]] = arith.addf %arg2, %arg2
  // CHECK: memref.store %[[TWICE]]
  gpu.func @stored_value_is_forwarded_and_then_dead(%x: !line, %i: index, %f: f32) kernel {
    memref.store %f, %x[%i] : !line
    %a = memref.load %x[%i] : !line
    %b = arith.addf %a, %a : f32
    memref.store %b, %x[%i] : !line
    gpu.return
  }

  // CHECK-LABEL: @only_read_only_values_outlive_a_barrier
  // CHECK: memref.load %arg0
  // CHECK: memref.load %arg1
  // CHECK: memref.load %arg0
  gpu.func @only_read_only_values_outlive_a_barrier(%x: !line, %y: !line {llvm.noalias}, %i: index) kernel {
    %a = memref.load %x[%i] : !line
    %b = memref.load %y[%i] : !line
    gpu.barrier
    %c = memref.load %x[%i] : !line
    %d = memref.load %y[%i] : !line
    gpu.return
  }

  // CHECK-LABEL: @other_guards_and_own_ops_stay
  // CHECK-COUNT-4: gmem.load
  gpu.func @other_guards_and_own_ops_stay(%x: !line, %i: index, %j: index) kernel {
    %a = gmem.load %x[%i] valid %i {gmem.raised} : !line, vector<4xf32>
    %b = gmem.load %x[%i] valid %j {gmem.raised} : !line, vector<4xf32>
    %c = gmem.load %x[%j] : !line, f32
    %d = gmem.load %x[%j] : !line, f32
    gpu.return
  }

  // CHECK-LABEL: @a_guarded_load_takes_what_was_stored_or_its_fill
  // CHECK: gmem.store %arg2
  // CHECK: %[[V:.*]] = arith.select %{{.*}}, %arg2, %arg3
  // CHECK: gmem.store %[[V]]
  gpu.func @a_guarded_load_takes_what_was_stored_or_its_fill(%x: !line, %on: i1, %v: f32, %fill: f32, %i: index, %y: !line) kernel {
    gmem.store %v, %x[%i] if %on {gmem.raised} : !line, f32
    %a = gmem.load %x[%i] if %on else %fill {gmem.raised} : !line, f32
    gmem.store %a, %y[%i] : !line, f32
    gpu.return
  }
}
