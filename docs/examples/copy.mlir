// Copies any number of f16 elements, at any address, eight a thread.
//
// RUN: %gmem-run %s | FileCheck %s
// CHECK: ( 0, 1, 2, 3 )
// CHECK-NEXT: ( 995, 996, -1, -1 )

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @copy(%x: memref<?xf16>, %y: memref<?xf16>) kernel {
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %thread = gpu.global_id x
      %i = arith.muli %thread, %c8 : index
      %size = memref.dim %x, %c0 : memref<?xf16>
      %left = arith.subi %size, %i : index
      %v = gmem.load %x[%i] valid %left : memref<?xf16>, vector<8xf16>
      gmem.store %v, %y[%i] valid %left : memref<?xf16>, vector<8xf16>
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    %c995 = arith.constant 995 : index
    %size = arith.constant 997 : index
    %room = arith.constant 1000 : index
    %unset = arith.constant -1.0 : f16

    %input = memref.alloc(%size) : memref<?xf16>
    scf.for %i = %c0 to %size step %c1 {
      %integer = arith.index_cast %i : index to i32
      %value = arith.sitofp %integer : i32 to f16
      memref.store %value, %input[%i] : memref<?xf16>
    }
    %x = gpu.alloc(%size) : memref<?xf16>
    %y = gpu.alloc(%room) : memref<?xf16>
    gpu.memcpy %x, %input : memref<?xf16>, memref<?xf16>
    gpu.memset %y, %unset : memref<?xf16>, f16

    gpu.launch_func @kernels::@copy blocks in (%c1, %c1, %c1)
        threads in (%c128, %c1, %c1) args(%x : memref<?xf16>, %y : memref<?xf16>)

    %output = memref.alloc(%room) : memref<?xf16>
    gpu.memcpy %output, %y : memref<?xf16>, memref<?xf16>
    %first = vector.load %output[%c0] : memref<?xf16>, vector<4xf16>
    %last = vector.load %output[%c995] : memref<?xf16>, vector<4xf16>
    vector.print %first : vector<4xf16>
    vector.print %last : vector<4xf16>

    gpu.dealloc %x : memref<?xf16>
    gpu.dealloc %y : memref<?xf16>
    memref.dealloc %input : memref<?xf16>
    memref.dealloc %output : memref<?xf16>
    return
  }
}
