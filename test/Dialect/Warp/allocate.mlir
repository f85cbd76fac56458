// RUN: gmem-opt %s --split-input-file --warp-allocate | FileCheck %s
// A second run changes nothing.
// RUN: gmem-opt %s --split-input-file --warp-allocate --warp-allocate | FileCheck %s
// RUN: gmem-opt %s --split-input-file --warp-allocate --remarks-filter=warp -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// REMARK: Allocate {{.*}}Bytes=2048

// CHECK-LABEL: @tiles_share_one_scratch
// CHECK-NEXT: memref.global "private" @k_warp_scratch : memref<2048xi8,
// CHECK-NEXT: gpu.func
// CHECK-COUNT-2: #warp.scratch<buffer = @k_warp_scratch, offset = 0, bytes_per_thread = 32>
// CHECK-NOT: warp.scratch
gpu.module @tiles_share_one_scratch {
  gpu.func @k(%a: vector<4xi32>, %b: vector<8xi32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %0 = warp.exchange %a ranks %a : vector<4xi32> to blocked : vector<4xi32>
    %1 = warp.exchange %b ranks %b : vector<8xi32> to blocked : vector<8xi32>
    %2 = warp.exchange %b to blocked : vector<8xi32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @an_unknown_block_is_the_largest
// CHECK-NEXT: memref<16384xi8,
gpu.module @an_unknown_block_is_the_largest {
  gpu.func @k(%a: vector<4xi32>) kernel {
    %0 = warp.exchange %a ranks %a : vector<4xi32> to blocked : vector<4xi32>
    gpu.return
  }
}

// -----

// CHECK-LABEL: @each_group_starts_aligned
// CHECK: bytes_per_thread = 8>
gpu.module @each_group_starts_aligned {
  gpu.func @k(%a: vector<3xi8>) kernel {
    %0 = warp.exchange %a to blocked {width = 2, strategy = #warp.strategy<transpose>} : vector<3xi8>
    gpu.return
  }
}

// -----

!shared = memref<64xf32, #gpu.address_space<workgroup>>

// The scratch has the first phase to itself, and two buffers the second.
// CHECK-LABEL: @buffers_lie_on_the_scratch_after_a_barrier
// CHECK-NEXT: memref.global "private" @k_reused : memref<1024xi8,
// CHECK-NEXT: gpu.func @k({{[^)]*}}) kernel
// CHECK-DAG: memref.view %{{.*}}[%c0][]
// CHECK-DAG: memref.view %{{.*}}[%c256][]
// CHECK: buffer = @k_reused, offset = 0
gpu.module @buffers_lie_on_the_scratch_after_a_barrier {
  memref.global "private" @named : !shared = uninitialized
  gpu.func @k(%a: vector<4xi32>, %i: index) workgroup(%own: !shared) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %named = memref.get_global @named : !shared
    %0 = warp.exchange %a ranks %a : vector<4xi32> to blocked : vector<4xi32>
    gpu.barrier
    %f = memref.load %own[%i] : !shared
    memref.store %f, %named[%i] : !shared
    gpu.return
  }
}

// -----

!shared = memref<64xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @a_buffer_that_overlaps_none_keeps_its_symbol
// CHECK-NEXT: memref.global "private" @k_reused : memref<256xi8,
// CHECK-NEXT: gpu.func @k({{[^)]*}}) workgroup(%[[BOTH:[^ ]*]] : {{[^,]*}}, #gpu.address_space<workgroup>>) kernel
// CHECK: memref.load %[[BOTH]]
gpu.module @a_buffer_that_overlaps_none_keeps_its_symbol {
  gpu.func @k(%i: index, %f: f32) workgroup(%first: !shared, %both: !shared, %second: !shared) kernel {
    memref.store %f, %first[%i] : !shared
    memref.store %f, %both[%i] : !shared
    gpu.barrier
    %g = memref.load %both[%i] : !shared
    memref.store %g, %second[%i] : !shared
    gpu.return
  }
}

// -----

!shared = memref<64xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @what_cannot_be_proven_stays
// CHECK-NOT: reused
gpu.module @what_cannot_be_proven_stays {
  memref.global "private" @of_two_kernels : !shared = uninitialized
  memref.global @public : !shared = uninitialized
  func.func private @keep(!shared)

  gpu.func @barrier_in_a_loop(%i: index, %f: f32) workgroup(%a: !shared, %b: !shared) kernel {
    gpu.barrier
    scf.for %turn = %i to %i step %i {
      memref.store %f, %a[%i] : !shared
      gpu.barrier
      memref.store %f, %b[%i] : !shared
    }
    gpu.return
  }

  gpu.func @barrier_in_a_branch(%i: index, %f: f32, %p: i1) workgroup(%a: !shared, %b: !shared) kernel {
    gpu.barrier
    memref.store %f, %a[%i] : !shared
    scf.if %p {
      gpu.barrier
    }
    memref.store %f, %b[%i] : !shared
    gpu.return
  }

  gpu.func @used_later_through_a_view(%i: index, %f: f32) workgroup(%a: !shared, %b: !shared) kernel {
    %view = memref.cast %a : !shared to memref<?xf32, #gpu.address_space<workgroup>>
    memref.store %f, %a[%i] : !shared
    gpu.barrier
    %g = memref.load %view[%i] : memref<?xf32, #gpu.address_space<workgroup>>
    memref.store %g, %b[%i] : !shared
    gpu.return
  }

  gpu.func @escapes(%i: index, %f: f32) workgroup(%a: !shared, %b: !shared) kernel {
    func.call @keep(%a) : (!shared) -> ()
    gpu.barrier
    memref.store %f, %b[%i] : !shared
    gpu.return
  }

  gpu.func @others_can_name_it(%i: index, %f: f32) workgroup(%b: !shared) kernel {
    %a = memref.get_global @of_two_kernels : !shared
    %c = memref.get_global @public : !shared
    memref.store %f, %a[%i] : !shared
    memref.store %f, %c[%i] : !shared
    gpu.barrier
    memref.store %f, %b[%i] : !shared
    gpu.return
  }

  gpu.func @may_be_called_again(%i: index, %f: f32) workgroup(%b: !shared, %c: !shared) {
    %a = memref.get_global @of_two_kernels : !shared
    memref.store %f, %c[%i] : !shared
    gpu.barrier
    memref.store %f, %b[%i] : !shared
    gpu.return
  }
}
