// Integration/shares.py runs more kernels that must, or must not, be rounded.
// RUN: gmem-opt %s --gmem-round-shares --mlir-print-local-scope | FileCheck %s --implicit-check-not=scf.if

!piece = memref<?xf32, strided<[1], offset: ?>>
#extent = affine_map<()[b] -> (100 - b * 32, 32)>
#offset = affine_map<()[n, t] -> (t * (n ceildiv 4))>
#left = affine_map<()[n, t] -> (n - t * (n ceildiv 4), n ceildiv 4)>
#count = affine_map<()[left] -> (0, left)>

gpu.module @m {
  // CHECK-LABEL: @the_original_serves_memrefs_that_overlap
  // CHECK-COUNT-2: memref.extract_aligned_pointer_as_index
  // CHECK: scf.if
  // CHECK: affine.apply affine_map<()[s0, s1] -> (s1 * 8)>
  // CHECK: affine.min affine_map<()[s0, s1] -> (s0 - s1 * 8, 8)>
  // CHECK: } else {
  // CHECK: ceildiv 4
  // CHECK-NOT: gpu.barrier
  gpu.func @the_original_serves_memrefs_that_overlap(%x: memref<100xf32>, %y: memref<100xf32>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %b = gpu.block_id x
    %t = gpu.thread_id x
    %n = affine.min #extent()[%b]
    %offset = affine.apply #offset()[%n, %t]
    %left = affine.min #left()[%n, %t]
    %count = affine.max #count()[%left]
    %from = memref.subview %x[%offset] [%count] [1] : memref<100xf32> to !piece
    %to = memref.subview %y[%offset] [%count] [1] : memref<100xf32> to !piece
    scf.for %j = %c0 to %count step %c1 {
      %v = memref.load %from[%j] : !piece
      memref.store %v, %to[%j] : !piece
    }
    gpu.barrier
    gpu.return
  }

  // CHECK-LABEL: @masked_vectors_are_rounded
  // CHECK: scf.if
  // CHECK: (s1 * 8)
  gpu.func @masked_vectors_are_rounded(%x: memref<100xf32>, %y: memref<100xf32>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %b = gpu.block_id x
    %t = gpu.thread_id x
    %n = affine.min #extent()[%b]
    %offset = affine.apply #offset()[%n, %t]
    %left = affine.min #left()[%n, %t]
    %count = affine.max #count()[%left]
    %from = memref.subview %x[%offset] [%count] [1] : memref<100xf32> to !piece
    %to = memref.subview %y[%offset] [%count] [1] : memref<100xf32> to !piece
    %pad = arith.constant 0.0 : f32
    %mask = vector.create_mask %count : vector<8xi1>
    %v = vector.transfer_read %from[%c0], %pad, %mask : !piece, vector<8xf32>
    %r = arith.negf %v : vector<8xf32>
    vector.transfer_write %r, %to[%c0], %mask : vector<8xf32>, !piece
    gpu.return
  }

  // CHECK-LABEL: @a_vector_shorter_than_a_full_share_stays
  gpu.func @a_vector_shorter_than_a_full_share_stays(%x: memref<100xf32>, %y: memref<100xf32>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %b = gpu.block_id x
    %t = gpu.thread_id x
    %n = affine.min #extent()[%b]
    %offset = affine.apply #offset()[%n, %t]
    %left = affine.min #left()[%n, %t]
    %count = affine.max #count()[%left]
    %from = memref.subview %x[%offset] [%count] [1] : memref<100xf32> to !piece
    %to = memref.subview %y[%offset] [%count] [1] : memref<100xf32> to !piece
    %pad = arith.constant 0.0 : f32
    %mask = vector.create_mask %count : vector<4xi1>
    %v = vector.transfer_read %from[%c0], %pad, %mask : !piece, vector<4xf32>
    %r = arith.negf %v : vector<4xf32>
    vector.transfer_write %r, %to[%c0], %mask : vector<4xf32>, !piece
    gpu.return
  }

  // CHECK-LABEL: @too_few_threads_stay
  // CHECK: gpu.barrier
  gpu.func @too_few_threads_stay(%x: memref<100xf32>, %y: memref<100xf32>) kernel
      attributes {known_block_size = array<i32: 3, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %b = gpu.block_id x
    %t = gpu.thread_id x
    %n = affine.min #extent()[%b]
    %offset = affine.apply #offset()[%n, %t]
    %left = affine.min #left()[%n, %t]
    %count = affine.max #count()[%left]
    %from = memref.subview %x[%offset] [%count] [1] : memref<100xf32> to !piece
    %to = memref.subview %y[%offset] [%count] [1] : memref<100xf32> to !piece
    scf.for %j = %c0 to %count step %c1 {
      %v = memref.load %from[%j] : !piece
      memref.store %v, %to[%j] : !piece
    }
    gpu.barrier
    gpu.return
  }

  // CHECK-LABEL: @a_repeated_offset_and_a_view_are_no_obstacle
  // CHECK: scf.if
  // CHECK: (s1 * 8)
  gpu.func @a_repeated_offset_and_a_view_are_no_obstacle(%x: !piece, %y: !piece) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %b = gpu.block_id x
    %t = gpu.thread_id x
    %n = affine.min #extent()[%b]
    %offset = affine.apply #offset()[%n, %t]
    %again = affine.apply #offset()[%n, %t]
    %left = affine.min #left()[%n, %t]
    %count = affine.max #count()[%left]
    %from = memref.subview %x[%offset] [%count] [1] : !piece to !piece
    %to = memref.subview %y[%again] [%count] [1] : !piece to !piece
    scf.for %j = %c0 to %count step %c1 {
      %v = memref.load %from[%j] : !piece
      memref.store %v, %to[%j] : !piece
    }
    gpu.return
  }
}
