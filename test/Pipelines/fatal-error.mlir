// What LLVM was working on at a fatal error cannot be freed.
// RUN: env LSAN_OPTIONS=detect_leaks=0 gmem-opt %s --verify-diagnostics --emit=ptx -o /dev/null

// expected-error @+1 {{LLVM cannot compile this module for sm_75}}
gpu.module @missing_instruction [#nvvm.target<chip = "sm_75", verifyTarget = false>] {
  gpu.func @k(%x: memref<i32>, %v: i32) kernel {
    %r = nvvm.redux.sync add %v, %v : i32 -> i32
    memref.store %r, %x[] : memref<i32>
    gpu.return
  }
}
