// The pipeline takes the options of upstream's gpu-lower-to-nvvm-pipeline.
//
// DEFINE: %{opt} = gmem-opt %s --gmem-lower-to-nvvm-pipeline
// RUN: %{opt}="cubin-chip=sm_80 cubin-features=+ptx80 cubin-format=isa opt-level=2 index-bitwidth=64 \
// RUN:   cubin-triple=nvptx64-nvidia-cuda allow-pattern-rollback=0" | FileCheck %s --check-prefix=PTX
// RUN: %{opt}="cubin-chip=sm_80 cubin-features=+ptx80 cubin-format=fatbin" | FileCheck %s --check-prefix=PTX
// PTX: assembly = "{{.*}}.version 8.0{{.*}}.target sm_80
//
// RUN: %{opt}="cubin-format=bin opt-level=1 ptxas-cmd-options='--maxrregcount 40'" | FileCheck %s --check-prefix=CUBIN
// CUBIN: bin = "\7FELF{{.*}}-maxrregcount 40 {{.*}}-O 1
//
// RUN: %{opt}="kernel-bare-ptr-calling-convention host-bare-ptr-calling-convention" | FileCheck %s --check-prefix=BARE
// BARE: gpu.launch_func {{.*}} args(%{{[0-9a-z]+}} : !llvm.ptr)
//
// RUN: %{opt}=index-bitwidth=32 --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=NARROW
// NARROW: gmem-narrow-index
//
// RUN: not %{opt}=cubin-format=llvm 2>&1 | FileCheck %s --check-prefix=LLVM
// LLVM: error: a gpu.binary cannot hold LLVM IR
// RUN: not %{opt}=opt-level=4 2>&1 | FileCheck %s --check-prefix=LEVEL
// LEVEL: opt-level option: Cannot find option named '4'
// RUN: not %{opt}=cubin-features=+ptx79 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: stock-options.mlir:{{.*}} error: unknown PTX version '+ptx79'
// RUN: not %{opt}=cubin-features=fast 2>&1 | FileCheck %s --check-prefix=FEATURES
// FEATURES: error: the features 'fast' name no PTX version
// RUN: not %{opt}=ptxas-cmd-options=--nonsense 2>&1 | FileCheck %s --check-prefix=PTXAS
// PTXAS: error: {{.*}}nonsense

func.func @main(%x: memref<4xindex>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%nx = %c1, %ny = %c1, %nz = %c1) {
    memref.store %t, %x[%t] : memref<4xindex>
    gpu.terminator
  }
  return
}
