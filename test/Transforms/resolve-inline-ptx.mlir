// RUN: gmem-opt %s --split-input-file --verify-diagnostics --gmem-resolve-inline-ptx | FileCheck %s
// RUN: gmem-opt %s --split-input-file --verify-diagnostics --gmem-resolve-inline-ptx=emulator \
// RUN:   | FileCheck %s --check-prefix=EMULATOR --implicit-check-not=inline_

// CHECK: gpu.module @m [#nvvm.target<chip = "sm_90", features = "+ptx88">]
gpu.module @m {
  // CHECK-LABEL: @text_that_only_computes
  // CHECK: llvm.inline_asm "{{.*}}neg.f16x2 $0, $1;{{.*}}", "=&r,r"
  func.func @text_that_only_computes(%v: vector<2xf16>) -> vector<2xf16> {
    // EMULATOR: arith.negf
    %r = gmem.inline_ptx "neg.f16x2 $0, $1;" (%v) : (vector<2xf16>) -> vector<2xf16> {
      %minus = arith.negf %v : vector<2xf16>
      gmem.yield %minus : vector<2xf16>
    }
    return %r : vector<2xf16>
  }

  // CHECK-LABEL: @memref_is_an_address
  // CHECK: llvm.inline_asm has_side_effects {{.*}}"l,b,~{memory}"
  func.func @memref_is_an_address(%x: memref<?xf32>, %p: i1) {
    gmem.inline_ptx "@$1 prefetch.L2 [$0];" (%x, %p) : (memref<?xf32>, i1) -> () { gmem.yield }
    return
  }

  // CHECK-LABEL: @effects_are_inferred
  // CHECK-COUNT-2: llvm.inline_asm has_side_effects
  func.func @effects_are_inferred(%w: i32) {
    gmem.inline_ptx "nanosleep.u32 9;" () : () -> () { gmem.yield }
    %r = gmem.inline_ptx "bar.sync 0; mov.b32 $0, $1;" (%w) : (i32) -> i32 {
      gpu.barrier
      gmem.yield %w : i32
    }
    return
  }

  // CHECK-LABEL: @other_chips_run_the_stand_in
  // CHECK-NEXT: return
  func.func @other_chips_run_the_stand_in() {
    gmem.inline_ptx volatile "trap;" () since "sm_100" : () -> () { gmem.yield }
    gmem.inline_ptx volatile "trap;" () since "sm_90a" : () -> () { gmem.yield }
    return
  }
}

// -----

gpu.module @m {
  func.func @unknown_chip() {
    // expected-error @+1 {{unknown chip 'hopper'}}
    gmem.inline_ptx "" () since "hopper" : () -> () { gmem.yield }
    return
  }
}
