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

// -----

func.func @atomic_load_ordering(%x: memref<i32>) {
  // expected-error @+1 {{ordering 'acq_rel' is for atomics or fences; use acquire}}
  %v = gmem.load %x[] order(acq_rel) scope(gpu) : memref<i32>, i32
  return
}

// -----

func.func @atomic_kind_of_integers(%x: memref<f32>, %v: f32) {
  // expected-error @+1 {{cannot apply 'xor' to 'f32'; use add, mul, minnumf}}
  %old = gmem.atomic xor %v, %x[] : memref<f32>, f32
  return
}

// -----

func.func @atomic_kind_of_floats(%x: memref<i32>, %v: i32) {
  // expected-error @+1 {{cannot apply 'maxnumf' to 'i32'; use add, mul, minsi}}
  %old = gmem.atomic maxnumf %v, %x[] : memref<i32>, i32
  return
}

// -----

func.func @atomic_sum_of_float8(%x: memref<f8E5M2>, %v: f8E5M2) {
  // expected-error @+1 {{keep sums in 16 bits or more}}
  %old = gmem.atomic add %v, %x[] : memref<f8E5M2>, f8E5M2
  return
}

// -----

func.func @volatile_atomic(%x: memref<i32>, %v: i32) {
  // expected-error @+1 {{cannot have the ordering 'volatile'}}
  %old = gmem.compare_exchange %v to %v, %x[] order(volatile) : memref<i32>, i32
  return
}

// -----

func.func @private_atomic(%x: memref<i32, 5>, %v: i32) {
  // expected-error @+1 {{needs global or shared memory}}
  %old = gmem.atomic add %v, %x[] : memref<i32, 5>, i32
  return
}

// -----

func.func @relaxed_fence() {
  // expected-error @+1 {{orders nothing with 'relaxed'}}
  gmem.fence order(relaxed)
  return
}

// -----

func.func @red_that_acquires(%a: i64, %w: i32) {
  // expected-error @+1 {{needs a result for each register}}
  gmem.atom add 4 of i32 %w to %a[0] order(acquire) : i32
  return
}

// -----

func.func @too_few_registers(%a: i64, %w: i32) {
  // expected-error @+1 {{needs registers of type 'i32' that hold 16 bytes}}
  gmem.atom add 16 of f32 %w to %a[0] : i32
  return
}

// -----

func.func @saturate_changes_length(%v: vector<4xf32>) {
  // expected-error @+1 {{same shape}}
  %r = gmem.saturate %v : vector<4xf32> to vector<2xf16>
  return
}

// -----

func.func @philox_without_rounds(%key: vector<2xi32>, %counter: vector<4xi32>) {
  // expected-error @+1 {{minimum value is 1}}
  %r = gmem.philox %key, %counter {rounds = 0}
  return
}

// -----

func.func @ptx_names_no_register(%w: i32) {
  // expected-error @+1 {{has 1 results and operands, so each '$' must be followed by a number below that}}
  gmem.inline_ptx "nanosleep.u32 $1;" (%w) : (i32) -> () { gmem.yield }
  return
}

// -----

func.func @ptx_of_a_byte(%b: i8) {
  // expected-error @+1 {{has no register for 'i8'}}
  gmem.inline_ptx "" (%b) : (i8) -> () { gmem.yield }
  return
}

// -----

func.func @stand_in_of_another_type(%w: i32) {
  // expected-error @+1 {{needs a stand-in that ends in a 'gmem.yield' of its result types}}
  %r = gmem.inline_ptx "" () : () -> f32 { gmem.yield %w : i32 }
  return
}

// -----

func.func @ptx_without_semicolon() {
  // expected-error @+1 {{lacks its ';'}}
  gmem.inline_ptx "trap // stop;" () : () -> () { gmem.yield }
  return
}

// -----

func.func @ptx_with_open_brace() {
  // expected-error @+1 {{braces do not match}}
  gmem.inline_ptx "{ trap;" () : () -> () { gmem.yield }
  return
}
