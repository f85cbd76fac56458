// RUN: gmem-opt %s --canonicalize --cse --control-flow-sink --loop-invariant-code-motion | FileCheck %s
// RUN: gmem-opt %s --emit=llvm | FileCheck %s --check-prefix=LLVM

gpu.module @m {
  // CHECK-LABEL: @neither_sunk_nor_merged
  // CHECK-COUNT-2: warp.shuffle
  // CHECK-NEXT: warp.reduce
  // CHECK-NEXT: warp.ballot
  // CHECK-NEXT: warp.load
  // CHECK-NEXT: scf.if
  // LLVM: define {{.*}} @neither_sunk_nor_merged({{.*}} #[[ATTRIBUTES:[0-9]+]]
  // LLVM: attributes #[[ATTRIBUTES]] = { convergent
  func.func @neither_sunk_nor_merged(%x: memref<?xi32>, %i: index, %v: i32, %p: i1) {
    %a, %ok = warp.shuffle xor %v, %v : i32
    %b, %ok2 = warp.shuffle xor %v, %v : i32
    %unused, %ok3 = warp.shuffle up %v, %v : i32
    %c = warp.reduce add %v : i32
    %d = warp.ballot %p
    %e = warp.load striped %x[%i] : memref<?xi32>, i32
    scf.if %p {
      %all = vector.from_elements %a, %b, %c, %d, %e : vector<5xi32>
      gmem.store %all, %x[%i] : memref<?xi32>, vector<5xi32>
    }
    return
  }

  // CHECK-LABEL: @not_hoisted
  // CHECK-NEXT: scf.for
  // CHECK-NEXT: warp.scan
  func.func @not_hoisted(%x: memref<?xi32>, %n: index, %m: index, %v: i32) {
    scf.for %i = %n to %m step %n {
      %r, %total = warp.scan inclusive add %v : i32
      gmem.store %r, %x[%i] : memref<?xi32>, i32
    }
    return
  }
}
