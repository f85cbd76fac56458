// RUN: gmem-opt %s --gmem-hint-last-use | FileCheck %s --implicit-check-not=cache

!rows = memref<?x?xf32>

gpu.module @m {
  // CHECK-LABEL: @only_the_last_of_three_passes_streams
  // CHECK: gpu.barrier
  // CHECK: gpu.barrier
  // CHECK: gmem.load {{.*}} cache(cs)
  // CHECK: gmem.store {{.*}} cache(cs)
  gpu.func @only_the_last_of_three_passes_streams(%x: !rows, %y: !rows, %n: index) kernel {
    %row = gpu.block_id x
    scf.for %i = %n to %n step %n {
      %v = gmem.load %x[%row, %i] {gmem.raised} : !rows, f32
    }
    gpu.barrier
    scf.for %i = %n to %n step %n {
      %v = gmem.load %x[%row, %i] {gmem.raised} : !rows, f32
    }
    gpu.barrier
    scf.for %i = %n to %n step %n {
      %v = gmem.load %x[%row, %i] {gmem.raised} : !rows, f32
      gmem.store %v, %y[%row, %i] {gmem.raised} : !rows, f32
    }
    gpu.return
  }

  // CHECK-LABEL: @what_all_blocks_read_stays_in_the_cache
  // CHECK: gmem.load %arg0[%block_id_x, {{.*}} cache(cs)
  gpu.func @what_all_blocks_read_stays_in_the_cache(%x: !rows, %y: !rows, %n: index) kernel {
    %row = gpu.block_id x
    scf.for %i = %n to %n step %n {
      %v = gmem.load %x[%row, %i] {gmem.raised} : !rows, f32
      %u = gmem.load %x[%n, %i] {gmem.raised} : !rows, f32
    }
    gpu.barrier
    scf.for %i = %n to %n step %n {
      %v = gmem.load %x[%row, %i] {gmem.raised} : !rows, f32
      %u = gmem.load %x[%n, %i] {gmem.raised} : !rows, f32
    }
    gpu.return
  }

  // CHECK-LABEL: @one_pass_gets_no_hint
  gpu.func @one_pass_gets_no_hint(%x: !rows, %y: !rows, %n: index) kernel {
    %row = gpu.block_id x
    gpu.barrier
    scf.for %i = %n to %n step %n {
      %v = gmem.load %x[%row, %i] {gmem.raised} : !rows, f32
      gmem.store %v, %y[%row, %i] {gmem.raised} : !rows, f32
    }
    gpu.return
  }

  // CHECK-LABEL: @own_ops_get_no_hint
  gpu.func @own_ops_get_no_hint(%x: !rows, %y: !rows, %n: index) kernel {
    %row = gpu.block_id x
    scf.for %i = %n to %n step %n {
      %v = gmem.load %x[%row, %i] {gmem.raised} : !rows, f32
    }
    gpu.barrier
    scf.for %i = %n to %n step %n {
      %v = gmem.load %x[%row, %i] : !rows, f32
      gmem.store %v, %y[%row, %i] {gmem.raised} : !rows, f32
    }
    gpu.return
  }
}
