// RUN: gmem-opt %s --gmem-hoist-accesses | FileCheck %s

!line = memref<?xf32>
!four = vector<4xf32>

gpu.module @m {
  // CHECK-LABEL: @invariant_load_waits_for_a_first_turn
  // CHECK: %[[ENTERS:.*]] = arith.cmpi slt, %arg2, %arg3
  // CHECK: scf.if %[[ENTERS]]
  // CHECK-NEXT: gmem.load
  // CHECK-NEXT: scf.while
  gpu.func @invariant_load_waits_for_a_first_turn(%w: !line {llvm.noalias}, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %w[%m] {gmem.raised} : !line, !four
      gmem.store %v, %y[%i] {gmem.raised} : !line, !four
    }
    gpu.return
  }

  // CHECK-LABEL: @load_that_a_store_may_change_stays
  // CHECK: scf.for
  // CHECK-NEXT: gmem.load
  gpu.func @load_that_a_store_may_change_stays(%w: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %w[%m] {gmem.raised} : !line, !four
      gmem.store %v, %y[%i] {gmem.raised} : !line, !four
    }
    gpu.return
  }

  // CHECK-LABEL: @accumulator_is_stored_once
  // CHECK: %[[START:.*]] = gmem.load %arg1
  // CHECK-NEXT: %[[END:.*]]:2 = scf.while (%{{.*}} = %arg2, %[[SUM:.*]] = %[[START]])
  // CHECK: arith.addf %[[SUM]]
  // CHECK-NOT: gmem.store
  // CHECK: gmem.store %[[END]]#1, %arg1
  gpu.func @accumulator_is_stored_once(%x: !line {llvm.noalias}, %sum: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] {gmem.raised} : !line, !four
      %old = gmem.load %sum[%m] {gmem.raised} : !line, !four
      %new = arith.addf %old, %v : !four
      gmem.store %new, %sum[%m] {gmem.raised} : !line, !four
    }
    gpu.return
  }

  // CHECK-LABEL: @accumulator_stays_if_others_may_see_it
  // CHECK-COUNT-2: scf.for
  gpu.func @accumulator_stays_if_others_may_see_it(%x: !line, %sum: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] {gmem.raised} : !line, !four
      %old = gmem.load %sum[%m] {gmem.raised} : !line, !four
      %new = arith.addf %old, %v : !four
      gmem.store %new, %sum[%m] {gmem.raised} : !line, !four
    }
    scf.for %i = %m to %n step %m {
      %old = gmem.load %sum[%m] {gmem.raised} : !line, !four
      %new = arith.addf %old, %old : !four
      gmem.store %new, %sum[%m] {gmem.raised} : !line, !four
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: @shared_load_passes_global_stores
  // CHECK: memref.load
  // CHECK-NEXT: scf.while
  gpu.func @shared_load_passes_global_stores(%y: !line, %m: index, %n: index)
      workgroup(%s: memref<f32, #gpu.address_space<workgroup>>) kernel {
    scf.for %i = %m to %n step %m {
      %v = memref.load %s[] : memref<f32, #gpu.address_space<workgroup>>
      gmem.store %v, %y[%i] : !line, f32
    }
    gpu.return
  }

  // CHECK-LABEL: @guarded_accumulator_keeps_its_count
  // CHECK: gmem.load {{.*}} valid %arg2
  // CHECK-NEXT: scf.while
  // CHECK: arith.addf
  // CHECK-COUNT-4: arith.select
  // CHECK: scf.condition
  // CHECK: gmem.store {{.*}} valid %arg2
  gpu.func @guarded_accumulator_keeps_its_count(%sum: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %old = gmem.load %sum[%m] valid %n {gmem.raised} : !line, !four
      %new = arith.addf %old, %old : !four
      gmem.store %new, %sum[%m] valid %n {gmem.raised} : !line, !four
    }
    gpu.return
  }
}
