// What the pass refuses is in invalid-kernels.mlir.
// RUN: gmem-opt %s --gmem-convert-kernels-to-llvm | FileCheck %s
// RUN: gmem-opt %s --gmem-convert-kernels-to-llvm=bare-pointers | FileCheck %s --check-prefix=BARE

gpu.module @m {
  // CHECK: llvm.mlir.global external @__dynamic_shmem__0() {addr_space = 3 : i32, alignment = 16

  // CHECK-LABEL: @native_instructions_replace_libdevice
  // CHECK-SAME: attributes {convergent}
  // CHECK-NEXT: llvm.intr.maxnum
  // CHECK-NEXT: llvm.intr.minnum
  // CHECK-NEXT: llvm.intr.fabs
  // CHECK-NEXT: llvm.intr.fma
  // CHECK-NEXT: llvm.intr.sqrt
  func.func @native_instructions_replace_libdevice(%x: f16, %y: f16) {
    %a = arith.maxnumf %x, %y : f16
    %b = arith.minnumf %x, %y : f16
    %c = math.absf %x : f16
    %d = math.fma %x, %y, %y : f16
    %e = math.sqrt %x : f16
    return
  }

  // A function of libdevice is not marked convergent.
  // CHECK: llvm.func @__nv_sqrtf(f32) -> f32{{$}}
  // CHECK-LABEL: @approximate_root_calls_libdevice
  // CHECK-NEXT: llvm.call @__nv_sqrtf
  func.func @approximate_root_calls_libdevice(%x: f32) {
    %r = math.sqrt %x fastmath<afn> : f32
    return
  }

  // CHECK-LABEL: @memref_is_a_descriptor_or_a_bare_pointer
  // CHECK-SAME: (%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: i64, %arg4: i64)
  // BARE-LABEL: @memref_is_a_descriptor_or_a_bare_pointer
  // BARE-SAME: (%arg0: !llvm.ptr)
  gpu.func @memref_is_a_descriptor_or_a_bare_pointer(%x: memref<8xf32>) kernel { gpu.return }

  // CHECK-LABEL: @view_becomes_a_descriptor_whose_size_is_read_directly
  // CHECK: llvm.addrspacecast %arg0 : !llvm.ptr to !llvm.ptr<1>
  // CHECK: llvm.insertvalue %arg1, %{{.*}}[3, 0]
  // CHECK-NOT: llvm.alloca
  // CHECK: llvm.extractvalue %{{.*}}[3, 0]
  func.func @view_becomes_a_descriptor_whose_size_is_read_directly(%p: !llvm.ptr, %n: index) -> index {
    %c0 = arith.constant 0 : index
    %x = gmem.view %p[%n] : !llvm.ptr to memref<?x4xf32, 1>
    %rows = memref.dim %x, %c0 : memref<?x4xf32, 1>
    return %rows : index
  }

  // CHECK-LABEL: @instructions_of_gmem_stay
  // CHECK-NEXT: gmem.ld 4
  func.func @instructions_of_gmem_stay(%a: i64) {
    %w = gmem.ld 4 %a[0] : i32
    return
  }

  // CHECK-LABEL: @only_a_negative_stride_may_step_back
  // CHECK: llvm.getelementptr inbounds|nuw
  // CHECK: llvm.load
  // CHECK-NOT: nuw
  // CHECK: llvm.store
  func.func @only_a_negative_stride_may_step_back(%x: memref<8xf32>, %y: memref<8xf32, strided<[-1], offset: 7>>, %i: index) {
    %v = memref.load %x[%i] : memref<8xf32>
    memref.store %v, %y[%i] : memref<8xf32, strided<[-1], offset: 7>>
    return
  }

  // CHECK-LABEL: @spare_bits_in_memory_are_ignored
  // CHECK: %[[BYTE:.*]] = llvm.load %{{.*}} -> i8
  // CHECK-NEXT: llvm.trunc %[[BYTE]] : i8 to i4
  func.func @spare_bits_in_memory_are_ignored(%x: memref<i4>) -> i4 {
    %v = memref.load %x[] : memref<i4>
    return %v : i4
  }

  // CHECK-LABEL: @buffer_moves_to_the_entry_unless_it_escapes
  // CHECK: llvm.alloca %{{.*}} x f32
  // CHECK: llvm.br
  // CHECK: llvm.alloca %{{.*}} x i8
  llvm.func @buffer_moves_to_the_entry_unless_it_escapes(%v: f32, %out: !llvm.ptr) {
    llvm.br ^later
  ^later:
    %one = llvm.mlir.constant(1 : i32) : i32
    %own = llvm.alloca %one x f32 : (i32) -> !llvm.ptr
    llvm.store %v, %own : f32, !llvm.ptr
    %escapes = llvm.alloca %one x i8 : (i32) -> !llvm.ptr
    llvm.store %escapes, %out : !llvm.ptr, !llvm.ptr
    llvm.return
  }

  // CHECK-LABEL: @dynamic_shared_memory_is_external
  // CHECK: llvm.mlir.addressof @__dynamic_shmem__0
  gpu.func @dynamic_shared_memory_is_external() kernel {
    %all = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.return
  }

  // CHECK-LABEL: @known_block_size_is_a_maximum
  // CHECK-SAME: nvvm.maxntid = array<i32: 64, 1, 1>
  gpu.func @known_block_size_is_a_maximum() kernel attributes {known_block_size = array<i32: 64, 1, 1>} { gpu.return }

  // CHECK-LABEL: @required_block_size_replaces_the_maximum
  // CHECK-NOT: nvvm.maxntid
  // CHECK: nvvm.reqntid
  gpu.func @required_block_size_replaces_the_maximum() kernel attributes {known_block_size = array<i32: 64, 1, 1>, nvvm.reqntid = array<i32: 64, 1, 1>} { gpu.return }
}

gpu.module @long_integers {
  // CHECK-LABEL: @move_whole
  // CHECK: llvm.load {{.*}} {alignment = 8 : i64}
  // CHECK: llvm.store {{.*}} {alignment = 8 : i64}
  gpu.func @move_whole(%x: memref<i64>, %y: memref<i64>) kernel {
    %v = memref.load %x[] : memref<i64>
    memref.store %v, %y[] : memref<i64>
    gpu.return
  }
}
