// The runner takes tasks that upstream has lowered to coroutines.
// REQUIRES: build-tree
// RUN: %mlir/bin/mlir-opt %s --async-to-async-runtime --async-runtime-ref-counting --convert-async-to-llvm \
// RUN:   | gmem-runner --device=emulator --shared-libs=%mlir/lib/libmlir_async_runtime.so | FileCheck %s

// CHECK: done
func.func @main() {
  %task = async.execute {
    vector.print str "done\n"
    async.yield
  }
  async.await %task : !async.token
  return
}
