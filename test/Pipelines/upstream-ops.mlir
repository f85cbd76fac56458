// RUN: gmem-opt %s --emit=cubin -o /dev/null --remarks-filter=gmem 2>&1 | FileCheck %s

gpu.module @m {
  gpu.func @width_remark_names_the_upstream_op(%x: memref<?xf32>, %i: index, %n: index, %pad: f32) kernel {
    // CHECK-DAG: upstream-ops.mlir:[[@LINE+1]]:{{.*}}128 bits where a run-time test{{.*}}promise or prove alignment 16
    %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<4xf32>
    vector.transfer_write %v, %x[%n] : vector<4xf32>, memref<?xf32>
    gpu.return
  }

  func.func @unknown_memory_compiles_with_a_remark(%x: memref<?xf32>, %i: index, %pad: f32) -> vector<4xf32> {
    // CHECK-DAG: upstream-ops.mlir:[[@LINE+1]]:{{.*}}not traced to a kernel argument
    %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<4xf32>
    return %v : vector<4xf32>
  }

  // What the stock pipeline compiles and we do not raise.
  gpu.func @foreign(%x: memref<128xf32>, %h: memref<16x16xf16>, %i: index) workgroup(%s: memref<128xf32, 3>, %t: memref<16x16xf16, 3>) kernel {
    %token = nvgpu.device_async_copy %x[%i], %s[%i], 4 : memref<128xf32> to memref<128xf32, 3>
    %group = nvgpu.device_async_create_group %token
    nvgpu.device_async_wait %group
    nvvm.barrier0
    %a = nvgpu.ldmatrix %t[%i, %i] {numTiles = 4 : i32, transpose = false} : memref<16x16xf16, 3> -> vector<4x2xf16>
    %b = nvgpu.ldmatrix %t[%i, %i] {numTiles = 2 : i32, transpose = true} : memref<16x16xf16, 3> -> vector<2x2xf16>
    %d = nvgpu.mma.sync(%a, %b, %b) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    vector.transfer_write %d, %h[%i, %i] : vector<2x2xf16>, memref<16x16xf16>
    %w = gpu.subgroup_mma_load_matrix %h[%i, %i] {leadDimension = 16 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %w, %h[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16>
    gpu.return
  }
}
