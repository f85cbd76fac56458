// A host program with what it may use, and a kernel with what the emulator must.
//
// RUN: %gmem-run %s | FileCheck %s
// RUN: %gmem-run %s --index32 | FileCheck %s

func.func @twice(%v: i32) -> i32 {
  %r, %ok = warp.shuffle idx %v, %v {width = 1} : i32
  %sum = arith.addi %r, %v : i32
  return %sum : i32
}

func.func private @printMemrefI32(memref<*xi32>)

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %bytes = arith.constant 96 : i32

  // 12 blocks of 18 threads each add twice the x of their mirror image.
  %total = memref.alloc() : memref<2xi32>
  memref.store %zero, %total[%c0] : memref<2xi32>
  memref.store %zero, %total[%c1] : memref<2xi32>
  %any = memref.cast %total : memref<2xi32> to memref<*xi32>
  gpu.host_register %any : memref<*xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c3, %gz = %c2)
      threads(%tx, %ty, %tz) in (%nx = %c3, %ny = %c2, %nz = %c3) dynamic_shared_memory_size %bytes {
    %raw = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %tile = memref.view %raw[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<3x2x3xi32, #gpu.address_space<workgroup>>
    %x = arith.index_cast %tx : index to i32
    memref.store %x, %tile[%tx, %ty, %tz] : memref<3x2x3xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %mirror = arith.subi %c2, %tx : index
    %other = memref.load %tile[%mirror, %ty, %tz] : memref<3x2x3xi32, #gpu.address_space<workgroup>>
    %v = func.call @twice(%other) : (i32) -> i32
    %old = memref.atomic_rmw addi %v, %total[%c1] : (i32, memref<2xi32>) -> i32
    gpu.terminator
  }
  // CHECK: [0, 432]
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  gpu.host_unregister %any : memref<*xi32>
  memref.dealloc %total : memref<2xi32>

  // A buffer of no elements is a null pointer on a GPU.
  %empty = gpu.alloc(%c0) : memref<?xi32>
  gpu.memset %empty, %zero : memref<?xi32>, i32
  gpu.memcpy %empty, %empty : memref<?xi32>, memref<?xi32>
  gpu.dealloc %empty : memref<?xi32>

  // An offset past 2^31 bytes, from 32-bit indices, with async ops.
  %t0 = gpu.wait async
  %large, %t1 = gpu.alloc async [%t0] () : memref<32769x65536xi8>
  %t2 = gpu.launch async [%t1] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%nx = %c1, %ny = %c1, %nz = %c1) {
    %last = arith.constant 32768 : i32
    %row = arith.index_cast %last : i32 to index
    %v = arith.trunci %seven : i32 to i8
    gmem.store %v, %large[%row, %c0] : memref<32769x65536xi8>, i8
    %back = memref.load %large[%row, %c0] : memref<32769x65536xi8>
    %wide = arith.extui %back : i8 to i32
    %real = arith.uitofp %back : i8 to f32
    %log = math.log %real : f32
    gpu.printf "byte %d, log %.3f, 100%%\n", %wide, %log : i32, f32
    gpu.terminator
  }
  %t3 = gpu.dealloc async [%t2] %large : memref<32769x65536xi8>
  // CHECK: byte 7, log 1.946, 100%
  gpu.wait [%t3]
  return
}
