// ptxas gets some 16-bit instructions wrong, so it is given none of them.
// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{(min|max|neg|abs)[.a-z]*\.[su]16}}'
// RUN: gmem-opt %s --emit=ptx --chip=sm_75 | %{check}
// RUN: gmem-opt %s --emit=ptx --chip=sm_100 | %{check} --check-prefixes=CHECK,PAIR
// RUN: gmem-opt %s --emit=cubin --chip=sm_100 -o %t

gpu.module @m {
  // CHECK-LABEL: .entry scalars
  // CHECK: cvt.s32.s16 %wide0, %low0;
  // CHECK-NEXT: abs.s32 %wide0, %wide0;
  // CHECK-NEXT: cvt.u16.u32 %low0, %wide0;
  // CHECK: mov.b16 %low1, -14;
  // CHECK: min.u32 %wide0, %wide0, %wide1;
  // CHECK: neg.s32
  gpu.func @scalars(%x: memref<i16>, %a: i16) kernel {
    %zero = arith.constant 0 : i16
    %bound = arith.constant -14 : i16
    %size = math.absi %a : i16
    %odd = arith.xori %size, %a : i16
    %least = arith.minui %odd, %bound : i16
    %r = arith.subi %zero, %least : i16
    gmem.store %r, %x[] : memref<i16>, i16
    gpu.return
  }

  // CHECK-LABEL: .entry pairs
  // PAIR: mov.b32 {%low1, %high1},
  // CHECK-COUNT-2: max.s32
  // PAIR: {%low0, %high0};
  gpu.func @pairs(%x: memref<2xi16>, %a: vector<2xi16>, %b: vector<2xi16>) kernel {
    %c0 = arith.constant 0 : index
    %r = arith.maxsi %a, %b : vector<2xi16>
    gmem.store %r, %x[%c0] : memref<2xi16>, vector<2xi16>
    gpu.return
  }

  // CHECK-LABEL: .entry clamped_pairs
  // PAIR-COUNT-2: min.relu.s32
  gpu.func @clamped_pairs(%x: memref<2xi16>, %a: vector<2xi16>, %b: vector<2xi16>) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant dense<0> : vector<2xi16>
    %least = arith.minsi %a, %b : vector<2xi16>
    %r = arith.maxsi %least, %zero : vector<2xi16>
    gmem.store %r, %x[%c0] : memref<2xi16>, vector<2xi16>
    gpu.return
  }

  // CHECK-LABEL: .entry inline
  // CHECK: neg.s16
  gpu.func @inline(%x: memref<i16>, %a: i16) kernel {
    %r = llvm.inline_asm "neg.s16 $0, $1;", "=h,h" %a : (i16) -> i16
    gmem.store %r, %x[] : memref<i16>, i16
    gpu.return
  }
}
