// RUN: gmem-opt %s --gmem-narrow-floats | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @sum_that_ends_as_f32_is_narrowed
  // CHECK: scf.for {{.*}} -> (f32)
  // CHECK: arith.sitofp %{{.*}} : i32 to f32
  // CHECK: arith.truncf %arg3 : f64 to f32
  // CHECK: arith.mulf {{.*}} : f32
  // CHECK: }
  // CHECK-NEXT: memref.store
  gpu.func @sum_that_ends_as_f32_is_narrowed(%x: memref<?xi32>, %y: memref<f32>, %n: index,
      %alpha: f64) kernel attributes {gmem.narrow_floats} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f64
    %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
      %item = memref.load %x[%i] : memref<?xi32>
      %wide = arith.sitofp %item : i32 to f64
      %scaled = arith.mulf %wide, %alpha : f64
      %next = arith.addf %sum, %scaled : f64
      scf.yield %next : f64
    }
    %single = arith.truncf %total : f64 to f32
    memref.store %single, %y[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: @what_becomes_an_integer_stays
  // CHECK: arith.mulf {{.*}} : f64
  gpu.func @what_becomes_an_integer_stays(%x: memref<i32>, %alpha: f64) kernel
      attributes {gmem.narrow_floats} {
    %item = memref.load %x[] : memref<i32>
    %wide = arith.sitofp %item : i32 to f64
    %scaled = arith.mulf %wide, %alpha : f64
    %whole = arith.fptosi %scaled : f64 to i32
    memref.store %whole, %x[] : memref<i32>
    gpu.return
  }

  // CHECK-LABEL: @constant_that_f32_cannot_hold_stays
  // CHECK: arith.mulf {{.*}} : f64
  gpu.func @constant_that_f32_cannot_hold_stays(%x: memref<f32>) kernel
      attributes {gmem.narrow_floats} {
    %huge = arith.constant 1.0e60 : f64
    %item = memref.load %x[] : memref<f32>
    %wide = arith.extf %item : f32 to f64
    %scaled = arith.mulf %wide, %huge : f64
    %single = arith.truncf %scaled : f64 to f32
    memref.store %single, %x[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: @kernel_without_the_mark_stays
  // CHECK: arith.mulf {{.*}} : f64
  gpu.func @kernel_without_the_mark_stays(%x: memref<f32>, %alpha: f64) kernel {
    %item = memref.load %x[] : memref<f32>
    %wide = arith.extf %item : f32 to f64
    %scaled = arith.mulf %wide, %alpha : f64
    %single = arith.truncf %scaled : f64 to f32
    memref.store %single, %x[] : memref<f32>
    gpu.return
  }
}
