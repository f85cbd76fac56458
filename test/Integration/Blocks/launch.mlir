// A gpu.launch of constant sizes is all that a cluster's collective needs.
// RUN: %gmem-run %s | FileCheck %s

// CHECK-COUNT-2: 120
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %c40 = arith.constant 40 : index
  gpu.launch clusters(%cx, %cy, %cz) in (%mx = %c3, %my = %c1, %mz = %c1)
      blocks(%bx, %by, %bz) in (%gx = %c6, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%nx = %c40, %ny = %c1, %nz = %c1) {
    %one = arith.constant 1 : i32
    %before, %all = warp.scan exclusive add %one
        {warp.group = #warp.group<threads = 40, blocks = 3>} : i32
    %is_chosen = arith.cmpi eq, %before, %one : i32
    scf.if %is_chosen {
      gpu.printf "%d\n", %all : i32
    }
    gpu.terminator
  }
  return
}
