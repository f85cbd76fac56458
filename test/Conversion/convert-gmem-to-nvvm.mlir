// RUN: gmem-opt %s --split-input-file --verify-diagnostics --convert-gmem-to-nvvm | FileCheck %s

// CHECK-LABEL: @fill_is_tied_to_the_results
// CHECK: llvm.inline_asm has_side_effects {{.*}}"@$3 ld.global.v2.b32 {$0, $1}, [$2+8];", "=r,=r,l,b,0,1,~{memory}" %arg0, %arg1, %arg2, %arg3
// CHECK-COUNT-2: llvm.extractvalue
func.func @fill_is_tied_to_the_results(%a: i64, %p: i1, %x: i32, %y: i32) {
  %w:2 = gmem.ld 8 %a[8] if %p else (%x, %y : i32, i32) : i32, i32
  return
}

// CHECK-LABEL: @width_and_sign_pick_the_type
// CHECK: "ld.global.u8 $0, [$1];"
// CHECK: "ld.global.s16 $0, [$1+-2];"
// CHECK: "ld.global.v2.b64 {$0, $1}, [$2];", "=l,=l,l,
func.func @width_and_sign_pick_the_type(%a: i64) {
  %byte = gmem.ld 1 %a[0] : i32
  %short = gmem.ld 2 %a[-2] {sign_extend} : i32
  %long:2 = gmem.ld 16 %a[0] : i64, i64
  return
}

// CHECK-LABEL: @hints_come_in_the_order_of_ptx
// CHECK: "ld.global.cg.nc.L2::128B.b32 $0, [$1];"
// CHECK: "ld.acquire.gpu.global.L1::evict_last.L2::cache_hint.b32 $0, [$1], $2;"
func.func @hints_come_in_the_order_of_ptx(%a: i64, %policy: i64) {
  %x = gmem.ld 4 %a[0] cache(cg) read_only prefetch(128) : i32
  %y = gmem.ld 4 %a[0] l1(evict_last) policy(%policy) order(acquire) scope(gpu) : i32
  return
}

// CHECK-LABEL: @store_takes_policy_and_predicate
// CHECK: has_side_effects {{.*}}"@$3 st.global.L2::cache_hint.b16 [$0+6], $1, $2;", "l,r,l,b,~{memory}" %arg0, %arg1, %arg2, %arg3
func.func @store_takes_policy_and_predicate(%a: i64, %w: i32, %policy: i64, %p: i1) {
  gmem.st 2 %w to %a[6] if %p policy(%policy) : i32
  return
}

// CHECK-LABEL: @prefetch_names_a_level_or_a_priority
// CHECK: "prefetch.global.L1 [$0];"
// CHECK: "@$1 prefetch.global.L2::evict_last [$0+32];"
func.func @prefetch_names_a_level_or_a_priority(%a: i64, %p: i1) {
  gmem.pf L1 %a[0]
  gmem.pf L2 %a[32] if %p l2(evict_last)
  return
}

// CHECK-LABEL: @one_lane_prefetches_a_sector
// CHECK: @!$1 bra.uni DONE; elect.sync {{.*}} add.s64 at, $0, 32; {{.*}} cp.async.bulk.prefetch.L2.global [at], 16;
func.func @one_lane_prefetches_a_sector(%a: i64, %p: i1) {
  gmem.pf L2 %a[32] if %p {gmem.sector}
  return
}

// CHECK-LABEL: @policy_has_no_side_effects
// CHECK: llvm.inline_asm "createpolicy.fractional.L2::evict_last.L2::evict_first.b64 $0, 0f3E800000;", "=l"
func.func @policy_has_no_side_effects() {
  %keep = gmem.policy evict_last else evict_first {fraction = 0.25 : f32}
  return
}

// CHECK-LABEL: @short_conversion_is_truncated_from_a_word
// CHECK: llvm.inline_asm "cvt.rzi.s64.f64 $0, $1;", "=l,d"
// CHECK-NEXT: %[[WORD:.*]] = llvm.inline_asm "cvt.rzi.u8.f16 $0, $1;", "=r,h"
// CHECK-NEXT: llvm.trunc %[[WORD]] : i32 to i8
func.func @short_conversion_is_truncated_from_a_word(%d: f64, %h: f16) {
  %long = gmem.cvt %d : f64 to i64
  %byte = gmem.cvt unsigned %h : f16 to i8
  return
}

// CHECK-LABEL: @emulator_ops_are_erased
// CHECK-NEXT: return
func.func @emulator_ops_are_erased(%a: i64, %p: i1) {
  gmem.expect %p, "holds"
  gmem.request 0 (%a)
  return
}

// CHECK-LABEL: @hint_raises_the_ptx_version
// CHECK-SAME: features = "+ptx74"
gpu.module @hint_raises_the_ptx_version [#nvvm.target<chip = "sm_75">] {
  func.func @f(%a: i64) {
    %w = gmem.ld 4 %a[0] l1(no_allocate) : i32
    return
  }
}

// -----

func.func @instruction_that_the_chip_lacks_is_refused(%a: i64) {
  // expected-error @+1 {{uses a 256-bit access, which sm_90 lacks; it needs sm_100}}
  %w:4 = gmem.ld 32 %a[0] : i64, i64, i64, i64
  return
}

// -----

func.func @access_that_is_not_legalized_is_refused(%x: memref<f32>) {
  // expected-error @+1 {{is not one instruction; run -gmem-legalize first}}
  %v = gmem.load %x[] : memref<f32>, f32
  return
}

// -----

// CHECK-LABEL: @atomics_and_fences
// CHECK: "@$3 red.relaxed.gpu.global.add.noftz.v2.bf16x2 [$0+8], {$1, $2};"
// CHECK: "atom.acquire.cta.shared.min.s32 $0, [$1], $2;"
// CHECK: "red.relaxed.gpu.global.max.noftz.v2.f16 [$0], {$1, $2};", "l,h,h,~{memory}"
// CHECK: "fence.acq_rel.gpu;", "~{memory}"
// CHECK: "fence.sc.sys;"
func.func @atomics_and_fences(%a: i64, %p: i1, %w: i32) {
  gmem.atom add 8 of bf16 %w, %w to %a[8] if %p : i32, i32
  %old = gmem.atom minsi 4 of i32 %w to shared %a[0] order(acquire) scope(cta) : i32 -> i32
  gmem.atom maxnumf 4 of f16 %w to %a[0] : i32
  gmem.fence
  gmem.fence order(seq_cst) scope(sys)
  return
}

// -----

func.func @product_is_no_instruction(%a: i64, %w: i32) {
  // expected-error @+1 {{is no instruction of PTX; use 'gmem.atomic'}}
  gmem.atom mul 4 of i32 %w to %a[0] : i32
  return
}

// -----

gpu.module @old [#nvvm.target<chip = "sm_80">] {
  func.func @vector_atomic_needs_sm_90(%a: i64, %w: i32) {
    // expected-error @+1 {{uses an atomic on a vector}}
    gmem.atom add 8 of f32 %w, %w to %a[0] : i32, i32
    return
  }
}
