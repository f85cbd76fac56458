// RUN: gmem-opt %s --gmem-unroll-loads | FileCheck %s --implicit-check-not=gmem.load

!line = memref<?xf32>
!four = vector<4xf32>

gpu.module @m {
  // CHECK-LABEL: @later_turns_load_only_if_they_come
  // CHECK: scf.while
  // CHECK: scf.if
  // CHECK-COUNT-2: gmem.load %arg0[%{{[a-z0-9]+}}] :
  // CHECK-COUNT-2: gmem.load %arg0[%{{.*}}] if
  // CHECK: } else {
  // CHECK: gmem.load
  gpu.func @later_turns_load_only_if_they_come(%x: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] : !line, !four
    }
    gpu.return
  }

  // It needs 32 registers, and one more would cost a quarter of the resident blocks.
  // CHECK-LABEL: @full_budget_allows_no_further_turn
  // CHECK: scf.for
  // CHECK-NEXT: gmem.load
  gpu.func @full_budget_allows_no_further_turn(%x: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] : !line, vector<8xf32>
      %w = vector.shuffle %v, %v [0, 1, 2, 3, 4, 5, 6, 7, 0, 1] : vector<8xf32>, vector<8xf32>
      %sum = vector.reduction <add>, %w : vector<10xf32> into f32
      %more = vector.reduction <add>, %v, %sum : vector<8xf32> into f32
    }
    gpu.return
  }

  // CHECK-LABEL: @small_grid_frees_the_registers
  // CHECK-COUNT-3: gmem.load
  gpu.func @small_grid_frees_the_registers(%x: !line, %y: !line, %m: index, %n: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>, known_grid_size = array<i32: 100, 1, 1>} {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] : !line, vector<16xf32>
    }
    gpu.return
  }

  // CHECK-LABEL: @raised_loads_pass_stores_after_a_test
  // CHECK-COUNT-2: memref.extract_aligned_pointer_as_index
  // CHECK: scf.while
  // CHECK-NOT: gmem.store
  // CHECK-COUNT-4: gmem.load
  // CHECK: gmem.store
  // CHECK: gmem.load
  gpu.func @raised_loads_pass_stores_after_a_test(%x: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] {gmem.raised} : !line, !four
      gmem.store %v, %y[%i] {gmem.raised} : !line, !four
    }
    gpu.return
  }

  // CHECK-LABEL: @store_to_the_same_memref_keeps_the_order
  // CHECK: scf.for
  // CHECK-NEXT: gmem.load
  gpu.func @store_to_the_same_memref_keeps_the_order(%x: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] {gmem.raised} : !line, !four
      gmem.store %v, %x[%i] {gmem.raised} : !line, !four
    }
    gpu.return
  }

  // CHECK-LABEL: @slow_arithmetic_needs_no_more_loads
  // CHECK: scf.for
  // CHECK-NEXT: gmem.load
  gpu.func @slow_arithmetic_needs_no_more_loads(%x: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] : !line, !four
      %e = math.exp %v : !four
    }
    gpu.return
  }

  // CHECK-LABEL: @load_that_tests_no_address_is_left_to_llvm
  // CHECK: scf.for
  // CHECK-NEXT: gmem.load
  gpu.func @load_that_tests_no_address_is_left_to_llvm(%x: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] {alignment = 16} : !line, !four
    }
    gpu.return
  }

  // CHECK-LABEL: @volatile_load_stays
  // CHECK: scf.for
  // CHECK-NEXT: gmem.load
  gpu.func @volatile_load_stays(%x: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] order(volatile) : !line, !four
    }
    gpu.return
  }

  // CHECK-LABEL: @collective_stays_in_its_turn
  // CHECK: scf.for
  // CHECK-NEXT: gmem.load
  gpu.func @collective_stays_in_its_turn(%x: !line, %y: !line, %m: index, %n: index) kernel {
    scf.for %i = %m to %n step %m {
      %v = gmem.load %x[%i] : !line, !four
      %r = warp.reduce add %v : !four
    }
    gpu.return
  }

  // CHECK-LABEL: @a_fast_path_issues_its_element_loads_together
  // CHECK: scf.if
  // CHECK-COUNT-4: gmem.load
  // CHECK: } else {
  // CHECK: gmem.load
  gpu.func @a_fast_path_issues_its_element_loads_together(%x: !line, %m: index, %n: index) kernel {
    gpu.barrier
    %end = scf.while (%i = %m) : (index) -> index {
      %v = gmem.load %x[%i] {alignment = 4, gmem.raised} : !line, vector<2xf32>
      %next = arith.addi %i, %m : index
      %again = arith.cmpi sle, %next, %n : index
      scf.condition(%again) %next : index
    } do {
    ^bb0(%i: index):
      scf.yield %i : index
    }
    gpu.return
  }

  // CHECK-LABEL: @a_thread_that_sums_alone_takes_256_bytes
  // CHECK: scf.if
  // CHECK-COUNT-16: gmem.load
  // CHECK: } else {
  // CHECK: gmem.load
  gpu.func @a_thread_that_sums_alone_takes_256_bytes(%x: !line, %m: index, %n: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %end = scf.while (%i = %m) : (index) -> index {
      %v = gmem.load %x[%i] {gmem.raised} : !line, !four
      %next = arith.addi %i, %m : index
      %again = arith.cmpi sle, %next, %n : index
      scf.condition(%again) %next : index
    } do {
    ^bb0(%i: index):
      scf.yield %i : index
    } attributes {gmem.turns = 500}
    gpu.return
  }

  // CHECK-LABEL: @but_no_more_turns_than_it_has
  // CHECK: scf.if
  // CHECK-COUNT-9: gmem.load
  // CHECK: } else {
  // CHECK: gmem.load
  gpu.func @but_no_more_turns_than_it_has(%x: !line, %m: index, %n: index) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %end = scf.while (%i = %m) : (index) -> index {
      %v = gmem.load %x[%i] {gmem.raised} : !line, !four
      %next = arith.addi %i, %m : index
      %again = arith.cmpi sle, %next, %n : index
      scf.condition(%again) %next : index
    } do {
    ^bb0(%i: index):
      scf.yield %i : index
    } attributes {gmem.turns = 9}
    gpu.return
  }
}
