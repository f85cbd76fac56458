// RUN: gmem-opt %s --split-input-file --verify-diagnostics

func.func @width(%v: i32) {
  // expected-error @+1 {{width must be 1, 2, 4, 8, 16 or 32, not 7}}
  %r = warp.reduce add %v {width = 7} : i32
  return
}

// -----

func.func @bitwise_float(%v: f32) {
  // expected-error @+1 {{kind 'and' needs integers, not 'f32'}}
  %r = warp.reduce and %v : f32
  return
}

// -----

func.func @unknown_kind(%v: f32) {
  // expected-error @+1 {{unknown kind 'max'}}
  %r = warp.reduce max %v : f32
  return
}

// -----

func.func @shuffle_memref(%v: memref<4xf32>, %n: i32) {
  // expected-error @+1 {{cannot move 'memref<4xf32>' between lanes}}
  %r, %ok = warp.shuffle idx %v, %n : memref<4xf32>
  return
}

// -----

func.func @items(%x: memref<?xi8>, %i: index) {
  // expected-error @+1 {{has 65 items a lane, but the limit is 64}}
  %t = warp.load blocked %x[%i] : memref<?xi8>, vector<65xi8>
  return
}

// -----

func.func @masked_transpose(%x: memref<?xi8>, %i: index, %m: vector<4xi1>) {
  // expected-error @+1 {{cannot honour a mask}}
  %t = warp.load blocked %x[%i] mask %m {strategy = #warp.strategy<transpose>} : memref<?xi8>, vector<4xi8>
  return
}

// -----

func.func @run(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{needs a 'run' that is a power of two, divides its 6 items}}
  %t = warp.load rotated %x[%i] by %i {run = 4} : memref<?xf32>, vector<6xf32>
  return
}

// -----

func.func @no_shift(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{needs 'by' and a shift}}
  %t = warp.load rotated %x[%i] {run = 4} : memref<?xf32>, vector<4xf32>
  return
}

// -----

func.func @ranks(%t: vector<4xf32>, %r: vector<2xi32>) {
  // expected-error @+1 {{needs one rank for each of its 4 items}}
  %e = warp.exchange %t ranks %r : vector<2xi32> to blocked : vector<4xf32>
  return
}

// -----

func.func @no_identity(%v: i32) {
  // expected-error @+1 {{needs 'init' for the first lane}}
  %r, %total = warp.scan exclusive %v : i32 {
  ^bb0(%a: i32, %b: i32):
    warp.yield %a : i32
  }
  return
}

// -----

func.func @effects(%v: i32, %m: memref<i32>) {
  %r = warp.reduce %v : i32 {
  ^bb0(%a: i32, %b: i32):
    // expected-error @+1 {{has side effects}}
    memref.store %a, %m[] : memref<i32>
    warp.yield %a : i32
  }
  return
}

// -----

func.func @match(%v: i32) {
  // expected-error @+1 {{takes 'any' or 'all'}}
  %r = warp.match uniform %v : i32
  return
}

// -----

!endless = !llvm.struct<"endless", (i32, struct<"endless">)>
func.func @endless_struct(%v: !endless, %n: i32) {
  // expected-error @+1 {{cannot move}}
  %r, %ok = warp.shuffle idx %v, %n : !endless
  return
}

// -----

func.func @transposed_atomic(%x: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @+1 {{has no strategy 'transpose'}}
  %old = warp.atomic add blocked %v, %x[%i] {strategy = #warp.strategy<transpose>} : memref<?xf32>, f32
  return
}

// -----

func.func @atomic_kind(%x: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @+1 {{cannot apply 'and' to 'f32'}}
  %old = warp.atomic and blocked %v, %x[%i] : memref<?xf32>, f32
  return
}
