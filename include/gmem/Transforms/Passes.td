//===- Passes.td - Passes on whole kernels -----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TRANSFORMS_PASSES_TD
#define GMEM_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def GMemNarrowFloatsPass : Pass<"gmem-narrow-floats", "gpu::GPUModuleOp"> {
  let summary = "Compute in f32 what is only rounded to f32 in the end";
  let description = [{
    NumPy's rules make an f64 of `int32 * 0.5`, and most GPUs are slow at f64. In
    a kernel marked `gmem.narrow_floats`, this pass does such arithmetic in f32
    if it starts from conversions, and all that comes of it is truncated. What is
    compared, made an integer or stored as f64 stays as it is, and so does
    arithmetic on the kernel's own scalar arguments. Python marks each kernel
    that has no float64 data.

    ```mlir
    %wide = arith.sitofp %i : i32 to f64
    %half = arith.mulf %wide, %c : f64
    %r = arith.truncf %half : f64 to f32
    ```

    becomes

    ```mlir
    %wide = arith.sitofp %i : i32 to f32
    %narrow = arith.truncf %c : f64 to f32
    %r = arith.mulf %wide, %narrow : f32
    ```
  }];
  let dependentDialects = ["arith::ArithDialect"];
}

def GMemDefineArithmeticPass
    : Pass<"gmem-define-arithmetic", "gpu::GPUModuleOp"> {
  let summary = "Give integer arithmetic a result for all operands";
  let description = [{
    Upstream leaves a division by zero and a shift by the width or more
    undefined, and LLVM deletes code on the strength of that. This pass adds the
    selects that define them, unless the operand is a safe constant. It also
    keeps a narrowing `index_cast` from being folded away, and a run-time
    position inside its vector. It must run before anything is folded.

    ```mlir
    %s = arith.shli %x, %n : i32
    ```

    becomes

    ```mlir
    %too_far = arith.cmpi ugt, %n, %c31 : i32
    %shifted = arith.shli %x, %n : i32
    %s = arith.select %too_far, %c0, %shifted : i32
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "vector::VectorDialect"];
}

def GMemPlaceAllocationsPass
    : Pass<"gmem-place-allocations", "gpu::GPUModuleOp"> {
  let summary = "Give a kernel's allocations a fixed place";
  let description = [{
    A `memref.alloc` or `alloca` in workgroup memory becomes one buffer that the
    block shares. It needs constant sizes, and must not be in a loop. A private
    `memref.alloca` of constant size moves to the start of its function, where
    it takes nothing from the thread's small run-time stack.

    ```mlir
    %tile = memref.alloc() : memref<64xf32, #gpu.address_space<workgroup>>
    ```

    becomes

    ```mlir
    %tile = memref.get_global @k_buffer : memref<64xf32, #gpu.address_space<workgroup>>
    ```
  }];
  let dependentDialects = ["memref::MemRefDialect"];
}

def GMemLowerVectorAccessesPass
    : Pass<"gmem-lower-vector-accesses", "gpu::GPUModuleOp"> {
  let summary = "Lower the vector accesses that were not raised";
  let description = [{
    Leaves only `vector.load` and `vector.store` of one whole row, and scalar
    accesses under `scf.if`. MLIR 22's own lowering misplaces masks and bounds
    under a permutation, and packs `i1` elements that memory holds in bytes.

    ```mlir
    %v = vector.maskedload %x[%i], %mask, %fill
        : memref<?xf32, 3>, vector<2xi1>, vector<2xf32> into vector<2xf32>
    ```

    becomes, for each element,

    ```mlir
    %e = scf.if %bit -> f32 {
      %loaded = memref.load %x[%i] : memref<?xf32, 3>
      scf.yield %loaded : f32
    } else {
      scf.yield %filler : f32
    }
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "ub::UBDialect",
                           "vector::VectorDialect"];
}

#endif // GMEM_TRANSFORMS_PASSES_TD
