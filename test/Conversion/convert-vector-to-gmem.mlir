// RUN: gmem-opt %s --convert-vector-to-gmem | FileCheck %s
// RUN: gmem-opt %s --convert-vector-to-gmem -o /dev/null --remarks-filter=gmem 2>&1 | FileCheck %s --check-prefix=REMARK --implicit-check-not=NotRaised

gpu.module @m {
  // CHECK-LABEL: @bounds_and_prefix_masks_become_valid
  // CHECK: %[[LEFT:.*]] = arith.subi %dim, %arg1
  // CHECK: gmem.load %arg0[%arg1] valid %[[LEFT]] else %{{[0-9]+}} :
  // CHECK: gmem.store %{{.*}} valid %arg2 :
  // CHECK: gmem.store %{{.*}} valid %c3 :
  gpu.func @bounds_and_prefix_masks_become_valid(%x: memref<?xf32>, %i: index, %n: index, %pad: f32) kernel {
    %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<4xf32>
    %prefix = vector.create_mask %n : vector<4xi1>
    vector.maskedstore %x[%n], %prefix, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
    %three = vector.constant_mask [3] : vector<4xi1>
    vector.transfer_write %v, %x[%i], %three {in_bounds = [true]} : vector<4xf32>, memref<?xf32>
    gpu.return
  }

  // The second comparison is not of the access's own index, so it might wrap.
  // CHECK-LABEL: @comparison_becomes_valid_unless_it_may_wrap
  // CHECK: gmem.store %arg4, %arg0[%arg1] if %arg3 valid %{{[0-9]+}} :
  // CHECK: gmem.store %arg4, %arg0[%arg2] mask %{{[0-9]+}} :
  gpu.func @comparison_becomes_valid_unless_it_may_wrap(%x: memref<?xf32>, %i: index, %n: index, %p: i1, %v: vector<4xf32>) kernel {
    %step = vector.step : vector<4xindex>
    %first = vector.broadcast %i : index to vector<4xindex>
    %at = arith.addi %first, %step : vector<4xindex>
    %end = vector.broadcast %n : index to vector<4xindex>
    %inside = arith.cmpi slt, %at, %end : vector<4xindex>
    %on = vector.broadcast %p : i1 to vector<4xi1>
    %both = arith.andi %inside, %on : vector<4xi1>
    vector.maskedstore %x[%i], %both, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
    vector.maskedstore %x[%n], %inside, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @fill_is_kept_only_if_it_can_be_seen
  // CHECK: gmem.load %arg0[%arg1] mask %arg2 else %arg3 :
  // CHECK: gmem.load %arg0[%arg1] mask %arg2 :
  // CHECK: gmem.load %arg0[%arg1] :
  func.func @fill_is_kept_only_if_it_can_be_seen(%x: memref<?xf32, 1>, %i: index, %m: vector<4xi1>, %fill: vector<4xf32>, %pad: f32) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>) {
    %poison = ub.poison : vector<4xf32>
    %a = vector.maskedload %x[%i], %m, %fill : memref<?xf32, 1>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %b = vector.maskedload %x[%i], %m, %poison : memref<?xf32, 1>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %c = vector.transfer_read %x[%i], %pad {in_bounds = [true]} : memref<?xf32, 1>, vector<4xf32>
    return %a, %b, %c : vector<4xf32>, vector<4xf32>, vector<4xf32>
  }

  // CHECK-LABEL: @rows_keep_their_hint
  // CHECK-COUNT-2: gmem.load {{.*}} cache(cs) : memref<?x?xf32>, vector<2xf32>
  // CHECK-COUNT-2: gmem.store {{.*}}] : memref<?x?xf32>, vector<2xf32>
  gpu.func @rows_keep_their_hint(%x: memref<?x?xf32>, %i: index, %j: index) kernel {
    %rows = vector.load %x[%i, %i] {nontemporal = true} : memref<?x?xf32>, vector<2x2xf32>
    vector.store %rows, %x[%j, %j] : memref<?x?xf32>, vector<2x2xf32>
    gpu.return
  }

  // CHECK-LABEL: @alignment_is_a_lower_bound
  // CHECK: gmem.store {{.*}} {proven = #gmem.congruence<0 mod 8>}
  gpu.func @alignment_is_a_lower_bound(%x: memref<?xf32>, %i: index, %v: vector<4xf32>) kernel {
    vector.store %v, %x[%i] {alignment = 8} : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @scalar_is_raised_only_for_its_hint
  // CHECK-NEXT: memref.load
  // CHECK-NEXT: gmem.store {{.*}} cache(cs)
  gpu.func @scalar_is_raised_only_for_its_hint(%x: memref<f32>) kernel {
    %v = memref.load %x[] : memref<f32>
    memref.store %v, %x[] {nontemporal = true} : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: @prefetch_is_kept_inside_the_memref
  // CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %arg1, %dim
  // CHECK: gmem.prefetch L1 %arg0[%arg1] if %[[INSIDE]]
  // CHECK: gmem.prefetch L2
  // CHECK: memref.prefetch {{.*}} instr
  gpu.func @prefetch_is_kept_inside_the_memref(%x: memref<?xf32>, %i: index) kernel {
    memref.prefetch %x[%i], read, locality<3>, data : memref<?xf32>
    memref.prefetch %x[%i], read, locality<2>, data : memref<?xf32>
    memref.prefetch %x[%i], read, locality<3>, instr : memref<?xf32>
    gpu.return
  }

  // CHECK-LABEL: @gather_and_scatter_widen_short_offsets
  // CHECK: gmem.gather %arg0[%arg1, %arg1] offsets %arg2 mask %arg4 else %arg5 :
  // CHECK: %[[WIDE:.*]] = arith.extsi %arg3
  // CHECK: gmem.scatter {{.*}} offsets %[[WIDE]] mask %arg4 :
  gpu.func @gather_and_scatter_widen_short_offsets(%x: memref<?x?xf32>, %i: index, %o: vector<4xi32>, %short: vector<4xi8>, %m: vector<4xi1>, %old: vector<4xf32>) kernel {
    %v = vector.gather %x[%i, %i][%o], %m, %old : memref<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.scatter %x[%i, %i][%short], %m, %v : memref<?x?xf32>, vector<4xi8>, vector<4xi1>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @consecutive_offsets_become_a_store
  // CHECK: %[[AT:.*]] = arith.addi %arg1, %c2
  // CHECK: gmem.store %arg3, %arg0[%arg1, %[[AT]]] mask %arg2 {gmem.crosses_rows}
  gpu.func @consecutive_offsets_become_a_store(%x: memref<?x?xf32>, %i: index, %m: vector<4xi1>, %v: vector<4xf32>) kernel {
    %o = arith.constant dense<[2, 3, 4, 5]> : vector<4xindex>
    vector.scatter %x[%i, %i][%o], %m, %v : memref<?x?xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @unknown_memory_stays
  // CHECK: vector.transfer_read
  func.func @unknown_memory_stays(%x: memref<?xf32>, %i: index, %pad: f32) -> vector<4xf32> {
    // REMARK: .mlir:[[@LINE+1]]:{{.*}}NotRaised{{.*}}not traced to a kernel argument
    %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<4xf32>
    return %v : vector<4xf32>
  }

  // CHECK-LABEL: @shared_memory_stays_without_a_remark
  // CHECK-NEXT: vector.store
  gpu.func @shared_memory_stays_without_a_remark(%i: index, %v: vector<4xf32>) workgroup(%s: memref<64xf32, 3>) kernel {
    vector.store %v, %s[%i] : memref<64xf32, 3>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @what_gmem_cannot_express_stays
  // CHECK-NOT: gmem.
  gpu.func @what_gmem_cannot_express_stays(%bits: memref<?xi4>, %apart: memref<?xf32, strided<[2]>>, %x: memref<?x?xf32>, %i: index, %b: vector<4xi4>, %v: vector<4xf32>, %any: vector<[4]xf32>) kernel {
    // REMARK: .mlir:[[@LINE+1]]:{{.*}}NotRaised{{.*}}not scalars of 8 to 64 bits
    vector.store %b, %bits[%i] : memref<?xi4>, vector<4xi4>
    // REMARK: .mlir:[[@LINE+1]]:{{.*}}NotRaised{{.*}}lacks a static unit stride
    vector.transfer_write %v, %apart[%i] : vector<4xf32>, memref<?xf32, strided<[2]>>
    // REMARK: .mlir:[[@LINE+1]]:{{.*}}NotRaised{{.*}}not consecutive
    vector.transfer_write %v, %x[%i, %i] {permutation_map = affine_map<(i, j) -> (i)>} : vector<4xf32>, memref<?x?xf32>
    // REMARK: .mlir:[[@LINE+1]]:{{.*}}NotRaised{{.*}}scalable, 0-D or too long
    vector.store %any, %x[%i, %i] : memref<?x?xf32>, vector<[4]xf32>
    gpu.return
  }

  // CHECK-LABEL: @affine_vector_ops
  // CHECK: gmem.load %arg0[%arg1] : memref<?xf32>, vector<4xf32>
  // CHECK: gmem.store
  gpu.func @affine_vector_ops(%x: memref<?xf32>, %i: index) kernel {
    %v = affine.vector_load %x[symbol(%i)] : memref<?xf32>, vector<4xf32>
    affine.vector_store %v, %x[symbol(%i) + 4] : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @gather_of_consecutive_offsets_is_a_load
  // CHECK-NOT: gmem.gather
  // CHECK: gmem.load %arg0[{{.*}}] mask %arg2 else %arg3
  gpu.func @gather_of_consecutive_offsets_is_a_load(%x: memref<?xf32>, %i: index, %m: vector<4xi1>, %fill: vector<4xf32>) kernel {
    %offsets = arith.constant dense<[3, 4, 5, 6]> : vector<4xi32>
    %v = vector.gather %x[%i] [%offsets], %m, %fill : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.store %v, %x[%i] : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @kernel_with_nothing_to_raise_is_not_simplified
  // CHECK-NEXT: arith.addi
  gpu.func @kernel_with_nothing_to_raise_is_not_simplified(%i: index) kernel {
    %unused = arith.addi %i, %i : index
    gpu.return
  }
}

gpu.module @atomics {
  // CHECK-LABEL: @neighbours_merge_unless_a_result_is_used
  // CHECK: gmem.atomic add %{{.*}}, %arg0[%arg1] : memref<?xf32>, vector<2xf32>
  // CHECK: gmem.atomic add %arg2, {{.*}} : memref<?xf32>, f32
  gpu.func @neighbours_merge_unless_a_result_is_used(%x: memref<?xf32>, %i: index, %v: f32) kernel {
    %j = affine.apply affine_map<()[i] -> (i + 1)>()[%i]
    %k = affine.apply affine_map<()[i] -> (i + 2)>()[%i]
    %a = memref.atomic_rmw addf %v, %x[%i] : (f32, memref<?xf32>) -> f32
    %b = memref.atomic_rmw addf %v, %x[%j] : (f32, memref<?xf32>) -> f32
    %c = memref.atomic_rmw addf %v, %x[%k] : (f32, memref<?xf32>) -> f32
    memref.store %c, %x[%i] : memref<?xf32>
    gpu.return
  }

  // CHECK-LABEL: @only_global_and_shared_atomics_are_raised
  // CHECK: gmem.atomic maxsi
  // CHECK: gmem.atomic xor
  // CHECK: memref.atomic_rmw minu
  func.func @only_global_and_shared_atomics_are_raised(%global: memref<i32, 1>, %shared: memref<i32, 3>, %any: memref<i32>, %v: i32) {
    %a = memref.atomic_rmw maxs %v, %global[] : (i32, memref<i32, 1>) -> i32
    %b = memref.atomic_rmw xori %v, %shared[] : (i32, memref<i32, 3>) -> i32
    %c = memref.atomic_rmw minu %v, %any[] : (i32, memref<i32>) -> i32
    return
  }

  // CHECK-LABEL: @memrefs_that_a_loop_swaps_are_traced
  // CHECK: gmem.store
  gpu.func @memrefs_that_a_loop_swaps_are_traced(%x: memref<?xf32>, %y: memref<?xf32>, %i: index, %n: index, %v: vector<4xf32>) kernel {
    scf.for %j = %i to %n step %i iter_args(%p = %x, %q = %y) -> (memref<?xf32>, memref<?xf32>) {
      vector.store %v, %q[%j] : memref<?xf32>, vector<4xf32>
      scf.yield %q, %p : memref<?xf32>, memref<?xf32>
    }
    gpu.return
  }
}
