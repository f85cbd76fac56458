//===- Passes.td - Passes of the gmem dialect -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_TD
#define GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def GMemFoldViewsPass : Pass<"gmem-fold-views"> {
  let summary = "Fold memref views into the accesses that use them";
  let description = [{
    Makes each `gmem` and `warp` access address the source of a
    `memref.subview`, `expand_shape` or `cast`, rather than the view. Accesses
    through different views of one memref then have a common base. Other views
    would need a division, and stay.

    ```mlir
    func.func @f(%x: memref<64x64xf32>, %i: index, %j: index) -> f32 {
      %row = memref.subview %x[%i, 0] [1, 64] [1, 1]
          : memref<64x64xf32> to memref<64xf32, strided<[1], offset: ?>>
      %v = gmem.load %row[%j] : memref<64xf32, strided<[1], offset: ?>>, f32
      return %v : f32
    }
    ```

    becomes

    ```mlir
    %v = gmem.load %x[%i, %j] : memref<64x64xf32>, f32
    ```
  }];
  let dependentDialects = ["arith::ArithDialect"];
}

def GMemInferAlignmentPass : Pass<"gmem-infer-alignment"> {
  let summary = "Record what can be proven of each access's address";
  let description = [{
    Works out the low bits of each access's address. Where that says more than
    the element type does, the pass records it as `proven`: `<4 mod 16>` means 4
    bytes past a 16-byte boundary. `-gmem-legalize` can then use wide
    instructions without a run-time test. The analysis follows known bits
    through arithmetic, loops, ids, views, `memref.assume_alignment` and
    argument attributes.

    ```mlir
    gpu.func @k(%x: memref<?xf32> {llvm.align = 16}, %v: vector<4xf32>) kernel {
      %c4 = arith.constant 4 : index
      %thread = gpu.thread_id x
      %i = arith.muli %thread, %c4 : index
      gmem.store %v, %x[%i] : memref<?xf32>, vector<4xf32>
      gpu.return
    }
    ```

    becomes

    ```mlir
    gmem.store %v, %x[%i] {proven = #gmem.congruence<0 mod 16>} ...
    ```
  }];
}

def GMemReuseAccessesPass : Pass<"gmem-reuse-accesses"> {
  let summary = "Remove repeated loads and overwritten stores";
  let description = [{
    Replaces a load by the value that an earlier load or store had at the same
    elements, and erases a store that is overwritten before anything can read
    it. It changes only upstream's accesses and those marked `gmem.raised`.

    ```mlir
    gpu.func @k(%x: memref<?xf32>, %i: index, %a: f32) kernel {
      memref.store %a, %x[%i] : memref<?xf32>
      %b = memref.load %x[%i] : memref<?xf32>
      %sum = arith.addf %a, %b : f32
      memref.store %sum, %x[%i] : memref<?xf32>
      gpu.return
    }
    ```

    becomes

    ```mlir
    // no memref.load
    %sum = arith.addf %a, %a : f32
    memref.store %sum, %x[%i] : memref<?xf32>
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "vector::VectorDialect"];
}

def GMemMergeAccessesPass : Pass<"gmem-merge-accesses"> {
  let summary = "Merge accesses to neighbouring elements";
  let description = [{
    Merges unguarded loads, or stores, whose elements follow each other in
    memory, up to 64 bytes. They may be scalars or vectors, and of different
    rows or views. It changes only upstream's accesses and those marked
    `gmem.raised`, and only where a wider instruction is likely to result.

    It also gives each raised access its `gmem.lane_step`, and `read_only` if it
    loads from an `llvm.noalias` argument that the kernel never writes.

    ```mlir
    gpu.func @k(%x: memref<?x2xf32>, %a: f32, %b: f32) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %t = gpu.thread_id x
      memref.store %a, %x[%t, %c0] : memref<?x2xf32>
      memref.store %b, %x[%t, %c1] : memref<?x2xf32>
      gpu.return
    }
    ```

    becomes

    ```mlir
    %both = vector.from_elements %a, %b : vector<2xf32>
    gmem.store %both, %x[%t, %c0] {gmem.lane_step = 2 : i64, gmem.raised} ...
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "vector::VectorDialect"];
}

def GMemHintLastUsePass : Pass<"gmem-hint-last-use"> {
  let summary = "Let L2 evict a row once it has been read for the last time";
  let description = [{
    Finds the kernels whose blocks read their part of a memref in a loop, and
    again in a loop after their last barrier. The raised loads of that last pass
    get the hint `cache(cs)`, and so do its stores. L2 then has more room for the
    rows that other blocks have yet to read again.

    ```mlir
    gpu.module @m {
      gpu.func @k(%x: memref<?x?xf32>, %start: index, %end: index, %step: index) kernel {
        %row = gpu.block_id x
        scf.for %i = %start to %end step %step {
          %v = gmem.load %x[%row, %i] {gmem.raised} : memref<?x?xf32>, f32
        }
        gpu.barrier
        scf.for %i = %start to %end step %step {
          %v = gmem.load %x[%row, %i] {gmem.raised} : memref<?x?xf32>, f32
        }
        gpu.return
      }
    }
    ```

    becomes

    ```mlir
    gpu.barrier
    scf.for %i = %start to %end step %step {
      %v = gmem.load %x[%row, %i] cache(cs) {gmem.raised} : memref<?x?xf32>, f32
    ```
  }];
}

def GMemHoistAccessesPass : Pass<"gmem-hoist-accesses"> {
  let summary = "Move loop-invariant accesses out of loops";
  let description = [{
    Moves a load before its loop if it has the same address in every turn, and
    nothing in the loop may write there. Elements that each turn loads and stores
    again stay in registers, and are stored once. The loop becomes one that tests
    at its end, so that nothing is loaded unless there is a turn. The pass moves
    only upstream's accesses and those marked `gmem.raised`.

    ```mlir
    gpu.func @k(%w: memref<4xf32> {llvm.noalias}, %y: memref<?xf32>, %n: index) kernel {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      scf.for %i = %c0 to %n step %c4 {
        %v = gmem.load %w[%c0] {gmem.raised} : memref<4xf32>, vector<4xf32>
        gmem.store %v, %y[%i] : memref<?xf32>, vector<4xf32>
      }
      gpu.return
    }
    ```

    becomes

    ```mlir
    scf.if %has_a_turn {
      %v = gmem.load %w[%c0] ...
      %end = scf.while (%i = %c0) ... {
        gmem.store %v, %y[%i] ...
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "vector::VectorDialect"];
}

def GMemUnrollLoadsPass : Pass<"gmem-unroll-loads"> {
  let summary = "Issue the loads of several turns of a loop together";
  let description = [{
    A vector load of unknown alignment tests its address at run time. LLVM
    unrolls no loop that holds such tests, so each turn would wait for its own
    load. This pass issues the loads of several turns together, up to 64 bytes or
    so. It takes only those registers that cost the kernel no resident block, and
    leaves loops whose time goes into division or math functions. A fast path
    that only loads, in a thread that waits for no other, takes up to 256 bytes
    whatever blocks that costs.
    `--remarks-filter=registers` shows its estimate of the registers.

    ```mlir
    func.func @f(%x: memref<?xf32>, %n: index, %zero: f32) -> f32 {
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %total = scf.for %i = %c0 to %n step %c8 iter_args(%sum = %zero) -> f32 {
        %v = gmem.load %x[%i] : memref<?xf32>, vector<8xf32>
        %more = vector.reduction <add>, %v, %sum : vector<8xf32> into f32
        scf.yield %more : f32
      }
      return %total : f32
    }
    ```

    becomes

    ```mlir
    %end:2 = scf.while (%i = %c0, %sum = %zero) ... {
      %reached:3 = scf.if %has_next ... {
        %v = gmem.load %x[%i] : memref<?xf32>, vector<8xf32>
        %w = gmem.load %x[%next] : memref<?xf32>, vector<8xf32>
        %more = vector.reduction <add>, %v, %sum ...
        %most = vector.reduction <add>, %w, %more ...
      } else {
        %v = gmem.load %x[%i] : memref<?xf32>, vector<8xf32>
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "memref::MemRefDialect"];
}

def GMemClusterLoadsPass : Pass<"gmem-cluster-loads"> {
  let summary = "Issue independent loads before the first is waited for";
  let description = [{
    A thread waits for a load only when it first uses the value. This pass moves
    the arithmetic on a loaded value below the loads that follow it, up to 128
    bytes a thread. Those loads are then in flight together, and share their
    run-time tests. Nothing moves past a volatile or ordered access, nor past a
    store, unless that is raised and is known to write other bytes.

    ```mlir
    func.func @f(%x: memref<?xf32>, %i: index, %j: index) -> (f32, f32) {
      %a = gmem.load %x[%i] : memref<?xf32>, f32
      %negated = arith.negf %a : f32
      %b = gmem.load %x[%j] : memref<?xf32>, f32
      return %negated, %b : f32, f32
    }
    ```

    becomes

    ```mlir
    %a = gmem.load %x[%i] : memref<?xf32>, f32
    %b = gmem.load %x[%j] : memref<?xf32>, f32
    %negated = arith.negf %a : f32
    ```
  }];
}

def GMemLegalizePass : Pass<"gmem-legalize"> {
  let summary = "Turn each gmem access into one-instruction ops";
  let description = [{
    Splits each access into `gmem.ld`, `gmem.st`, `gmem.atom` and `gmem.pf`,
    which are one instruction each, as wide as the chip of the enclosing
    `gpu.module` allows. An atomic that the chip lacks becomes a loop.
    Where the alignment or the number of valid elements is not known, the pass
    adds run-time tests that choose between wide and narrow instructions. Hints
    that the chip lacks are dropped with a warning.

    ```mlir
    func.func @f(%x: memref<?xf32>, %i: index) -> vector<2xf32> {
      %v = gmem.load %x[%i] : memref<?xf32>, vector<2xf32>
      return %v : vector<2xf32>
    }
    ```

    becomes

    ```mlir
    %words:2 = scf.if %is_aligned -> (i32, i32) {
      %both:2 = gmem.ld 8 %address[0] : i32, i32
      scf.yield %both#0, %both#1 : i32, i32
    } else {
      %first = gmem.ld 4 %address[0] : i32
      %second = gmem.ld 4 %address[4] : i32
      scf.yield %first, %second : i32, i32
    }
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "LLVM::LLVMDialect",
                           "memref::MemRefDialect", "scf::SCFDialect",
                           "vector::VectorDialect",
                           "NVVM::NVVMDialect"];
}

def GMemNarrowIndexPass : Pass<"gmem-narrow-index"> {
  let summary = "Do index arithmetic in 32 bits";
  let description = [{
    Rewrites `arith` ops and `scf.for` loops on `index` to work on i32, which
    takes a GPU fewer registers and instructions. The caller promises that every
    such value fits in a signed 32-bit integer. The calling convention and the
    layout of memory do not change. A function is left alone if it has a memref
    whose static shape is too large for 32 bits.

    ```mlir
    func.func @f(%i: index, %j: index) -> index {
      %product = arith.muli %i, %j : index
      return %product : index
    }
    ```

    becomes

    ```mlir
    %i32 = arith.index_cast %i : index to i32
    %j32 = arith.index_cast %j : index to i32
    %narrow = arith.muli %i32, %j32 : i32
    %product = arith.index_cast %narrow : i32 to index
    ```
  }];
  let dependentDialects = ["arith::ArithDialect"];
}

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_TD
