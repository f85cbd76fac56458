// RUN: gmem-opt %s --gmem-infer-alignment | FileCheck %s

gpu.module @m {
  gpu.func @k(%x: memref<?xf32> {llvm.align = 64}, %m: memref<?x6xf32>, %n: index {gmem.multiple_of = 8}) kernel {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %thread = gpu.thread_id x
    %i = arith.muli %thread, %c4 : index
    // CHECK: gmem.load {{.*}}<0 mod 16>
    %ids = gmem.load %x[%i] : memref<?xf32>, f32
    scf.for %at = %c1 to %i step %n {
      // CHECK: gmem.load {{.*}}<4 mod 32>
      %loop = gmem.load %x[%at] : memref<?xf32>, f32
    }
    %aligned = memref.assume_alignment %m, 32 : memref<?x6xf32>
    %row = memref.subview %aligned[%thread, 0] [1, 6] [1, 1] : memref<?x6xf32> to memref<6xf32, strided<[1], offset: ?>>
    // CHECK: gmem.load {{.*}}<4 mod 8>
    %view = gmem.load %row[%c1] : memref<6xf32, strided<[1], offset: ?>>, f32
    // CHECK: gmem.load
    // CHECK-NOT: proven
    %unknown = gmem.load %m[%c4, %c4] : memref<?x6xf32>, f32
    gpu.return
  }
}
