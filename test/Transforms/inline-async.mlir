// RUN: gmem-opt %s --gmem-inline-async --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=async.

// CHECK-LABEL: @tasks_run_in_the_order_of_the_text
// CHECK: %[[FIRST:.*]] = arith.negf %arg0
// CHECK: %[[SECOND:.*]] = arith.mulf %[[FIRST]], %[[FIRST]]
// CHECK: return %[[SECOND]] : f32
func.func @tasks_run_in_the_order_of_the_text(%x: f32) -> !async.value<f32> {
  %t, %a = async.execute -> !async.value<f32> {
    %y = arith.negf %x : f32
    async.yield %y : f32
  }
  %u, %b = async.execute [%t] (%a as %y: !async.value<f32>) -> !async.value<f32> {
    %z = arith.mulf %y, %y : f32
    async.yield %z : f32
  }
  return %b : !async.value<f32>
}

// CHECK-LABEL: func.func @function_returns_its_token(%arg0: f32) -> (i1, f32)
// CHECK: return %true, %arg0
async.func @function_returns_its_token(%x: f32) -> (!async.token, !async.value<f32>) {
  async.return %x : f32
}

// -----

func.func @runtime_op() {
  // expected-error @+1 {{needs upstream's async runtime; lower it with -convert-async-to-llvm first}}
  %token = async.runtime.create : !async.token
  return
}

// -----

func.func @rank(%token: !async.token, %group: !async.group) -> index {
  // expected-error @+1 {{gives a rank, which tasks that run in order lack}}
  %rank = async.add_to_group %token, %group : !async.token
  return %rank : index
}
