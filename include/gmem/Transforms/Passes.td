//===- Passes.td - Passes on whole kernels -----------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TRANSFORMS_PASSES_TD
#define GMEM_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def GMemPreparePass : Pass<"gmem-prepare", "ModuleOp"> {
  let summary = "Outline kernels, inline device functions and set the chip";
  let description = [{
    Puts the input into the form that the other passes expect. Each `gpu.launch`
    becomes a kernel in a `gpu.module`, with its own copy of the constants that
    it uses. Calls in device code are inlined. Each `gpu.module` gets an
    `#nvvm.target`, from which later passes read the chip.

    The pass refuses `gmem` and `warp` ops outside device code, and their
    accesses to memory that is not global.

    ```mlir
    // options: chip=sm_80
    func.func @fill(%x: memref<f32>, %n: index) {
      %one = arith.constant 1.0 : f32
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
                 threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
        gmem.store %one, %x[] : memref<f32>, f32
        gpu.terminator
      }
      return
    }
    ```

    becomes

    ```mlir
    func.func @fill(%x: memref<f32>, %n: index) {
      gpu.launch_func @fill_kernel::@fill_kernel ... args(%x : memref<f32>)
    }
    gpu.module @fill_kernel [#nvvm.target<... chip = "sm_80" ...>] {
      gpu.func @fill_kernel(%x: memref<f32>) kernel {
        %one = arith.constant 1.000000e+00 : f32
        gmem.store %one, %x[] : memref<f32>, f32
    ```
  }];
  let options = [
    Option<"chip", "chip", "std::string", "",
           "The chip; by default that of the module's target, or sm_90">,
    Option<"features", "features", "std::string", "\"\"",
           "The oldest PTX version to write, as in +ptx80">
  ];
  let dependentDialects = ["cf::ControlFlowDialect", "DLTIDialect",
                           "gpu::GPUDialect", "NVVM::NVVMDialect"];
}

def GMemNarrowFloatsPass : Pass<"gmem-narrow-floats", "gpu::GPUModuleOp"> {
  let summary = "Compute in f32 what is only rounded to f32 in the end";
  let description = [{
    NumPy's rules make an f64 of `int32 * 0.5`, and most GPUs are slow at f64.
    In a kernel marked `gmem.narrow_floats`, this pass does such arithmetic in
    f32, provided that it starts from a conversion and that every result is
    truncated in the end. A value that is compared, made an integer or stored as
    f64 keeps its type, and so does arithmetic on the kernel's own scalar
    arguments. Python marks each kernel that has no float64 data.

    ```mlir
    gpu.func @k(%x: memref<i32>, %y: memref<f32>, %scale: f64) kernel
        attributes {gmem.narrow_floats} {
      %i = memref.load %x[] : memref<i32>
      %real = arith.sitofp %i : i32 to f64
      %scaled = arith.mulf %real, %scale : f64
      %r = arith.truncf %scaled : f64 to f32
      memref.store %r, %y[] : memref<f32>
      gpu.return
    }
    ```

    becomes

    ```mlir
    %real = arith.sitofp %i : i32 to f32
    %narrow = arith.truncf %scale : f64 to f32
    %r = arith.mulf %real, %narrow : f32
    memref.store %r, %y[] : memref<f32>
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
    selects that give them a result, unless the operand is a safe constant. It
    also keeps a narrowing `index_cast` from being folded away, and clamps a
    run-time position in a vector to the vector's length. It must run before
    anything is folded.

    ```mlir
    func.func @f(%x: i32, %n: i32) -> i32 {
      %s = arith.shli %x, %n : i32
      return %s : i32
    }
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
    gpu.func @k() kernel {
      %tile = memref.alloc() : memref<64xf32, #gpu.address_space<workgroup>>
      gpu.return
    }
    ```

    becomes

    ```mlir
    memref.global "private" @k_buffer : memref<64xf32, ...
    gpu.func @k() kernel {
      %tile = memref.get_global @k_buffer : memref<64xf32, ...
    ```
  }];
  let dependentDialects = ["memref::MemRefDialect"];
}

def GMemRoundSharesPass : Pass<"gmem-round-shares", "gpu::GPUModuleOp"> {
  let summary = "Give the threads of an edge block the shares of a full one";
  let description = [{
    Tiling by a number of threads divides a block's positions evenly, so in a
    block at an edge no thread has a whole vector. If a kernel does the same to
    each position, whichever thread has it, this pass adds a copy in which every
    share is as long as in a full block. The copy runs if the memrefs share no
    byte.

    ```mlir
    gpu.func @k(%x: memref<10xf32>, %f: f32) kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %b = gpu.block_id x
      %t = gpu.thread_id x
      %first = affine.apply affine_map<()[b] -> (b * 8)>()[%b]
      %n = affine.min affine_map<()[b] -> (10 - b * 8, 8)>()[%b]
      %tile = memref.subview %x[%first] [%n] [1] : memref<10xf32> to memref<?xf32, strided<[1], offset: ?>>
      %offset = affine.apply affine_map<()[n, t] -> (t * (n ceildiv 2))>()[%n, %t]
      %left = affine.min affine_map<()[n, t] -> (n - t * (n ceildiv 2), n ceildiv 2)>()[%n, %t]
      %count = affine.max affine_map<()[left] -> (0, left)>()[%left]
      %own = memref.subview %tile[%offset] [%count] [1] : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
      scf.for %j = %c0 to %count step %c1 {
        memref.store %f, %own[%j] : memref<?xf32, strided<[1], offset: ?>>
      }
      gpu.return
    }
    ```

    becomes

    ```mlir
    ... = affine_map<()[s0, s1] -> (s1 * 4)>
    ... = affine_map<()[s0, s1] -> (s0 - s1 * 4, 4)>
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect",
                           "scf::SCFDialect"];
}

def GMemVersionStridesPass : Pass<"gmem-version-strides", "gpu::GPUModuleOp"> {
  let summary = "Add a copy of the code for run-time strides of 1";
  let description = [{
    Where the last stride of a memref is known only at run time, tests it for
    being 1. A copy of the accesses then goes through a memref whose type says
    so, and can be raised. The pass first lowers `affine` loops and accesses.

    ```mlir
    gpu.func @k(%x: memref<?xf32, strided<[?]>>, %i: index, %v: vector<4xf32>) kernel {
      vector.transfer_write %v, %x[%i] : vector<4xf32>, memref<?xf32, strided<[?]>>
      gpu.return
    }
    ```

    becomes

    ```mlir
    scf.if %stride_is_one {
      %dense = memref.cast %x : ... to memref<?xf32, strided<[1]>>
      vector.transfer_write %v, %dense[%i] ...
    } else {
      vector.transfer_write %v, %x[%i] ...
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "vector::VectorDialect"];
}

def GMemAddFastPathsPass : Pass<"gmem-add-fast-paths", "gpu::GPUModuleOp"> {
  let summary = "Add a copy of the code for threads far from an edge";
  let description = [{
    Adds a run-time test for the usual case, and a copy of the code that assumes
    it. In the copy, short loops have all their turns and are unrolled, raised
    accesses have no guards, and accesses marked `gmem.disjoint` go to memrefs
    that share no byte. A long loop runs its copy for as long as the test holds,
    and the original, marked `gmem.remainder`, does the rest. If the test is only
    of counts that fall as the loop goes on, it is made once, for all turns.

    In a kernel with barriers, a lane whose raised store has a count of zero also
    goes round the divisions and math functions that only that store needs. A
    vector of f32 that is divided by a scalar shares one reciprocal, and gets the
    same bits.

    ```mlir
    gpu.func @k(%x: memref<?xf32>, %n: index, %f: f32) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %count = affine.min affine_map<()[n] -> (n, 2)>()[%n]
      scf.for %i = %c0 to %count step %c1 {
        memref.store %f, %x[%i] : memref<?xf32>
      }
      gpu.return
    }
    ```

    becomes

    ```mlir
    scf.if %count_is_two {
      memref.store %f, %x[%c0] : memref<?xf32>
      memref.store %f, %x[%c1] : memref<?xf32>
    } else {
      scf.for %i = %c0 to %count step %c1 {
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "math::MathDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "vector::VectorDialect",
                           "warp::WarpDialect"];
}

def GMemResolveInlinePtxPass
    : Pass<"gmem-resolve-inline-ptx", "gpu::GPUModuleOp"> {
  let summary = "Pick the text or the stand-in of inline PTX";
  let description = [{
    Replaces each `gmem.inline_ptx` by an `llvm.inline_asm` of its text. For the
    emulator, or for a chip older than the op's `since`, it inlines the stand-in
    instead.

    ```mlir
    gpu.func @k(%x: memref<i32>, %a: i32) kernel {
      %r = gmem.inline_ptx "not.b32 $0, $1;" (%a) : (i32) -> i32 {
        %ones = arith.constant -1 : i32
        %flipped = arith.xori %a, %ones : i32
        gmem.yield %flipped : i32
      }
      memref.store %r, %x[] : memref<i32>
      gpu.return
    }
    ```

    becomes

    ```mlir
    %r = llvm.inline_asm
    ```
  }];
  let options = [
    Option<"emulator", "emulator", "bool", "false", "Inline every stand-in">
  ];
  let dependentDialects = ["arith::ArithDialect", "LLVM::LLVMDialect",
                           "memref::MemRefDialect", "vector::VectorDialect",
                           "NVVM::NVVMDialect"];
}

def GMemBoundRegistersPass : Pass<"gmem-bound-registers", "gpu::GPUModuleOp"> {
  let summary = "Give launch bounds to kernels with raised accesses";
  let description = [{
    Estimates each kernel's registers. If it has raised accesses and no `nvvm`
    attribute, it gets a bound that stops ptxas from taking many more:
    `nvvm.maxntid` if its block size is unknown, or `nvvm.minctasm` if it has
    barriers and needs so few registers that they do not limit its blocks.

    ```mlir
    gpu.func @k(%x: memref<?xf32>, %i: index, %v: vector<4xf32>) kernel {
      gmem.store %v, %x[%i] {gmem.raised} : memref<?xf32>, vector<4xf32>
      gpu.return
    }
    ```

    becomes

    ```mlir
    kernel attributes {nvvm.maxntid = array<i32: 1024, 1, 1>} {
    ```
  }];
  let dependentDialects = ["NVVM::NVVMDialect"];
}

def GMemLowerVectorAccessesPass
    : Pass<"gmem-lower-vector-accesses", "gpu::GPUModuleOp"> {
  let summary = "Lower the vector accesses that were not raised";
  let description = [{
    Lowers the vector accesses that `-convert-vector-to-gmem` has left, such as
    those to shared memory. A whole row without a mask becomes a `vector.load`
    or `vector.store`. Any other access becomes one scalar access for each
    element, under an `scf.if` where a mask or a bound applies.

    MLIR 22's own lowering is not used, because it misplaces masks and bounds
    under a permutation, and packs `i1` elements that memory holds in bytes.

    ```mlir
    func.func @f(%x: memref<?xf32, 3>, %i: index, %mask: vector<2xi1>,
                 %v: vector<2xf32>) {
      vector.maskedstore %x[%i], %mask, %v
          : memref<?xf32, 3>, vector<2xi1>, vector<2xf32>
      return
    }
    ```

    becomes

    ```mlir
    scf.if %mask0 {
      memref.store %v0, %x[%i] : memref<?xf32, 3>
    }
    scf.if %mask1 {
      memref.store %v1, %x[%next] : memref<?xf32, 3>
    }
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "ub::UBDialect",
                           "vector::VectorDialect"];
}

def GMemLowerUpstreamPass : Pass<"gmem-lower-upstream", "gpu::GPUModuleOp"> {
  let summary = "Reduce upstream ops to those that convert to LLVM directly";
  let description = [{
    Rewrites the `vector`, `arith`, `math` and `memref` ops that have no direct
    conversion to LLVM, or one that is wrong on a GPU, into ops that do. Vector
    accesses that remain are lowered as by `-gmem-lower-vector-accesses`. A
    float's conversion to an integer becomes `gmem.cvt`, which saturates.
    8-bit floats, approximate functions and packed arithmetic get the chip's own
    instructions, where it has them.

    ```mlir
    func.func @f(%x: f32) -> i32 {
      %r = math.rsqrt %x : f32
      %i = arith.fptosi %r : f32 to i32
      return %i : i32
    }
    ```

    becomes

    ```mlir
    %root = math.sqrt %x : f32
    %r = arith.divf %one, %root : f32
    %i = gmem.cvt %r : f32 to i32
    ```
  }];
  let dependentDialects = ["affine::AffineDialect", "arith::ArithDialect",
                           "gmem::GMemDialect", "LLVM::LLVMDialect",
                           "math::MathDialect", "memref::MemRefDialect",
                           "scf::SCFDialect",
                           "ub::UBDialect", "vector::VectorDialect",
                           "NVVM::NVVMDialect"];
}

def GMemLowerControlFlowPass
    : Pass<"gmem-lower-control-flow", "gpu::GPUModuleOp"> {
  let summary = "Convert scf to cf, from the last op of a block to the first";
  let description = [{
    Gives the same result as `-convert-scf-to-cf`, in less time. That pass works
    from the top of a block and moves the rest of the block for each branch in
    it, so its time grows with the square of their number. This one works from
    the bottom. It also keeps a `gmem.remainder` loop from being unrolled.

    ```mlir
    func.func @f(%x: memref<f32>, %v: f32, %p: i1) {
      scf.if %p {
        memref.store %v, %x[] : memref<f32>
      }
      return
    }
    ```

    becomes

    ```mlir
      cf.cond_br %p, ^bb1, ^bb2
    ^bb1:
      memref.store %v, %x[] : memref<f32>
      cf.br ^bb2
    ^bb2:
      return
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect",
                           "LLVM::LLVMDialect"];
}

def GMemInlineAsyncPass : Pass<"gmem-inline-async", "ModuleOp"> {
  let summary = "Run the host's async tasks where they are made";
  let description = [{
    Replaces each `async.execute` by its body, and each `async.func` by a plain
    function. Tasks then run in the order of the text, which their dependencies
    allow, and need no runtime library. Work on the GPU's streams still overlaps.

    ```mlir
    module {
      func.func @f(%x: f32) -> f32 {
        %token, %later = async.execute -> !async.value<f32> {
          %y = arith.negf %x : f32
          async.yield %y : f32
        }
        %z = async.await %later : !async.value<f32>
        return %z : f32
      }
    }
    ```

    becomes

    ```mlir
    // no async.execute
    %y = arith.negf %x : f32
    return %y : f32
    ```
  }];
  let dependentDialects = ["arith::ArithDialect", "func::FuncDialect"];
}

def GMemPrepareHostPass : Pass<"gmem-prepare-host", "ModuleOp"> {
  let summary = "Give plain host-side gpu ops a stream";
  let description = [{
    Upstream lowers only the async forms of `gpu.alloc`, `dealloc`, `memcpy` and
    `memset`. This pass gives each plain one a stream of its own, and waits for
    that stream. It also spells the global and workgroup address spaces as
    numbers, since the host's conversion to LLVM knows no named spaces.

    ```mlir
    module {
      func.func @main(%to: memref<8xf32>, %from: memref<8xf32>) {
        gpu.memcpy %to, %from : memref<8xf32>, memref<8xf32>
        return
      }
    }
    ```

    becomes

    ```mlir
    %stream = gpu.wait async
    %copied = gpu.memcpy async [%stream] %to, %from : memref<8xf32>, memref<8xf32>
    gpu.wait [%copied]
    ```
  }];
  let dependentDialects = ["gpu::GPUDialect"];
}

def GMemModuleToBinaryPass : Pass<"gmem-module-to-binary", "ModuleOp"> {
  let summary = "Replace each gpu.module by its compiled form";
  let description = [{
    Compiles each `gpu.module` for its chip, and puts a `gpu.binary` of the same
    name in its place. The module must already hold only LLVM and NVVM ops.

    ```mlir
    // options: format=ptx
    gpu.module @kernels [#nvvm.target<chip = "sm_80">] {
      llvm.func @k() attributes {gpu.kernel, nvvm.kernel} {
        llvm.return
      }
    }
    ```

    becomes

    ```mlir
    gpu.binary @kernels [#gpu.object<#nvvm.target<... chip = "sm_80" ...>,
        ... assembly = "... .target sm_80 ... .entry k() ...">]
    ```
  }];
  let options = [
    Option<"format", "format", "std::string", "\"cubin\"",
           "ptx, cubin, or emulator for a module converted to emulator calls">,
    Option<"ptxasOptions", "ptxas-options", "std::string", "\"\"",
           "Further arguments for ptxas">
  ];
  let dependentDialects = ["NVVM::NVVMDialect"];
}

def GMemKeepTargetsPass : Pass<"gmem-keep-targets", "ModuleOp"> {
  let summary = "Run a pipeline, and take off the targets that it adds";
  let description = [{
    Runs the given pipelines, and then removes the target from each `gpu.module`
    that had none at the start. `-gmem-lower-ops` runs its passes inside this
    one: `-gmem-prepare` gives each module a target, upstream's pipeline adds
    one of its own, and the module would otherwise be compiled for both.

    ```mlir
    // options: pipelines=builtin.module(gmem-prepare{chip=sm_80})
    gpu.module @plain {}
    gpu.module @targeted [#nvvm.target<chip = "sm_75">] {}
    ```

    becomes

    ```mlir
    gpu.module @plain {
    }
    gpu.module @targeted [#nvvm.target<... chip = "sm_80" ...>] {
    }
    ```
  }];
  let options = [
    ListOption<"pipelines", "pipelines", "::mlir::OpPassManager",
               "What to run, each written as for -pass-pipeline">,
    Option<"ptx", "ptx", "unsigned", "0",
           "If not 0, the PTX version to keep to, as 10 x major + minor">
  ];
}

#endif // GMEM_TRANSFORMS_PASSES_TD
