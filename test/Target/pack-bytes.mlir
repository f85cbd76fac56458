// Four bytes that were computed apart go into a word by one permute.
// RUN: gmem-opt %s --emit=ptx | FileCheck %s --implicit-check-not=0x3340
// RUN: gmem-opt %s --emit=cubin -o /dev/null

gpu.module @m {
  // CHECK-COUNT-2: prmt.b32 {{.*}}, low, high, 0x6420;
  gpu.func @k(%x: memref<?xi8>, %i: index, %a: i8, %b: i8) kernel {
    %sum = arith.addi %a, %b : i8
    %product = arith.muli %a, %b : i8
    %rest = arith.subi %a, %b : i8
    %v = vector.from_elements %sum, %product, %rest, %a, %b, %rest, %sum, %product : vector<8xi8>
    gmem.store %v, %x[%i] {alignment = 8} : memref<?xi8>, vector<8xi8>
    gpu.return
  }
}
