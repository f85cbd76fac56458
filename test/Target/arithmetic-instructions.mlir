// Each chip uses its own instructions for conversions, fast math and packed arithmetic.
// RUN: gmem-opt %s --emit=ptx --chip=sm_90 | FileCheck %s --check-prefixes=CHECK,NEW
// RUN: gmem-opt %s --emit=ptx --chip=sm_75 | FileCheck %s --implicit-check-not=e4m3x2
// RUN: gmem-opt %s --emit=cubin --chip=sm_75 -o /dev/null
// RUN: gmem-opt %s --emit=cubin --chip=sm_89 -o /dev/null

!floats = vector<2xf32>
!tiny = vector<2xf8E4M3FN>

gpu.module @m {
  // CHECK-LABEL: .entry float8
  // NEW-COUNT-2: cvt.rn.satfinite.e4m3x2.f32
  // NEW: cvt.rn.f16x2.e4m3x2
  gpu.func @float8(%x: memref<?xf32>, %y: memref<?xf8E4M3FN>, %i: index, %j: index) kernel {
    %a = gmem.load %x[%i] : memref<?xf32>, !floats
    %saturated = gmem.saturate %a : !floats to !tiny
    gmem.store %saturated, %y[%i] : memref<?xf8E4M3FN>, !tiny
    %b = gmem.load %x[%j] : memref<?xf32>, !floats
    %plain = arith.truncf %b : !floats to !tiny
    gmem.store %plain, %y[%j] : memref<?xf8E4M3FN>, !tiny
    %c = gmem.load %y[%i] : memref<?xf8E4M3FN>, !tiny
    %wide = arith.extf %c : !tiny to !floats
    gmem.store %wide, %x[%i] : memref<?xf32>, !floats
    gpu.return
  }

  // CHECK-LABEL: .entry pairs
  // NEW-DAG: cvt.rn.f16x2.f32
  // NEW-DAG: cvt.rn.bf16x2.f32
  gpu.func @pairs(%x: memref<?xf32>, %y: memref<?xf16>, %z: memref<?xbf16>, %i: index) kernel {
    %a = gmem.load %x[%i] : memref<?xf32>, !floats
    %halves = arith.truncf %a : !floats to vector<2xf16>
    %brains = gmem.saturate %a : !floats to vector<2xbf16>
    gmem.store %halves, %y[%i] {alignment = 4} : memref<?xf16>, vector<2xf16>
    gmem.store %brains, %z[%i] {alignment = 4} : memref<?xbf16>, vector<2xbf16>
    gpu.return
  }

  // CHECK-LABEL: .entry fast_math
  // CHECK: fma.rn.f32
  // CHECK: div.full.f32
  // CHECK: rcp.approx.f32
  // CHECK: tanh.approx.f32
  // CHECK: ex2.approx.ftz.f32
  // CHECK: rcp.approx.ftz.f32
  gpu.func @fast_math(%y: memref<f32>, %a: f32, %b: f32) kernel {
    %one = arith.constant 1.0 : f32
    %product = arith.mulf %a, %b fastmath<contract> : f32
    %sum = arith.addf %product, %b fastmath<contract> : f32
    %quotient = arith.divf %sum, %a fastmath<afn> : f32
    %reciprocal = arith.divf %one, %quotient fastmath<afn> : f32
    %tanh = math.tanh %reciprocal fastmath<afn> : f32
    %power = math.exp %tanh fastmath<afn> : f32
    %below = arith.addf %power, %one : f32
    %sigmoid = arith.divf %one, %below fastmath<afn> : f32
    memref.store %sigmoid, %y[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: .entry packed
  // CHECK-COUNT-2: dp4a.s32.u32
  // CHECK-NOT: cvt.rn.f16
  // CHECK: ret;
  gpu.func @packed(%x: memref<?xi8>, %sum: memref<i32>, %y: memref<?xf16>, %i: index) kernel {
    %bytes = gmem.load %x[%i] {alignment = 8} : memref<?xi8>, vector<8xi8>
    %signed = arith.extsi %bytes : vector<8xi8> to vector<8xi32>
    %unsigned = arith.extui %bytes : vector<8xi8> to vector<8xi32>
    %products = arith.muli %signed, %unsigned : vector<8xi32>
    %total = vector.reduction <add>, %products : vector<8xi32> into i32
    memref.store %total, %sum[] : memref<i32>
    %fields = vector.bitcast %bytes : vector<8xi8> to vector<16xi4>
    %halves = arith.sitofp %fields : vector<16xi4> to vector<16xf16>
    gmem.store %halves, %y[%i] {alignment = 16} : memref<?xf16>, vector<16xf16>
    gpu.return
  }
}
