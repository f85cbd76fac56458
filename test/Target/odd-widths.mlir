// Integers whose width PTX has no type for.
// RUN: gmem-opt %s --emit=ptx | FileCheck %s
// RUN: gmem-opt %s --emit=cubin -o /dev/null

gpu.module @m {
  // CHECK: .global {{.*}} .u32 lone{{.*}} = 3;
  memref.global "private" @lone : memref<i24> = dense<3>
  gpu.func @global(%x: memref<i24>) kernel {
    %lone = memref.get_global @lone : memref<i24>
    %old = memref.load %lone[] : memref<i24>
    %new = memref.load %x[] : memref<i24>
    memref.store %new, %lone[] : memref<i24>
    memref.store %old, %x[] : memref<i24>
    gpu.return
  }
  // CHECK-LABEL: .entry spare_bits_are_ignored(
  // CHECK: and.b{{.*}}, 15;
  gpu.func @spare_bits_are_ignored(%x: memref<i4>, %y: memref<i32>) kernel {
    %nibble = memref.load %x[] : memref<i4>
    %word = arith.extui %nibble : i4 to i32
    memref.store %word, %y[] : memref<i32>
    gpu.return
  }
  // ptxas 13 may drop the sign of zero from a converted bit's negation.
  // CHECK-LABEL: .entry bit_is_chosen_and_not_converted(
  // CHECK-NOT: cvt.rn.f64
  // CHECK: selp.f64
  gpu.func @bit_is_chosen_and_not_converted(%y: memref<f64>, %bit: i1) kernel {
    %number = arith.uitofp %bit : i1 to f64
    %negated = arith.negf %number : f64
    memref.store %negated, %y[] : memref<f64>
    gpu.return
  }
}
