// RUN: %gmem-run %s --bare-pointers | FileCheck %s

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1.0 : f32
  %x = gpu.alloc() : memref<8xf32>
  gpu.memset %x, %one : memref<8xf32>, f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%nx = %c2, %ny = %c1, %nz = %c1) {
    %at = memref.extract_aligned_pointer_as_index %x : memref<8xf32> -> index
    %address = arith.index_cast %at : index to i64
    %p = llvm.inttoptr %address : i64 to !llvm.ptr
    %pitch = arith.constant 5 : index
    %rows = gmem.view %p[%c2] strides [%pitch] : !llvm.ptr to memref<?x3xf32, strided<[?, 1]>>
    %v = arith.constant dense<[2.0, 3.0, 4.0]> : vector<3xf32>
    gmem.store %v, %rows[%tx, %c0] : memref<?x3xf32, strided<[?, 1]>>, vector<3xf32>
    gpu.terminator
  }
  %host = memref.alloc() : memref<8xf32>
  gpu.memcpy %host, %x : memref<8xf32>, memref<8xf32>
  %all = vector.load %host[%c0] : memref<8xf32>, vector<8xf32>
  // CHECK: ( 2, 3, 4, 1, 1, 2, 3, 4 )
  vector.print %all : vector<8xf32>
  memref.dealloc %host : memref<8xf32>
  return
}
