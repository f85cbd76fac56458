// RUN: gmem-opt %s --convert-vector-to-gmem --convert-gpu-to-warp --canonicalize | FileCheck %s
// RUN: gmem-opt %s --emit=cubin -o /dev/null --remarks-filter=gmem 2>&1 | FileCheck %s --check-prefix=REMARK

gpu.module @m {
  // CHECK-LABEL: @bounds_and_prefix_masks_become_valid
  // CHECK: gmem.load %{{.*}} valid %{{[0-9]+}} else %{{[0-9]+}} :
  // CHECK: gmem.store %{{.*}} valid %arg2 :
  // CHECK: gmem.store %{{.*}} if %arg4 valid %{{[0-9]+}} :
  // CHECK-NOT: vector.masked
  // REMARK-DAG: raise.mlir:[[@LINE+2]]:{{.*}}128 bits where a run-time test{{.*}}promise or prove alignment 16
  gpu.func @bounds_and_prefix_masks_become_valid(%x: memref<?xf32>, %i: index, %n: index, %pad: f32, %p: i1) kernel {
    %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<4xf32>
    %prefix = vector.create_mask %n : vector<4xi1>
    vector.maskedstore %x[%n], %prefix, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
    %step = vector.step : vector<4xindex>
    %first = vector.broadcast %i : index to vector<4xindex>
    %at = arith.addi %first, %step : vector<4xindex>
    %end = vector.broadcast %n : index to vector<4xindex>
    %inside = arith.cmpi slt, %at, %end : vector<4xindex>
    %on = vector.broadcast %p : i1 to vector<4xi1>
    %both = arith.andi %inside, %on : vector<4xi1>
    vector.maskedstore %x[%i], %both, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @hints_rows_and_gathers
  // CHECK: gmem.prefetch L1 %{{.*}} if
  // CHECK-COUNT-2: gmem.load {{.*}} cache(cs)
  // CHECK: gmem.gather
  // CHECK: gmem.scatter
  // CHECK-NOT: read_only
  gpu.func @hints_rows_and_gathers(%x: memref<?x?xf32>, %i: index, %o: vector<4xi32>, %m: vector<4xi1>) kernel {
    memref.prefetch %x[%i, %i], read, locality<3>, data : memref<?x?xf32>
    %rows = vector.load %x[%i, %i] {nontemporal = true} : memref<?x?xf32>, vector<2x2xf32>
    %old = vector.shape_cast %rows : vector<2x2xf32> to vector<4xf32>
    %v = vector.gather %x[%i, %i][%o], %m, %old : memref<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.scatter %x[%i, %i][%o], %m, %v : memref<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: @unknown_memory_stays
  // CHECK: vector.transfer_read
  // REMARK-DAG: raise.mlir:[[@LINE+2]]:{{.*}}not traced to a kernel argument
  func.func @unknown_memory_stays(%x: memref<?xf32>, %i: index, %pad: f32) -> vector<4xf32> {
    %v = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<4xf32>
    return %v : vector<4xf32>
  }

  // CHECK-LABEL: @collectives
  // CHECK: warp.shuffle xor %{{.*}} : f16
  // CHECK-NEXT: warp.reduce add %{{.*}} {width = 8 : i64} : f16
  // CHECK-NEXT: memref.store
  gpu.func @collectives(%x: memref<f16>, %v: f16) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c1 = arith.constant 1 : i32
    %c32 = arith.constant 32 : i32
    %s, %ok = gpu.shuffle xor %v, %c1, %c32 : f16
    %r = gpu.subgroup_reduce add %s cluster(size = 8) : (f16) -> f16
    memref.store %r, %x[] : memref<f16>
    gpu.return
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
