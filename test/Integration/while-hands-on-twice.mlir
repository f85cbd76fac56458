// A loop hands one result of a branch on twice, which MLIR 22's canonicalizer gets wrong.
// RUN: %gmem-run %s | FileCheck %s

// CHECK: 10 10
func.func @main() {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%nx = %c1, %ny = %c1, %nz = %c1) {
    %zero = arith.constant 0 : i32
    %ten = arith.constant 10 : i32
    %lane = gpu.lane_id
    %first = arith.index_cast %lane : index to i32
    scf.while (%n = %first) : (i32) -> (i32, i32) {
      %goes_on = arith.cmpi slt, %n, %ten : i32
      %next = scf.if %goes_on -> i32 {
        %more = arith.addi %n, %ten : i32
        scf.yield %more : i32
      } else {
        scf.yield %zero : i32
      }
      scf.condition(%goes_on) %next, %next : i32, i32
    } do {
    ^bb0(%a: i32, %b: i32):
      gpu.printf "%d %d\n", %a, %b : i32, i32
      scf.yield %a : i32
    }
    gpu.terminator
  }
  return
}
