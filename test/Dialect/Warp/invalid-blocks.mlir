// RUN: gmem-opt %s --split-input-file --verify-diagnostics --gmem-lower-to-nvvm-pipeline -o /dev/null

gpu.module @unknown_size {
  gpu.func @k(%v: f32) kernel
       {
    // expected-error @+1 {{is run by a whole block, so its kernel needs a known_block_size}}
    %r = warp.reduce add %v {warp.group = #warp.group<threads = 64>} : f32
    gpu.return
  }
}

// -----

gpu.module @other_size {
  gpu.func @k(%v: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{is for a block of 128 threads, but the kernel's has 64}}
    %r = warp.reduce add %v {warp.group = #warp.group<threads = 128>} : f32
    gpu.return
  }
}

// -----

gpu.module @too_many_blocks {
  gpu.func @k(%v: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{a group has from 1 to 1024 threads, and from 1 to 16 blocks}}
    %r = warp.reduce add %v {warp.group = #warp.group<threads = 64, blocks = 17>} : f32
    gpu.return
  }
}

// -----

gpu.module @no_cluster {
  gpu.func @k(%v: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{is for a cluster of 2 blocks, so its kernel needs that known_cluster_size}}
    %r = warp.reduce add %v {warp.group = #warp.group<threads = 64, blocks = 2>} : f32
    gpu.return
  }
}

// -----

gpu.module @width_too {
  gpu.func @k(%v: f32) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{takes no width or member mask beside a group}}
    %r = warp.reduce add %v {width = 8, warp.group = #warp.group<threads = 64>} : f32
    gpu.return
  }
}

// -----

gpu.module @vote {
  gpu.func @k(%p: i1) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{'warp.group' takes a #warp.group, on a tile}}
    %r = warp.vote any %p {warp.group = #warp.group<threads = 64>}
    gpu.return
  }
}

// -----

gpu.module @cluster_tile {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{is for a block at most}}
    %t = warp.load blocked %x[%i] {warp.group = #warp.group<threads = 64, blocks = 2>} : memref<?xf16>, vector<8xf16>
    gpu.return
  }
}

// -----

gpu.module @exchange_by_shuffles {
  gpu.func @k(%v: vector<8xf16>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{cannot use strategy 'shuffle'; use 'transpose'}}
    %a = warp.exchange %v to striped {strategy = #warp.strategy<shuffle>, warp.group = #warp.group<threads = 64>} : vector<8xf16>
    gpu.return
  }
}

// -----

gpu.module @hint_in_shared_memory {
  gpu.func @k(%x: memref<?xf16, #gpu.address_space<workgroup>>, %i: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{takes no hints and no order in shared memory}}
    %t = warp.load blocked %x[%i] cache(cg) : memref<?xf16, #gpu.address_space<workgroup>>, vector<8xf16>
    gpu.return
  }
}

// -----

gpu.module @uneven_shape {
  gpu.func @k(%x: memref<?x?xf16>, %y: memref<?x?xf16>, %i: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{cannot deal out 5 x 7 elements, 16 to each thread}}
    %t = warp.load_2d blocked %x[%i, %i] [5, 7] : memref<?x?xf16>, vector<16xf16>
    gpu.return
  }
}

// -----

gpu.module @one_size {
  gpu.func @k(%v: vector<8xf16>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{needs a number of rows and one of columns}}
    %t = warp.transpose blocked %v [512] : vector<8xf16>
    gpu.return
  }
}

// -----

gpu.module @one_dimension {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{needs a memref of rank 2 or more}}
    %t = warp.load_2d blocked %x[%i] [16, 32] : memref<?xf16>, vector<8xf16>
    gpu.return
  }
}

// -----

gpu.module @long_copy {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{a staged copy has from 1 to 232448 bytes}}
    %a = warp.stage %x[%i] : memref<?xf16> -> !warp.staged<130000, f16>
    gpu.return
  }
}

// -----

gpu.module @other_element {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{moves 'f32', but the memref holds 'f16'}}
    %a = warp.stage %x[%i] : memref<?xf16> -> !warp.staged<512, f32>
    gpu.return
  }
}

// -----

gpu.module @view_leaves {
  gpu.func @k(%x: memref<?xf16>, %i: index, %n: index, %p: i1) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %a = warp.stage %x[%i] valid %n : memref<?xf16> -> !warp.staged<512, f16>
    %first = warp.wait %a : !warp.staged<512, f16>
    %second = warp.wait %a : !warp.staged<512, f16>
    // expected-error @+1 {{hands on the memref of a 'warp.wait'}}
    %either = arith.select %p, %first, %second : memref<?xf16, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

gpu.module @old_chip [#nvvm.target<chip = "sm_89">] {
  // expected-error @+1 {{uses a cluster, which sm_89 lacks; it needs sm_90}}
  gpu.func @k() kernel attributes {known_cluster_size = array<i32: 2, 1, 1>} {
    gpu.return
  }
}

// -----

func.func @group_without_its_prefix(%v: f32) {
  // expected-error @+1 {{takes its group as 'warp.group', not as "group"}}
  %r = warp.reduce add %v {group = #warp.group<threads = 64>} : f32
  return
}
