// RUN: gmem-opt %s --gmem-lower-upstream | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @rsqrt_is_exact_unless_allowed
  // CHECK: %[[ROOT:.*]] = math.sqrt %arg0
  // CHECK: arith.divf %{{.*}}, %[[ROOT]]
  // CHECK: math.rsqrt %arg0 fastmath<afn>
  func.func @rsqrt_is_exact_unless_allowed(%x: f32) -> (f32, f32) {
    %exact = math.rsqrt %x : f32
    %fast = math.rsqrt %x fastmath<afn> : f32
    return %exact, %fast : f32, f32
  }

  // CHECK-LABEL: @exact_exp2_of_f32_is_a_polynomial
  // CHECK-COUNT-7: math.fma
  // CHECK: math.exp2 %arg1 : f64
  // CHECK: math.exp %arg0 : f32
  func.func @exact_exp2_of_f32_is_a_polynomial(%x: f32, %y: f64) -> (f32, f64, f32) {
    %a = math.exp2 %x : f32
    %b = math.exp2 %y : f64
    %c = math.exp %x : f32
    return %a, %b, %c : f32, f64, f32
  }

  // CHECK-LABEL: @approximate_exp_is_one_instruction
  // CHECK: %[[POWER:.*]] = arith.mulf %arg0
  // CHECK: "llvm.nvvm.ex2.approx.ftz.f32"(%[[POWER]])
  // CHECK: "llvm.nvvm.ex2.approx.ftz.f32"(%arg0)
  func.func @approximate_exp_is_one_instruction(%x: f32) -> (f32, f32) {
    %a = math.exp %x fastmath<afn> : f32
    %b = math.exp2 %x fastmath<afn> : f32
    return %a, %b : f32, f32
  }

  // CHECK-LABEL: @float8_converts_by_its_bits
  // CHECK: arith.bitcast %arg0 : f8E5M2 to i8
  // CHECK: arith.extf %{{.*}} : f16 to f32
  // CHECK: arith.bitcast %{{.*}} : i8 to f8E4M3FN
  func.func @float8_converts_by_its_bits(%x: f8E5M2, %y: f32) -> (f32, f8E4M3FN) {
    %a = arith.extf %x : f8E5M2 to f32
    %b = arith.truncf %y : f32 to f8E4M3FN
    return %a, %b : f32, f8E4M3FN
  }

  // CHECK-LABEL: @float_to_integer_saturates
  // CHECK: gmem.cvt unsigned %arg0 : f16 to i8
  // CHECK: %[[WIDE:.*]] = arith.extf %arg1 : bf16 to f32
  // CHECK: gmem.cvt %[[WIDE]] : f32 to i32
  // CHECK: llvm.fptosi %arg2 : f32 to i32
  // CHECK-COUNT-3: arith.select {{.*}} : i4
  func.func @float_to_integer_saturates(%h: f16, %b: bf16, %f: f32) -> (i8, i32, i4) {
    %native = arith.fptoui %h : f16 to i8
    %extended = arith.fptosi %b : bf16 to i32
    %by_hand = arith.fptosi %f : f32 to i4
    return %native, %extended, %by_hand : i8, i32, i4
  }

  // CHECK-LABEL: @integer_rounds_once_to_bf16
  // CHECK: llvm.intr.ctlz
  // CHECK: %[[ODD:.*]] = arith.sitofp %{{.*}} : i32 to f32
  // CHECK: arith.truncf %[[ODD]] : f32 to bf16
  // CHECK: arith.sitofp %arg1 : i16 to bf16
  // CHECK: arith.select %arg2, {{.*}} : bf16
  func.func @integer_rounds_once_to_bf16(%wide: i32, %short: i16, %bit: i1) -> (bf16, bf16, bf16) {
    %a = arith.sitofp %wide : i32 to bf16
    %b = arith.sitofp %short : i16 to bf16
    %c = arith.sitofp %bit : i1 to bf16
    return %a, %b, %c : bf16, bf16, bf16
  }

  // CHECK-LABEL: @four_bytes_add_in_a_word
  // CHECK: arith.addi {{.*}} : i32
  // CHECK: arith.addi {{.*}} : vector<2xi8>
  func.func @four_bytes_add_in_a_word(%four: vector<4xi8>, %two: vector<2xi8>) -> (vector<4xi8>, vector<2xi8>) {
    %a = arith.addi %four, %four : vector<4xi8>
    %b = arith.addi %two, %two : vector<2xi8>
    return %a, %b : vector<4xi8>, vector<2xi8>
  }

  // CHECK-LABEL: @four_bytes_multiply_in_a_word
  // CHECK: arith.muli {{.*}} : i32
  // CHECK-COUNT-3: llvm.nvvm.idp4a.u.u
  func.func @four_bytes_multiply_in_a_word(%a: vector<4xi8>, %b: vector<4xi8>) -> vector<4xi8> {
    %product = arith.muli %a, %b : vector<4xi8>
    return %product : vector<4xi8>
  }

  // CHECK-LABEL: @a_pair_of_bf16_widens_in_its_word
  // CHECK-NOT: arith.extf
  // CHECK: arith.shli {{.*}} : i32
  // CHECK: arith.andi {{.*}} : i32
  func.func @a_pair_of_bf16_widens_in_its_word(%pair: vector<2xbf16>) -> vector<2xf32> {
    %wide = arith.extf %pair : vector<2xbf16> to vector<2xf32>
    return %wide : vector<2xf32>
  }

  // CHECK-LABEL: @op_of_two_results_is_flattened
  // CHECK: arith.mului_extended {{.*}} : vector<4xi32>
  func.func @op_of_two_results_is_flattened(%x: vector<2x2xi32>) -> vector<2x2xi32> {
    %low, %high = arith.mului_extended %x, %x : vector<2x2xi32>
    return %high : vector<2x2xi32>
  }

  // CHECK-LABEL: @upstream_expansions_apply
  // CHECK-NOT: {{ceildivsi|multi_reduction|subview}}
  // CHECK: arith.divsi
  // CHECK-COUNT-2: vector.reduction <add>
  // CHECK: memref.reinterpret_cast
  func.func @upstream_expansions_apply(%i: i32, %j: i32, %v: vector<2x4xf32>, %sum: vector<2xf32>, %x: memref<8xf32>) -> (i32, vector<2xf32>, memref<4xf32>) {
    %a = arith.ceildivsi %i, %j : i32
    %b = vector.multi_reduction <add>, %v, %sum [1] : vector<2x4xf32> to vector<2xf32>
    %c = memref.subview %x[0] [4] [1] : memref<8xf32> to memref<4xf32>
    return %a, %b, %c : i32, vector<2xf32>, memref<4xf32>
  }

  // CHECK-LABEL: @accesses_that_were_not_raised
  // CHECK-NOT: memref.prefetch
  // CHECK: scf.if
  // CHECK: memref.store
  func.func @accesses_that_were_not_raised(%x: memref<?xf32, 3>, %i: index, %m: vector<2xi1>, %v: vector<2xf32>) {
    memref.prefetch %x[%i], read, locality<3>, data : memref<?xf32, 3>
    vector.maskedstore %x[%i], %m, %v : memref<?xf32, 3>, vector<2xi1>, vector<2xf32>
    return
  }

  // CHECK-LABEL: @scope_restores_the_stack_only_if_it_allocates
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: %[[TOP:.*]] = llvm.intr.stacksave
  // CHECK: memref.store
  // CHECK-NEXT: llvm.intr.stackrestore %[[TOP]]
  func.func @scope_restores_the_stack_only_if_it_allocates(%n: index, %i: index, %v: f32) {
    memref.alloca_scope { gpu.barrier }
    memref.alloca_scope {
      %own = memref.alloca(%n) : memref<?xf32>
      memref.store %v, %own[%i] : memref<?xf32>
    }
    return
  }

  // CHECK-LABEL: @atomic_product_swaps_bits_in_a_loop
  // CHECK: scf.while
  // CHECK: arith.mulf
  // CHECK: llvm.cmpxchg {{.*}} : !llvm.ptr, i32
  // CHECK: memref.atomic_rmw addf
  func.func @atomic_product_swaps_bits_in_a_loop(%x: memref<f32>, %v: f32) {
    %a = memref.atomic_rmw mulf %v, %x[] : (f32, memref<f32>) -> f32
    %b = memref.atomic_rmw addf %v, %x[] : (f32, memref<f32>) -> f32
    return
  }
}
