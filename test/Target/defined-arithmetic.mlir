// What defined arithmetic costs in PTX.
// RUN: gmem-opt %s --emit=ptx | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: .entry division_keeps_the_test_of_its_divisor(
  // CHECK: setp.eq.b32 [[ZERO:%p[0-9]+]], %r{{[0-9]+}}, 0
  // CHECK: @[[ZERO]] bra
  gpu.func @division_keeps_the_test_of_its_divisor(%y: memref<i32>, %z: memref<i32>, %a: i32, %d: i32) kernel {
    %zero = arith.constant 0 : i32
    %q = arith.divui %a, %d : i32
    memref.store %q, %y[] : memref<i32>
    %ok = arith.cmpi ne, %d, %zero : i32
    scf.if %ok {
      memref.store %a, %z[] : memref<i32>
    }
    gpu.return
  }
  // CHECK-LABEL: .entry shift_past_the_width_stores_zero(
  // CHECK: st.global.b32 [%rd{{[0-9]+}}], 0
  gpu.func @shift_past_the_width_stores_zero(%y: memref<i32>, %a: i32) kernel {
    %width = arith.constant 32 : i32
    %s = arith.shli %a, %width : i32
    memref.store %s, %y[] : memref<i32>
    gpu.return
  }
  // CHECK-LABEL: .entry safe_operands_and_32_bit_shifts_cost_nothing(
  // CHECK-NOT: {{setp|selp|max|min}}
  // CHECK: ret;
  gpu.func @safe_operands_and_32_bit_shifts_cost_nothing(%y: memref<i32>, %a: i32, %n: i32) kernel {
    %one = arith.constant 1 : i32
    %low = arith.constant 15 : i32
    %size = gpu.block_dim x
    %threads = arith.index_cast %size : index to i32
    %odd = arith.ori %n, %one : i32
    %few = arith.andi %n, %low : i32
    %0 = arith.divsi %a, %threads : i32
    %1 = arith.remui %0, %odd : i32
    %2 = arith.shrsi %1, %few : i32
    %3 = arith.shli %2, %n : i32
    %4 = arith.shrui %3, %a : i32
    memref.store %4, %y[] : memref<i32>
    gpu.return
  }
  // The instruction reads only the low half of the amount.
  // CHECK-LABEL: .entry shift_of_64_bits_tests_the_whole_amount(
  // CHECK: setp.{{gt|lt}}.u64
  gpu.func @shift_of_64_bits_tests_the_whole_amount(%y: memref<i64>, %a: i64, %n: i64) kernel {
    %s = arith.shli %a, %n : i64
    memref.store %s, %y[] : memref<i64>
    gpu.return
  }
  // CHECK-LABEL: .entry saturating_is_one_instruction(
  // CHECK-NOT: {{setp|max|min}}
  // CHECK: cvt.rzi.s8.f32
  // CHECK-NOT: {{setp|max|min}}
  // CHECK: ret;
  gpu.func @saturating_is_one_instruction(%y: memref<i8>, %x: f32) kernel {
    %byte = arith.fptosi %x : f32 to i8
    memref.store %byte, %y[] : memref<i8>
    gpu.return
  }
  // CHECK-LABEL: .entry printing_in_a_loop_takes_no_stack(
  // CHECK-NOT: alloca
  // CHECK: ret;
  gpu.func @printing_in_a_loop_takes_no_stack(%n: index) kernel {
    affine.for %i = 0 to %n {
      gpu.printf "%lld", %i : index
    }
    gpu.return
  }
}
