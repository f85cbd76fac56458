// Raised linalg ops launch themselves at every length, and give what loops on the host give.
//
// REQUIRES: build-tree
// RUN: gmem-opt %s --convert-linalg-to-warp | %gmem-run | FileCheck %s

func.func @on_gpu(%x: memref<?x?xf32>, %w: memref<?xf32>, %shares: memref<?x?xf32>,
                  %sums: memref<?xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<?x?xf32>) outs(%shares : memref<?x?xf32>)
  linalg.matvec ins(%x, %w : memref<?x?xf32>, memref<?xf32>) outs(%sums : memref<?xf32>)
  return
}

func.func @draw(%i: index, %j: index) -> f32 {
  %number = affine.apply affine_map<(i, j) -> ((i * 3 + j * 5 + j floordiv 11) mod 7 - 3)>(%i, %j)
  %whole = arith.index_cast %number : index to i32
  %real = arith.sitofp %whole : i32 to f32
  return %real : f32
}

func.func @check(%m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = arith.constant 0 : i32
  %zero = arith.constant 0.0 : f64
  %start = arith.constant 5.0 : f32
  %tolerance = arith.constant 1.0e-5 : f64
  %x = gpu.alloc host_shared (%m, %n) : memref<?x?xf32>
  %shares = gpu.alloc host_shared (%m, %n) : memref<?x?xf32>
  %w = gpu.alloc host_shared (%n) : memref<?xf32>
  %sums = gpu.alloc host_shared (%m) : memref<?xf32>
  scf.for %i = %c0 to %m step %c1 {
    memref.store %start, %sums[%i] : memref<?xf32>
    scf.for %j = %c0 to %n step %c1 {
      %v = func.call @draw(%i, %j) : (index, index) -> f32
      %weight = func.call @draw(%j, %j) : (index, index) -> f32
      memref.store %v, %x[%i, %j] : memref<?x?xf32>
      memref.store %weight, %w[%j] : memref<?xf32>
    }
  }
  func.call @on_gpu(%x, %w, %shares, %sums)
      : (memref<?x?xf32>, memref<?xf32>, memref<?x?xf32>, memref<?xf32>) -> ()

  %right = scf.for %i = %c0 to %m step %c1 iter_args(%before = %none) -> i32 {
    %dot, %total = scf.for %j = %c0 to %n step %c1 iter_args(%d = %start, %t = %zero) -> (f32, f64) {
      %v = memref.load %x[%i, %j] : memref<?x?xf32>
      %weight = memref.load %w[%j] : memref<?xf32>
      %next = math.fma %v, %weight, %d : f32
      %wide = arith.extf %v : f32 to f64
      %power = math.exp %wide : f64
      %more = arith.addf %t, %power : f64
      scf.yield %next, %more : f32, f64
    }
    %sum = memref.load %sums[%i] : memref<?xf32>
    %is_equal = arith.cmpf oeq, %sum, %dot : f32
    %all = scf.for %j = %c0 to %n step %c1 iter_args(%so_far = %is_equal) -> i1 {
      %v = memref.load %x[%i, %j] : memref<?x?xf32>
      %share = memref.load %shares[%i, %j] : memref<?x?xf32>
      %wide = arith.extf %v : f32 to f64
      %actual = arith.extf %share : f32 to f64
      %log_share = math.log %actual : f64
      %log_total = math.log %total : f64
      %back = arith.addf %log_share, %log_total : f64
      %error = arith.subf %back, %wide : f64
      %size = math.absf %error : f64
      %is_close = arith.cmpf olt, %size, %tolerance : f64
      %both = arith.andi %so_far, %is_close : i1
      scf.yield %both : i1
    }
    %one = arith.extui %all : i1 to i32
    %after = arith.addi %before, %one : i32
    scf.yield %after : i32
  }
  vector.print %right : i32
  return
}

// Each line is the number of rows that are right.
// CHECK: {{^}}300{{$}}
// CHECK-NEXT: {{^}}33{{$}}
// CHECK-NEXT: {{^}}5{{$}}
// CHECK-NEXT: {{^}}3{{$}}
// CHECK-NEXT: {{^}}2{{$}}
func.func @main() {
  %cases = arith.constant dense<[[300, 1], [33, 77], [5, 1031], [3, 20011], [2, 300007]]> : vector<5x2xindex>
  %table = memref.alloca() : memref<5x2xindex>
  %c0 = arith.constant 0 : index
  vector.transfer_write %cases, %table[%c0, %c0] : vector<5x2xindex>, memref<5x2xindex>
  affine.for %i = 0 to 5 {
    %m = affine.load %table[%i, 0] : memref<5x2xindex>
    %n = affine.load %table[%i, 1] : memref<5x2xindex>
    func.call @check(%m, %n) : (index, index) -> ()
  }
  return
}
