// -gmem-lower-ops keeps to the PTX version of the pipeline that follows it.
// RUN: gmem-opt %s --gmem-lower-ops | FileCheck %s --check-prefix=OLD --implicit-check-not=newest_ptx
// RUN: gmem-opt %s --gmem-lower-ops=ptx=81 | FileCheck %s --check-prefix=NEW

// OLD-COUNT-2: red.relaxed.gpu.global.add.f32
// NEW: red.relaxed.gpu.global.add.v2.f32
gpu.module @m {
  gpu.func @k(%x: memref<?xf32>, %i: index, %v: vector<2xf32>) kernel {
    %old = gmem.atomic add %v, %x[%i] {alignment = 8} : memref<?xf32>, vector<2xf32>
    gpu.return
  }
}
