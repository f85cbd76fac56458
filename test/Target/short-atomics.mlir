// A 16-bit atomic names its own two bytes, and never the enclosing word.
// RUN: gmem-opt %s --chip=sm_90 --emit=ptx --raise=false | FileCheck %s --check-prefixes=CHECK,SM90 --implicit-check-not=cas.b32
// RUN: gmem-opt %s --chip=sm_75 --emit=ptx --raise=false | FileCheck %s --check-prefixes=CHECK,SM75 --implicit-check-not=cas.b32
// RUN: gmem-opt %s --chip=sm_75 --emit=ptx | FileCheck %s --check-prefix=RAISED --implicit-check-not=cas.b32
// RAISED: atom.relaxed.gpu.cas.b16
// RUN: gmem-opt %s --chip=sm_75 --emit=cubin -o /dev/null

gpu.module @m {
  // CHECK-LABEL: .entry integer(
  // CHECK: atom.acq_rel.sys.cas.b16
  gpu.func @integer(%x: memref<i16>, %v: i16) kernel {
    %old = memref.atomic_rmw andi %v, %x[] : (i16, memref<i16>) -> i16
    gpu.return
  }
  // CHECK-LABEL: .entry half_sum(
  // CHECK: atom.global.add.noftz.f16
  gpu.func @half_sum(%x: memref<f16>, %v: f16) kernel {
    %old = memref.atomic_rmw addf %v, %x[] : (f16, memref<f16>) -> f16
    gpu.return
  }
  // CHECK-LABEL: .entry bfloat_sum(
  // SM90: atom.global.add.noftz.bf16
  // SM75: atom.acq_rel.sys.cas.b16
  gpu.func @bfloat_sum(%x: memref<bf16>, %v: bf16) kernel {
    %old = memref.atomic_rmw addf %v, %x[] : (bf16, memref<bf16>) -> bf16
    gpu.return
  }
  // CHECK-LABEL: .entry generic(
  // CHECK: atom.acq_rel.sys.cas.b16
  gpu.func @generic(%x: memref<f16>) kernel {
    %old = memref.generic_atomic_rmw %x[] : memref<f16> {
    ^bb0(%now: f16):
      %square = arith.mulf %now, %now : f16
      memref.atomic_yield %square : f16
    }
    gpu.return
  }
}
