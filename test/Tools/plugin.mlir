// REQUIRES: build-tree
// DEFINE: %{opt} = %mlir/bin/mlir-opt --load-dialect-plugin=%build/lib/GMemPlugin.so \
// DEFINE:   --load-pass-plugin=%build/lib/GMemPlugin.so
// RUN: cd / && %{opt} %s --pass-pipeline='builtin.module(gmem-lower-to-nvvm-pipeline{format=ptx})' \
// RUN:   | FileCheck %s
//
// The stock pipeline lowers our ops after one pass.
// RUN: %{opt} %s | FileCheck %s --check-prefix=PARSED
// RUN: %{opt} %s --pass-pipeline='builtin.module(gmem-lower-ops{chip=sm_90},gpu-lower-to-nvvm-pipeline{cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa})' \
// RUN:   | FileCheck %s

// PARSED: warp.reduce add
// CHECK: gpu.binary @m
// CHECK-SAME: ld.global.cg.v4.b32
// CHECK-SAME: shfl.sync.bfly
gpu.module @m {
  gpu.func @k(%p: !llvm.ptr, %n: index) kernel {
    %x = gmem.view %p[%n] : !llvm.ptr to memref<?xf16>
    %i = gpu.thread_id x
    %v = gmem.load %x[%i] valid %n cache(cg) : memref<?xf16>, vector<8xf16>
    %r = warp.reduce add %v : vector<8xf16>
    warp.store blocked %r, %x[%n] : memref<?xf16>, vector<8xf16>
    gpu.return
  }
}
