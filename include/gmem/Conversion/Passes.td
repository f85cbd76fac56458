//===- Passes.td - Conversion passes --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_PASSES_TD
#define GMEM_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertGPUToWarpPass : Pass<"convert-gpu-to-warp", "gpu::GPUModuleOp"> {
  let summary = "Raise gpu collectives to the warp dialect";
  let description = [{
    Rewrites `gpu.shuffle`, `rotate`, `subgroup_broadcast` and `subgroup_reduce`
    as `warp` ops, and the subgroup ids as arithmetic on thread ids.
    `gpu.all_reduce` becomes a `warp.reduce` in each warp and one exchange
    through shared memory, for any block size.

    A subgroup reduction or broadcast is among only the lanes that reach it. The
    pass finds those lanes with a ballot at each branch and loop around the op,
    and hands them to a called function as an extra argument. To do so it first
    rewrites the `affine` ops, parallel loops and `cf` branches there to plain
    `scf`.

    ```mlir
    gpu.func @k(%x: memref<f32>, %v: f32, %lane: i32, %p: i1) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      scf.if %p {
        %r = gpu.subgroup_broadcast %v, specific_lane %lane : f32
        memref.store %r, %x[] : memref<f32>
      }
      gpu.return
    }
    ```

    becomes

    ```mlir
    %active = warp.ballot %p mask %all
    scf.if %p {
      %r, %in_range = warp.shuffle idx %v, %lane mask %active : f32
      memref.store %r, %x[] : memref<f32>
    }
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect",
                           "LLVM::LLVMDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "ub::UBDialect",
                           "vector::VectorDialect", "warp::WarpDialect"];
}

def ConvertLinalgToWarpPass : Pass<"convert-linalg-to-warp"> {
  let summary = "Raise linalg ops that work on rows to warp.rows";
  let description = [{
    Rewrites `linalg.generic`, `linalg.reduce`, `linalg.softmax` and the named ops
    in host code, if they [work on rows](../rows.md#from-linalg) of memrefs. Each
    then runs on the GPU, so its memrefs must be where a kernel can reach them.
    That is why no pipeline runs this pass unasked. A remark gives the reason for
    each op that is left.

    ```mlir
    module {
      func.func @f(%x: memref<?x?xf32>, %sums: memref<?xf32>) {
        linalg.reduce { arith.addf } ins(%x : memref<?x?xf32>)
            outs(%sums : memref<?xf32>) dimensions = [1]
        return
      }
    }
    ```

    becomes

    ```mlir
    %column = memref.reinterpret_cast %sums ... to memref<?x1xf32, strided<[1, 1]>>
    warp.rows ins(%x, %column : ...) outs(%column : ...) {
    ^bb0(%v: f32, %old: f32):
      %sum = warp.row_reduce add %v : f32
      %new = arith.addf %old, %sum : f32
      warp.row_yield %new : f32
    }
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "math::MathDialect",
                           "memref::MemRefDialect", "warp::WarpDialect"];
}

def ConvertVectorToGMemPass
    : Pass<"convert-vector-to-gmem", "gpu::GPUModuleOp"> {
  let summary = "Raise upstream accesses to the gmem dialect";
  let description = [{
    Rewrites upstream's accesses as `gmem` ops: vector transfers, loads, stores,
    gathers and scatters, masked or not, as well as `affine` vector accesses,
    `nontemporal` scalar accesses, `memref.atomic_rmw` and `memref.prefetch`. A
    gather or scatter of consecutive elements becomes a load or store. A mask
    that selects the first *n* elements becomes `valid`, and one that is all on
    or all off becomes `if`. An access of several dimensions is split into rows.

    Only memory that is known to be global is raised: the pass must be able to
    trace it to a kernel argument or to the global address space. An atomic may
    also be on shared memory.

    ```mlir
    gpu.func @k(%x: memref<?xf32>, %i: index, %n: index, %v: vector<4xf32>) kernel {
      %first_n = vector.create_mask %n : vector<4xi1>
      vector.maskedstore %x[%i], %first_n, %v
          : memref<?xf32>, vector<4xi1>, vector<4xf32>
      gpu.return
    }
    ```

    becomes

    ```mlir
    gmem.store %v, %x[%i] valid %n : memref<?xf32>, vector<4xf32>
    ```
  }];
  let options = [
    Option<"mark", "mark", "bool", "false",
           "Mark what is raised as gmem.raised, for the passes that merge it">
  ];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "memref::MemRefDialect", "scf::SCFDialect",
                           "vector::VectorDialect"];
}

def ConvertGMemToNVVMPass : Pass<"convert-gmem-to-nvvm"> {
  let summary = "Convert one-instruction gmem ops to inline PTX";
  let description = [{
    Turns `gmem.ld`, `st`, `atom`, `fence`, `pf`, `policy` and `cvt` into one PTX
    instruction each.
    They are inline assembly because `llvm.load` and `llvm.store` have no
    predicate and no cache hints. `gmem.expect` and `gmem.request` are only for
    the emulator, and are erased. The pass refuses an instruction that the chip
    lacks, and an access that `-gmem-legalize` has not yet split.

    ```mlir
    func.func @f(%address: i64) -> (i32, i32) {
      %w:2 = gmem.ld 8 %address[16] cache(cg) : i32, i32
      return %w#0, %w#1 : i32, i32
    }
    ```

    becomes

    ```mlir
    %w = llvm.inline_asm has_side_effects ...
        "ld.global.cg.v2.b32 {$0, $1}, [$2+16];", ... %address ...
    ```
  }];
  let dependentDialects = ["LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

def ConvertWarpToNVVMPass : Pass<"convert-warp-to-nvvm"> {
  let summary = "Convert one-instruction warp ops to NVVM";
  let description = [{
    Turns the `warp` ops that `-warp-expand` leaves into one NVVM op each:
    32-bit shuffles, votes, ballots, matches, `warp.redux` and `warp.sync`, all
    with explicit member masks. The pass refuses any other `warp` op, and a
    `warp.redux` that the chip lacks.

    ```mlir
    func.func @f(%p: i1, %members: i32) -> i32 {
      %bits = warp.ballot %p mask %members
      return %bits : i32
    }
    ```

    becomes

    ```mlir
    %bits = nvvm.vote.sync ballot %members, %p -> i32
    ```
  }];
  let dependentDialects = ["LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

def ConvertKernelsToLLVMPass
    : Pass<"gmem-convert-kernels-to-llvm", "gpu::GPUModuleOp"> {
  let summary = "Convert the rest of each kernel to LLVM and NVVM";
  let description = [{
    Runs upstream's conversions to LLVM and NVVM on a `gpu.module`. Where
    upstream would call libdevice for a maximum, minimum, absolute value, fused
    multiply-add or square root, this pass uses the native instruction. Math is
    approximate only where fast-math flags allow it. Device functions are marked
    convergent, since any of them may reach a collective.

    An op that cannot be converted is an error at its source line. So is a
    kernel that needs more shared, private or parameter memory than a GPU has.

    ```mlir
    func.func @f(%a: f32, %b: f32) -> f32 {
      %r = arith.maxnumf %a, %b : f32
      return %r : f32
    }
    ```

    becomes

    ```mlir
    llvm.func @f(%a: f32, %b: f32) -> f32 attributes {convergent} {
      %r = llvm.intr.maxnum(%a, %b) : (f32, f32) -> f32
      llvm.return %r : f32
    }
    ```
  }];
  let options = [
    Option<"barePointers", "bare-pointers", "bool", "false",
           "Pass each memref argument of a kernel as one pointer">
  ];
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect",
                           "memref::MemRefDialect", "NVVM::NVVMDialect",
                           "ub::UBDialect", "vector::VectorDialect"];
}

def GMemRecordRequestsPass : Pass<"gmem-record-requests", "gpu::GPUModuleOp"> {
  let summary = "Record what each access asks for, for the emulator";
  let description = [{
    Lets the emulator check that the compiled instructions touch only the bytes
    that the source asked for. Before each `gmem` and `warp` access, the pass
    puts a `gmem.request` that lists the access's address, length and guards.
    It also numbers the access in its location, which every instruction made
    from it inherits, so that the emulator can pair the two.

    ```mlir
    func.func @f(%x: memref<?xf32>, %i: index) -> vector<4xf32> {
      %v = gmem.load %x[%i] : memref<?xf32>, vector<4xf32>
      return %v : vector<4xf32>
    }
    ```

    becomes

    ```mlir
    gmem.request 0 (%element_bytes, %length, ..., %address, ...)
    %v = gmem.load %x[%i] : memref<?xf32>, vector<4xf32>
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "memref::MemRefDialect", "vector::VectorDialect"];
}

def GMemAddChecksPass : Pass<"gmem-add-checks", "gpu::GPUModuleOp"> {
  let summary = "Make the emulator check upstream's bounds and promises";
  let description = [{
    Puts a `gmem.expect` before each upstream load, store and atomic, for each
    of its indices, so that the emulator reports an index that is out of bounds.
    The pass also checks each promise that the compiler relies on:
    `memref.assume_alignment`, `upper_bound`, `llvm.align`, `gmem.multiple_of`,
    and that the counter of an `scf.for` advances.

    ```mlir
    func.func @f(%x: memref<?xf32>, %i: index) -> f32 {
      %v = memref.load %x[%i] : memref<?xf32>
      return %v : f32
    }
    ```

    becomes

    ```mlir
    %inside = arith.cmpi ult, %index, %size : i64
    gmem.expect %inside, "'memref.load' goes outside its memref, ..." (%index, %size)
    %v = memref.load %x[%i] : memref<?xf32>
    ```
  }];
  let options = [
    Option<"narrowIndex", "index32", "bool", "false",
           "Also check that the kernel's arguments fit in 32 bits">
  ];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "LLVM::LLVMDialect", "memref::MemRefDialect"];
}

def ConvertToEmulatorPass : Pass<"gmem-convert-to-emulator", "gpu::GPUModuleOp"> {
  let summary = "Convert one-instruction gmem ops and NVVM to emulator calls";
  let description = [{
    Turns a module that `-gmem-convert-kernels-to-llvm` has converted into one
    that compiles for the host. Each memory access becomes a call that checks
    it, followed by a plain load or store. Thread ids, collectives and barriers
    become calls to the emulator. The pass refuses, by name, an op or a
    libdevice function that the emulator lacks.

    ```mlir
    llvm.func @f(%address: i64) {
      %thread = nvvm.read.ptx.sreg.tid.x : i32
      gmem.st 4 %thread to %address[0] : i32
      llvm.return
    }
    ```

    becomes

    ```mlir
    %thread = llvm.call @gmemEmuRegister(...
    llvm.call @gmemEmuAccess(...
    llvm.store %thread, %pointer : i32, !llvm.ptr
    ```
  }];
  let options = [
    Option<"checkRaces", "check-races", "bool", "true", "Stop at a data race">
  ];
  let dependentDialects = ["LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

#endif // GMEM_CONVERSION_PASSES_TD
