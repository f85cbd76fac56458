// ptxas 13 converts a float whose register a narrower store names.
// RUN: gmem-opt %s --emit=ptx | FileCheck %s
// RUN: gmem-opt %s --emit=cubin -o /dev/null

gpu.module @m {
  // CHECK-LABEL: .entry part_goes_through_a_copy(
  // CHECK: add.rn.f32 [[SUM:%r[0-9]+]]
  // CHECK: mov.b32 %bits0, [[SUM]];
  // CHECK-NEXT: st.global.b16 [{{.*}}], %bits0;
  // CHECK: st.global.b32 [{{.*}}], [[SUM]];
  gpu.func @part_goes_through_a_copy(%x: memref<i16>, %y: memref<f32>, %f: f32) kernel {
    %sum = arith.addf %f, %f : f32
    %bits = arith.bitcast %sum : f32 to i32
    %low = arith.trunci %bits : i32 to i16
    memref.store %low, %x[] : memref<i16>
    memref.store %sum, %y[] : memref<f32>
    gpu.return
  }
}
