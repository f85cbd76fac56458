// RUN: gmem-opt %s --split-input-file --verify-diagnostics --convert-warp-to-nvvm | FileCheck %s

// CHECK-LABEL: @shuffle_masks_its_lane
// CHECK: %[[CONTROL:.*]] = llvm.mlir.constant(31 : i32)
// CHECK: %[[FIVE_BITS:.*]] = llvm.mlir.constant(31 : i32)
// CHECK: %[[LANE:.*]] = llvm.and %arg1, %[[FIVE_BITS]]
// CHECK: nvvm.shfl.sync bfly %arg2, %arg0, %[[LANE]], %[[CONTROL]] : i32 -> i32
func.func @shuffle_masks_its_lane(%v: i32, %lane: i32, %members: i32) {
  %r, %ok = warp.shuffle xor %v, %lane mask %members : i32
  return
}

// The control words are 0x1807 and 0x1800.
// CHECK-LABEL: @logical_warp_is_in_the_control_word
// CHECK: %[[LAST:.*]] = llvm.mlir.constant(6151 : i32)
// CHECK: nvvm.shfl.sync down {{.*}}, %[[LAST]] :
// CHECK: %[[FIRST:.*]] = llvm.mlir.constant(6144 : i32)
// CHECK: nvvm.shfl.sync up {{.*}}, %[[FIRST]] :
func.func @logical_warp_is_in_the_control_word(%v: i32, %lane: i32, %members: i32) {
  %down:2 = warp.shuffle down %v, %lane mask %members {width = 8} : i32
  %up:2 = warp.shuffle up %v, %lane mask %members {width = 8} : i32
  return
}

// CHECK-LABEL: @shuffle_returns_a_flag_that_is_used
// CHECK: %[[BOTH:.*]] = nvvm.shfl.sync idx {{.*}} {return_value_and_is_valid}
// CHECK: %[[FLAG:.*]] = llvm.extractvalue %[[BOTH]][1]
// CHECK: return %[[FLAG]]
func.func @shuffle_returns_a_flag_that_is_used(%v: i32, %lane: i32, %members: i32) -> i1 {
  %r, %ok = warp.shuffle idx %v, %lane mask %members : i32
  return %ok : i1
}

// CHECK-LABEL: @votes_and_sync_keep_their_members
// CHECK-NEXT: nvvm.vote.sync any %arg1, %arg0
// CHECK-NEXT: nvvm.vote.sync all %arg1, %arg0
// CHECK-NEXT: nvvm.vote.sync uni %arg1, %arg0
// CHECK-NEXT: nvvm.vote.sync ballot %arg1, %arg0
// CHECK-NEXT: nvvm.bar.warp.sync %arg1
func.func @votes_and_sync_keep_their_members(%p: i1, %members: i32) {
  %any = warp.vote any %p mask %members
  %all = warp.vote all %p mask %members
  %same = warp.vote uniform %p mask %members
  %bits = warp.ballot %p mask %members
  warp.sync mask %members
  return
}

// CHECK-LABEL: @match_all_drops_its_flag
// CHECK-NEXT: %[[ANY:.*]] = nvvm.match.sync any %arg1, %arg0
// CHECK-NEXT: %[[BOTH:.*]] = nvvm.match.sync all %arg1, %arg0
// CHECK-NEXT: %[[ALL:.*]] = llvm.extractvalue %[[BOTH]][0]
// CHECK-NEXT: return %[[ANY]], %[[ALL]]
func.func @match_all_drops_its_flag(%key: i64, %members: i32) -> (i32, i32) {
  %any = warp.match any %key mask %members : i64
  %all = warp.match all %key mask %members : i64
  return %any, %all : i32, i32
}

// CHECK-LABEL: @redux_keeps_the_sign
// CHECK-NEXT: nvvm.redux.sync add %arg0, %arg1
// CHECK-NEXT: nvvm.redux.sync min
// CHECK-NEXT: nvvm.redux.sync umax
func.func @redux_keeps_the_sign(%v: i32, %members: i32) {
  %a = warp.redux add %v mask %members : i32
  %b = warp.redux minsi %v mask %members : i32
  %c = warp.redux maxui %v mask %members : i32
  return
}

gpu.module @m [#nvvm.target<chip = "sm_100a">] {
  // CHECK-LABEL: @float_redux_says_whether_nan_wins
  // CHECK-NEXT: nvvm.redux.sync fmin %arg0, %arg1 :
  // CHECK-NEXT: nvvm.redux.sync fmax %arg0, %arg1 {nan = true}
  func.func @float_redux_says_whether_nan_wins(%v: f32, %members: i32) {
    %a = warp.redux minnumf %v mask %members : f32
    %b = warp.redux maximumf %v mask %members : f32
    return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_75">] {
  func.func @redux_that_the_chip_lacks_is_refused(%v: i32, %members: i32) {
    // expected-error @+1 {{uses redux.sync, which sm_75 lacks; it needs sm_80}}
    %r = warp.redux add %v mask %members : i32
    return
  }
}

// -----

func.func @op_without_members_is_refused(%p: i1) {
  // expected-error @+1 {{is not one instruction; run -warp-expand first}}
  %bits = warp.ballot %p
  return
}

// -----

func.func @shuffle_of_more_than_a_word_is_refused(%v: i64, %lane: i32, %members: i32) {
  // expected-error @+1 {{is not one instruction; run -warp-expand first}}
  %r, %ok = warp.shuffle idx %v, %lane mask %members : i64
  return
}

// -----

// CHECK-LABEL: @active_mask
// CHECK: llvm.call_intrinsic "llvm.nvvm.activemask"() : () -> i32
func.func @active_mask() -> i32 {
  %lanes = warp.active_mask
  return %lanes : i32
}
