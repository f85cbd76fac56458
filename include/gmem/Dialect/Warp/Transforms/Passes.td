//===- Passes.td - Passes of the warp dialect -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_PASSES_TD
#define GMEM_DIALECT_WARP_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar Warp_PlanDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                            "gpu::GPUDialect", "memref::MemRefDialect"];
defvar Warp_ExpandDialects = Warp_PlanDialects # [
  "LLVM::LLVMDialect", "NVVM::NVVMDialect", "scf::SCFDialect",
  "ub::UBDialect", "vector::VectorDialect"];

def WarpPlanRowsPass : Pass<"warp-plan-rows"> {
  let summary = "Decide which threads hold each row";
  let description = [{
    Gives each `warp.rows` a [mapping](../rows.md#mappings), and keeps one that is
    already there. In a kernel, the kernel gets the launch that goes with it. In
    host code the op is put in a `gpu.launch`, or in several if its length is known
    only at run time.

    ```mlir
    gpu.func @k(%x: memref<?x1000xf32>, %y: memref<?xf32>) kernel {
      warp.rows ins(%x : memref<?x1000xf32>) outs(%y : memref<?xf32>) {
      ^bb0(%v: f32):
        %sum = warp.row_reduce add %v : f32
        warp.row_yield %sum : f32
      }
      gpu.return
    }
    ```

    becomes

    ```mlir
    gpu.func @k(...) kernel attributes {known_block_size = array<i32: 128, 1, 1>,
        warp.launch = #warp.row_launch<threads = 128, cluster = 1, rows = 4, ...>} {
      warp.rows ... attributes {
          mapping = #warp.mapping<registers, threads = 128, lanes = 32, items = 32, rows = 4>}
    ```
  }];
  let options = [
    Option<"chip", "chip", "std::string", "",
           "The chip; by default the module's, or sm_90">];
  let dependentDialects = Warp_PlanDialects # [
    "math::MathDialect", "scf::SCFDialect", "ub::UBDialect"];
}

def WarpExpandRowsPass : Pass<"warp-expand-rows"> {
  let summary = "Build the kernel of each warp.rows";
  let description = [{
    Carries out what `-warp-plan-rows` has decided for a kernel, and decides it
    first if that pass has not run. It leaves accesses, staged copies, tiles, and
    the reductions and scans of warps, blocks and clusters.

    ```mlir
    gpu.func @k(%x: memref<?x1000xf32>, %y: memref<?xf32>) kernel {
      warp.rows ins(%x : memref<?x1000xf32>) outs(%y : memref<?xf32>) {
      ^bb0(%v: f32):
        %sum = warp.row_reduce add %v : f32
        warp.row_yield %sum : f32
      }
      gpu.return
    }
    ```

    becomes

    ```mlir
    %run = gmem.load %x[%row, %at] if %is_row {alignment = 16 : i64} ...
    %edge = gmem.load %x[%row, %position] if %is_there : memref<?x1000xf32>, f32
    %sum = warp.reduce add %own : f32
    scf.if %is_first {
      gmem.store %sum, %y[%row] ...
    ```
  }];
  let dependentDialects = Warp_ExpandDialects # ["math::MathDialect"];
}

def WarpSplitGroupsPass : Pass<"warp-split-groups"> {
  let summary = "Build the work of blocks and clusters from that of warps";
  let description = [{
    Rewrites what [blocks and clusters](../blocks.md) do as the ops of warps,
    shared memory and barriers. A reduction or a scan becomes that of each warp,
    and an exchange of their results. A 2-D tile becomes a tile for each row, and
    a staged copy becomes the instructions that the chip has for it. A block's
    1-D tiles stay, and are checked against the kernel's `known_block_size`.

    ```mlir
    func.func @f(%v: f32) -> f32
        attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
      %sum = warp.reduce add %v {warp.group = #warp.group<threads = 64>} : f32
      return %sum : f32
    }
    ```

    becomes

    ```mlir
    %own = warp.reduce add %v : f32
    scf.if %is_first_lane {
      memref.store ...
    }
    gpu.barrier
    ... memref.load ...
    ... arith.addf ...
    ```
  }];
  let dependentDialects = Warp_ExpandDialects;
}

def WarpPlanPass : Pass<"warp-plan"> {
  let summary = "Decide how each tile moves";
  let description = [{
    Gives each tile's load, store and exchange a `warp.plan`, from the
    [cost model](../tiles.md#the-cost-model). A plan that is already there is
    kept. The pass also puts a `warp.finish_load` where a load must be waited
    for, and prefetches the last sector of a ragged store.

    ```mlir
    func.func @f(%x: memref<?xi8>, %i: index, %j: index) -> vector<7xi8> {
      %a = warp.load blocked %x[%i] : memref<?xi8>, vector<7xi8>
      %b = warp.load striped %x[%j] : memref<?xi8>, vector<7xi8>
      %sum = arith.addi %a, %b : vector<7xi8>
      return %sum : vector<7xi8>
    }
    ```

    becomes

    ```mlir
    %started = warp.load blocked %x[%i] {warp.plan = #warp.plan<
        layout = <threads = 32, items = 7, run = 7>, strategy = shuffle>} ...
    %b0 = warp.load striped %x[%j] {warp.plan = #warp.plan<
        layout = <threads = 32, items = 7, run = 1>, strategy = direct>} ...
    %a = warp.finish_load %started : vector<7xi8>
    %b = warp.finish_load %b0 : vector<7xi8>
    %sum = arith.addi %a, %b : vector<7xi8>
    ```
  }];
  let dependentDialects = Warp_PlanDialects;
}

def WarpAllocatePass : Pass<"warp-allocate"> {
  let summary = "Place each function's shared memory";
  let description = [{
    Declares the *scratch*, the shared memory that tiles go through, and gives
    each such tile a `warp.scratch`. The scratch, workgroup attributions and a
    kernel's private globals may share bytes where a `gpu.barrier` at the
    kernel's top level lies between their uses. They then become views of one
    global. Tiles that have no plan are planned first.

    ```mlir
    gpu.func @k(%v: vector<4xf32>, %i: index, %f: f32)
        workgroup(%own: memref<64xf32, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %t = warp.exchange %v to striped {strategy = #warp.strategy<transpose>}
          : vector<4xf32>
      gpu.barrier
      memref.store %f, %own[%i] : memref<64xf32, #gpu.address_space<workgroup>>
      gpu.return
    }
    ```

    becomes

    ```mlir
    memref.global "private" @k_reused : memref<1024xi8, ...
    gpu.func @k(...
      %all = memref.get_global @k_reused ...
      %own = memref.view %all[%c0][] ...
      %t = warp.exchange %v to striped {... warp.scratch = #warp.scratch<
          buffer = @k_reused, offset = 0, bytes_per_thread = 16>} ...
      gpu.barrier
      memref.store %f, %own[%i] ...
    ```
  }];
  let dependentDialects = Warp_PlanDialects;
}

def WarpSynchronizePass : Pass<"warp-synchronize"> {
  let summary = "Decide which threads wait for each other, and where";
  let description = [{
    Puts a `warp.sync` before a store that could overtake another lane's load of
    the same tile, and between tiles that take turns at the scratch. An op that
    all logical warps of a warp come to together is marked `warp.converged`, and
    will wait for the whole warp, which is quicker. Tiles that have no plan are
    planned first.

    ```mlir
    gpu.func @k(%x: memref<?xf32>, %i: index) kernel {
      %v = warp.load blocked %x[%i] : memref<?xf32>, vector<4xf32>
      warp.store striped %v, %x[%i] : memref<?xf32>, vector<4xf32>
      gpu.return
    }
    ```

    becomes

    ```mlir
    gpu.func @k(...) kernel attributes {warp.synchronized} {
      %v = warp.load blocked %x[%i] ...
      warp.sync
      warp.store striped %v, %x[%i] ...
    ```
  }];
  let dependentDialects = Warp_PlanDialects;
}

def WarpExpandPass : Pass<"warp-expand"> {
  let summary = "Expand tiles and collectives";
  let description = [{
    Carries out what `-warp-plan`, `-warp-allocate` and `-warp-synchronize` have
    decided, and runs them first on a function that has not been through them.
    It leaves `gmem` accesses, accesses to the scratch, arithmetic, and `warp`
    ops that are one instruction each: 32-bit shuffles, votes, ballots, matches,
    `warp.redux` and `warp.sync`, all with explicit member masks.

    ```mlir
    func.func @f(%v: f32) -> f32 {
      %sum = warp.reduce add %v {width = 2} : f32
      return %sum : f32
    }
    ```

    becomes

    ```mlir
    %members = arith.shli %c3, %first_lane : i32
    %bits = arith.bitcast %v : f32 to i32
    %moved, %in_range = warp.shuffle xor %bits, %c1 mask %members {width = 2 : i64} : i32
    %other = arith.bitcast %moved : i32 to f32
    %sum = arith.addf %v, %other : f32
    ```
  }];
  let dependentDialects = Warp_ExpandDialects;
}

def WarpPrefetchAheadPass : Pass<"warp-prefetch-ahead"> {
  let summary = "Ask L2 for what a later block or turn will load";
  let description = [{
    If a kernel's threads load only a few bytes each, in tiles or in upstream's
    ops, each block prefetches the same loads of the block that is a few MiB
    further on. A loop with a barrier and a short raised load prefetches for its
    next turn. Only elements that the launch is sure to load
    are named. A kernel with a prefetch of its own is left alone.

    ```mlir
    gpu.module @m {
      gpu.func @k(%x: memref<?xi8>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
        %block = gpu.block_id x
        %c128 = arith.constant 128 : index
        %at = arith.muli %block, %c128 : index
        %v = warp.load blocked %x[%at] : memref<?xi8>, vector<4xi8>
        warp.store blocked %v, %x[%at] : memref<?xi8>, vector<4xi8>
        gpu.return
      }
    }
    ```

    becomes

    ```mlir
    scf.if %is_first_of_a_line_and_later_block_exists {
      gmem.prefetch L2 %x[%later] ...
    }
    ```
  }];
  let options = [
    Option<"raise", "raise", "bool", "true",
           "Also prefetch for upstream's loads, and those raised from them">
  ];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "gpu::GPUDialect", "scf::SCFDialect"];
}

def WarpRealignStoresPass : Pass<"warp-realign-stores"> {
  let summary = "Let neighbouring lanes share their misaligned stores";
  let description = [{
    Gives a vector store that is marked `gmem.raised` a path for misaligned
    addresses. On it, the lanes that are there compare their addresses. Each that
    follows its neighbour in memory gets that lane's last bytes by shuffles, and
    stores aligned chunks. The pass skips a store whose `gmem.lane_step` shows
    that the lanes are not neighbours.

    ```mlir
    func.func @f(%x: memref<?xf16>, %i: index, %v: vector<8xf16>) {
      gmem.store %v, %x[%i] {gmem.raised} : memref<?xf16>, vector<8xf16>
      return
    }
    ```

    becomes

    ```mlir
    scf.if %is_misaligned {
      %lanes = warp.active_mask
      ... warp.shuffle idx ...
      gmem.st 16 ... if %follows {gmem.joint} ...
    } else {
      gmem.store %v, %x[%i] ...
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "gpu::GPUDialect",
                           "LLVM::LLVMDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "vector::VectorDialect",
                           "warp::WarpDialect"];
}

#endif // GMEM_DIALECT_WARP_TRANSFORMS_PASSES_TD
