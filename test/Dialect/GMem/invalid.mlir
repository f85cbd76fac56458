// RUN: gmem-opt %s --split-input-file --verify-diagnostics

func.func @two_hints(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{cache operator 'cg' cannot be combined with L1 priority 'evict_first'; keep one}}
  %v = gmem.load %x[%i] cache(cg) l1(evict_first) : memref<?xf32>, f32
  return
}

// -----

func.func @stale_acquire(%x: memref<?xi32>, %i: index) {
  // expected-error @+1 {{'read_only' cannot be combined with ordering 'acquire'}}
  %v = gmem.load %x[%i] read_only order(acquire) scope(gpu) : memref<?xi32>, i32
  return
}

// -----

func.func @no_scope(%x: memref<?xi32>, %i: index, %v: i32) {
  // expected-error @+1 {{ordering 'release' needs a scope}}
  gmem.store %v, %x[%i] order(release) : memref<?xi32>, i32
  return
}

// -----

func.func @load_hint_on_store(%x: memref<?xi32>, %i: index, %v: i32) {
  // expected-error @+1 {{cache operator 'ca' is only for loads}}
  gmem.store %v, %x[%i] cache(ca) : memref<?xi32>, i32
  return
}

// -----

func.func @sub_byte(%x: memref<?xi4>, %i: index, %v: vector<2xi4>) {
  // expected-error @+1 {{pack them into i8}}
  gmem.store %v, %x[%i] : memref<?xi4>, vector<2xi4>
  return
}

// -----

func.func @shared(%x: memref<8xf32, #gpu.address_space<workgroup>>, %i: index) {
  // expected-error @+1 {{needs global memory}}
  %v = gmem.load %x[%i] : memref<8xf32, #gpu.address_space<workgroup>>, f32
  return
}

// -----

func.func @strided(%x: memref<?xf32, strided<[2]>>, %i: index) {
  // expected-error @+1 {{needs unit stride}}
  %v = gmem.load %x[%i] : memref<?xf32, strided<[2]>>, vector<2xf32>
  return
}

// -----

func.func @other_type(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{but the memref holds 'f32'}}
  %v = gmem.load %x[%i] : memref<?xf32>, i32
  return
}

// -----

func.func @scalable(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{needs a vector of fixed length}}
  %v = gmem.load %x[%i] : memref<?xf32>, vector<[4]xf32>
  return
}

// -----

func.func @zero_d(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{needs a scalar or a 1-D vector}}
  %v = gmem.load %x[%i] : memref<?xf32>, vector<f32>
  return
}

// -----

func.func @too_long(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{moves more than 4096 elements}}
  %v = gmem.load %x[%i] : memref<?xf32>, vector<1000000000000xf32>
  return
}

// -----

func.func @indices(%x: memref<?x?xf32>, %i: index) {
  // expected-error @+1 {{has 1 indices for a memref of rank 2}}
  %v = gmem.load %x[%i] : memref<?x?xf32>, f32
  return
}

// -----

func.func @alignment(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{a power of two, not 12}}
  %v = gmem.load %x[%i] {alignment = 12} : memref<?xf32>, f32
  return
}

// -----

func.func @offsets(%x: memref<?xf32>, %i: index, %o: vector<4xi32>) {
  // expected-error @+1 {{has 4 offsets}}
  %v = gmem.gather %x[%i] offsets %o : memref<?xf32>, vector<4xi32>, vector<8xf32>
  return
}

// -----

func.func @prefetch(%x: memref<?xf32>, %i: index) {
  // expected-error @+1 {{cannot prefetch with L2 priority 'evict_first'}}
  gmem.prefetch L2 %x[%i] l2(evict_first) : memref<?xf32>, f32
  return
}

// -----

func.func @policy() {
  // expected-error @+1 {{fraction must be above 0 and at most 1}}
  %p = gmem.policy evict_last {fraction = 1.5 : f32}
  return
}

// -----

func.func @view(%p: !llvm.ptr<3>) {
  // expected-error @+1 {{needs an !llvm.ptr or !llvm.ptr<1>}}
  %m = gmem.view %p[] : !llvm.ptr<3> to memref<4xf32>
  return
}

// -----

// expected-error @+1 {{takes a positive integer}}
func.func @multiple(%n: index {gmem.multiple_of = 0}) {
  return
}

// -----

func.func @expect(%p: i1, %n: i64) {
  // expected-error @+1 {{shows at most two values}}
  gmem.expect %p, "{0} {1} {2}" (%n, %n, %n)
  return
}
