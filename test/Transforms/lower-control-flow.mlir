// RUN: gmem-opt %s --gmem-lower-control-flow | FileCheck %s --implicit-check-not=scf.

gpu.module @m {
  // CHECK-LABEL: @branches_keep_their_order
  // CHECK-NEXT: cf.cond_br %arg0, ^[[FIRST:.*]], ^[[BETWEEN:.*]]
  // CHECK-NEXT: ^[[FIRST]]:
  // CHECK-NEXT: gpu.printf "first"
  // CHECK-NEXT: cf.br ^[[BETWEEN]]
  // CHECK-NEXT: ^[[BETWEEN]]:
  // CHECK-NEXT: cf.cond_br %arg1
  // CHECK: gpu.printf "second"
  func.func @branches_keep_their_order(%p: i1, %q: i1) {
    scf.if %p { gpu.printf "first" }
    scf.if %q { gpu.printf "second" }
    return
  }

  // CHECK-LABEL: @result_reaches_a_branch_that_was_lowered_before
  // CHECK: cf.br ^[[JOIN:.*]](%arg1 : i1)
  // CHECK: cf.br ^[[JOIN]](%arg2 : i1)
  // CHECK: ^[[JOIN]](%[[PICKED:.*]]: i1):
  // CHECK: cf.cond_br %[[PICKED]]
  func.func @result_reaches_a_branch_that_was_lowered_before(%p: i1, %a: i1, %b: i1) {
    %picked = scf.if %p -> i1 { scf.yield %a : i1 } else { scf.yield %b : i1 }
    scf.if %picked { gpu.barrier }
    return
  }

  // CHECK-LABEL: @nested_ops_are_lowered_too
  // CHECK: ^[[HEAD:.*]](%{{.*}}: index):
  // CHECK: cf.cond_br %arg2
  // CHECK: gpu.barrier
  // CHECK: cf.br ^[[HEAD]](
  func.func @nested_ops_are_lowered_too(%i: index, %n: index, %p: i1) {
    scf.for %at = %i to %n step %i {
      scf.if %p { gpu.barrier }
    }
    return
  }

  // CHECK-LABEL: @a_remainder_stays_rolled
  // CHECK: cf.{{.*}} {loop_annotation =
  func.func @a_remainder_stays_rolled(%i: index, %n: index) {
    scf.for %at = %i to %n step %i {
      gpu.barrier
    } {gmem.remainder}
    return
  }

  // This takes three rounds: to scf.parallel, to scf.for, and to branches.
  // CHECK-LABEL: @ops_that_lower_to_scf_are_lowered_again
  // CHECK: cf.cond_br
  // CHECK: gpu.barrier
  func.func @ops_that_lower_to_scf_are_lowered_again(%n: index) {
    scf.forall (%at) in (%n) { gpu.barrier }
    return
  }
}

// CHECK-LABEL: @host_code_stays
// CHECK-NEXT: scf.if
func.func @host_code_stays(%p: i1) {
  scf.if %p {
  }
  return
}
