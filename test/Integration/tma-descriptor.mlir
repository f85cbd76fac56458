// The host describes a view, and a kernel loads a box of it by TMA. The emulator has no TMA.
// RUN: gmem-opt %s --gmem-lower-to-nvvm-pipeline=cubin-chip=sm_90 | FileCheck %s --check-prefix=HOST
// RUN: %if cuda %{ %gmem-run %s | FileCheck %s %} %else %{ not %gmem-run %s 2>&1 | FileCheck %s --check-prefix=EMULATOR %}

// HOST: llvm.mlir.global private @box() {addr_space = 3
// HOST: %[[MAP:.*]] = llvm.call @mgpuTensorMapEncodeTiledMemref
// HOST: gpu.launch_func {{.*}}%[[MAP]] : !llvm.ptr
// EMULATOR: tma-descriptor.mlir:{{[0-9]+}}:{{[0-9]+}}: error: the emulator cannot run

!box = memref<2x32xi32, #gpu.address_space<workgroup>>
!map = !nvgpu.tensormap.descriptor<tensor = !box, swizzle = none, l2promo = none, oob = zero, interleave = none>
!barrier = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!view = memref<7x64xi32, strided<[64, 1], offset: 64>>

memref.global "private" @box : !box = uninitialized {alignment = 128}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c32 = arith.constant 32 : index
  %c512 = arith.constant 512 : index
  %numbers = memref.alloca() : memref<512xi32>
  scf.for %i = %c0 to %c512 step %c1 {
    %number = arith.index_cast %i : index to i32
    memref.store %number, %numbers[%i] : memref<512xi32>
  }
  %flat = gpu.alloc() : memref<512xi32>
  %out = gpu.alloc() : memref<2x32xi32>
  gpu.memcpy %flat, %numbers : memref<512xi32>, memref<512xi32>
  %view = memref.reinterpret_cast %flat to offset: [64], sizes: [7, 64], strides: [64, 1]
      : memref<512xi32> to !view
  %any = memref.cast %view : !view to memref<*xi32>
  %map = nvgpu.tma.create.descriptor %any box[%c2, %c32] : memref<*xi32> -> !map

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1) {
    %box = memref.get_global @box : !box
    %barrier = nvgpu.mbarrier.create -> !barrier
    %is_first = arith.cmpi eq, %t, %c0 : index
    scf.if %is_first {
      %bytes = arith.constant 256 : index
      nvgpu.mbarrier.init %barrier[%c0], %c1 : !barrier
      nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}
      nvgpu.mbarrier.arrive.expect_tx %barrier[%c0], %bytes : !barrier
      // The coordinates start with the innermost.
      nvgpu.tma.async.load %map[%c32, %c2], %barrier[%c0] to %box : !map, !barrier -> !box
    }
    gpu.barrier
    %even = arith.constant false
    %patience = arith.constant 10000000 : index
    nvgpu.mbarrier.try_wait.parity %barrier[%c0], %even, %patience : !barrier
    scf.for %row = %c0 to %c2 step %c1 {
      %v = memref.load %box[%row, %t] : !box
      memref.store %v, %out[%row, %t] : memref<2x32xi32>
    }
    gpu.terminator
  }

  %host = memref.alloca() : memref<2x32xi32>
  gpu.memcpy %host, %out : memref<2x32xi32>, memref<2x32xi32>
  %pad = arith.constant 0 : i32
  %corner = vector.transfer_read %host[%c0, %c0], %pad : memref<2x32xi32>, vector<2x2xi32>
  // CHECK: ( ( 224, 225 ), ( 288, 289 ) )
  vector.print %corner : vector<2x2xi32>
  gpu.dealloc %flat : memref<512xi32>
  gpu.dealloc %out : memref<2x32xi32>
  return
}
