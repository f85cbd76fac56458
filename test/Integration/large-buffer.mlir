// An element past the 2^32nd.
//
// RUN: %gmem-run %s | FileCheck %s
// CHECK: near 1, far 2

func.func @main() {
  %c1 = arith.constant 1 : index
  %x = gpu.alloc() : memref<4294967304xi8>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%nx = %c1, %ny = %c1, %nz = %c1) {
    %distance = arith.constant 4294967296 : index
    %far = arith.addi %tx, %distance : index
    %ones = arith.constant dense<1> : vector<8xi8>
    %twos = arith.constant dense<2> : vector<8xi8>
    gmem.store %ones, %x[%tx] : memref<4294967304xi8>, vector<8xi8>
    vector.transfer_write %twos, %x[%far] : vector<8xi8>, memref<4294967304xi8>
    %a = memref.load %x[%tx] : memref<4294967304xi8>
    %b = memref.load %x[%far] : memref<4294967304xi8>
    %wide_a = arith.extui %a : i8 to i32
    %wide_b = arith.extui %b : i8 to i32
    gpu.printf "near %d, far %d\n", %wide_a, %wide_b : i32, i32
    gpu.terminator
  }
  return
}
