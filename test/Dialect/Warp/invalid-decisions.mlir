// The attributes that the tile passes leave can be written by hand, so they are checked.
// RUN: gmem-opt %s --split-input-file --verify-diagnostics --warp-expand

func.func @not_a_tile(%v: f32) {
  // expected-error @+1 {{'warp.plan' takes a #warp.plan, on a tile's load, store or exchange}}
  %r = warp.reduce add %v {warp.plan = #warp.plan<layout = <threads = 32, items = 1, run = 1>, strategy = direct>} : f32
  return
}

// -----

// expected-error @+1 {{a layout needs threads, items, and a run that divides the items}}
#bad = #warp.tile_layout<threads = 32, items = 4, run = 3>

// -----

func.func @another_layout(%v: vector<4xf32>) {
  // expected-error @+1 {{has a plan for another layout; its own is #warp.tile_layout<threads = 32, items = 4, run = 1>}}
  %r = warp.exchange %v to striped {warp.plan = #warp.plan<layout = <threads = 32, items = 4, run = 4>, strategy = shuffle>} : vector<4xf32>
  return
}

// -----

func.func @a_mask_cannot_be_shuffled(%x: memref<?xf32>, %i: index, %m: vector<4xi1>) {
  // expected-error @+1 {{cannot be moved by strategy 'shuffle'}}
  %r = warp.load blocked %x[%i] mask %m {warp.plan = #warp.plan<layout = <threads = 32, items = 4, run = 4>, strategy = shuffle>} : memref<?xf32>, vector<4xf32>
  return
}

// -----

func.func @only_stores_test(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{takes 'vectorized_if_aligned' only as a blocked store}}
  %r = warp.load blocked %x[%i] {warp.plan = #warp.plan<layout = <threads = 32, items = 4, run = 4>, strategy = shuffle, vectorized_if_aligned = true>} : memref<?xf32>, vector<4xf32>
  return
}

// -----

func.func @not_a_scratch(%v: vector<4xf32>) {
  // expected-error @+1 {{'warp.scratch' takes a #warp.scratch}}
  %r = warp.exchange %v to striped {warp.scratch = 16} : vector<4xf32>
  return
}

// -----

memref.global "private" @small : memref<1024xi8, #gpu.address_space<workgroup>> = uninitialized {alignment = 16}
func.func @too_little(%v: vector<4xi32>) {
  // expected-error @+1 {{needs 512 aligned bytes of shared memory for each 32 threads}}
  %r = warp.exchange %v ranks %v : vector<4xi32> to striped {warp.scratch = #warp.scratch<buffer = @small, offset = 0, bytes_per_thread = 16>} : vector<4xi32>
  return
}

// -----

func.func @no_such_buffer(%v: vector<4xi32>) {
  // expected-error @+1 {{remove 'warp.scratch' to have them allocated}}
  %r = warp.exchange %v ranks %v : vector<4xi32> to striped {warp.scratch = #warp.scratch<buffer = @none, offset = 0, bytes_per_thread = 16>} : vector<4xi32>
  return
}
