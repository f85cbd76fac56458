//===- WarpBase.td - The warp dialect and its attributes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_IR_WARPBASE_TD
#define GMEM_DIALECT_WARP_IR_WARPBASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Warp_Dialect : Dialect {
  let name = "warp";
  let cppNamespace = "::mlir::warp";
  let summary = "What the lanes of a warp do together";
  let description = [{
    Shuffles, tiles and collectives. `width` (W) is a power of two up to 32 and
    cuts the warp into logical warps, which act independently and may diverge
    from each other. `l` is a lane's number within its logical warp.

    All lanes of the member mask must execute an op; by default those are the
    lanes of one's own logical warp. Lanes that have exited, or that a partial
    warp lacks, count as arrived, but have no value to give.

    With the attribute `warp.group`, a tile, exchange, reduction, scan or sync
    belongs to a whole [block or cluster](../blocks.md) instead.
  }];
  let dependentDialects = ["::mlir::gmem::GMemDialect", "::mlir::gpu::GPUDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    // These are the dialect's attributes and not the ops' own, so that the ops'
    // builders and bytecode know nothing of them.

    /// A `GroupAttr` on an op that more than a logical warp runs.
    static constexpr ::llvm::StringLiteral kGroupAttrName = "warp.group";

    // The decisions of the tile passes.

    /// A `PlanAttr` on a tile op.
    static constexpr ::llvm::StringLiteral kPlanAttrName = "warp.plan";
    /// A `ScratchAttr` on a tile op that goes through shared memory.
    static constexpr ::llvm::StringLiteral kScratchAttrName = "warp.scratch";
    /// Marks an op that all logical warps of a warp come to together.
    static constexpr ::llvm::StringLiteral kConvergedAttrName =
        "warp.converged";
    /// Marks a function in which `-warp-synchronize` has placed its syncs.
    static constexpr ::llvm::StringLiteral kSynchronizedAttrName =
        "warp.synchronized";
    /// A `RowLaunchAttr` on a kernel that has a `warp.rows`.
    static constexpr ::llvm::StringLiteral kLaunchAttrName = "warp.launch";
    /// Marks a kernel whose staged copies lie in dynamic shared memory.
    static constexpr ::llvm::StringLiteral kDynamicStagesAttrName =
        "warp.dynamic_stages";
  }];
}

class Warp_Enum<string name, string summary, list<I32EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::mlir::warp";
}

def Warp_ShuffleMode : Warp_Enum<"ShuffleMode", "shuffle mode", [
  I32EnumCase<"Idx", 0, "idx">, I32EnumCase<"Up", 1, "up">,
  I32EnumCase<"Down", 2, "down">, I32EnumCase<"Xor", 3, "xor">]>;
def Warp_ShuffleModeAttr : EnumAttr<Warp_Dialect, Warp_ShuffleMode, "mode">;

def Warp_Layout : Warp_Enum<"Layout", "tile layout", [
  I32EnumCase<"Blocked", 0, "blocked">, I32EnumCase<"Striped", 1, "striped">,
  I32EnumCase<"Rotated", 2, "rotated">]>;
def Warp_LayoutAttr : EnumAttr<Warp_Dialect, Warp_Layout, "layout">;

def Warp_Strategy : Warp_Enum<"Strategy", "way of moving a tile", [
  I32EnumCase<"Direct", 0, "direct">,
  I32EnumCase<"Vectorized", 1, "vectorized">,
  I32EnumCase<"Transpose", 2, "transpose">,
  I32EnumCase<"Shuffle", 3, "shuffle">]>;
def Warp_StrategyAttr : EnumAttr<Warp_Dialect, Warp_Strategy, "strategy"> {
  let assemblyFormat = "`<` $value `>`";
}

def Warp_GroupAttr : AttrDef<Warp_Dialect, "Group"> {
  let mnemonic = "group";
  let summary = "A whole block or cluster";
  let description = [{
    As an op's `warp.group`, it takes the place of `width`. W is then the number
    of `threads` in the block, times that of the cluster's `blocks` if those are
    given, and `l` is a thread's linear index among them. The two numbers must be
    the kernel's `known_block_size` and `known_cluster_size`. Every thread must
    execute the op.

    Reductions, scans and syncs take either kind of group, and tiles and
    exchanges take a block.
  }];
  let parameters = (ins "unsigned":$threads,
                        DefaultValuedParameter<"unsigned", "1">:$blocks);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Warp_TileLayoutAttr : AttrDef<Warp_Dialect, "TileLayout"> {
  let mnemonic = "tile_layout";
  let summary = "Which thread holds which element of a tile";
  let description = [{
    Each of `threads` threads holds `items` elements. They are dealt out in
    turn, `run` consecutive ones at a time, so item `i` of thread `t` is element
    `(i / run * threads + t) * run + i mod run`. A `rotated` layout adds a shift
    that is known at run time, and wraps round at the end of the tile.

    ```
    4 threads x 4 items      element  0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
    run 4 (blocked)          thread   0 0 0 0 1 1 1 1 2 2 2  2  3  3  3  3
    run 1 (striped)          thread   0 1 2 3 0 1 2 3 0 1 2  3  0  1  2  3
    run 2, rotated by 1      thread   3 0 0 1 1 2 2 3 3 0 0  1  1  2  2  3
    ```

    An op's keyword `blocked`, `striped` or `rotated` is short for one of these.
  }];
  let parameters = (ins "unsigned":$threads, "unsigned":$items, "unsigned":$run,
                        DefaultValuedParameter<"bool", "false">:$rotated);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let builders = [
    AttrBuilder<(ins "Layout":$keyword, "unsigned":$threads, "unsigned":$items,
                     CArg<"unsigned", "1">:$rotatedRun)>
  ];
  let extraClassDeclaration = [{
    /// Whether each thread's items are consecutive elements.
    bool isBlocked() const { return !getRotated() && getRun() == getItems(); }
    /// Whether the threads take one element each in turn, more than once.
    bool isStriped() const { return !getRotated() && getRun() < getItems(); }
    int64_t getSize() const { return int64_t{getThreads()} * getItems(); }

    /// The position in the tile of an item of `thread`. A rotated layout needs
    /// its `shift`, which is below the run. All are i32.
    ::mlir::gmem::Int getPosition(::mlir::gmem::Int thread, unsigned item,
                                  ::mlir::gmem::Int shift = {}) const;
  }];
}

def Warp_PlanAttr : AttrDef<Warp_Dialect, "Plan"> {
  let mnemonic = "plan";
  let summary = "How a tile will move";
  let description = [{
    What `-warp-plan` decides for a load, store or exchange: its layout, and the
    strategy that moves it. With `vectorized_if_aligned`, a store tests its
    address and uses the strategy only if the test fails. With `sector_edges`,
    the elements that a store moves singly reach to the boundaries of sectors.
    That applies only where 32 threads or more share a store by `shuffle` or
    `transpose`.

    ```mlir
    #warp.plan<layout = <threads = 32, items = 3, run = 3>, strategy = shuffle, sector_edges = true>
    ```
  }];
  let parameters = (ins Warp_TileLayoutAttr:$layout,
    EnumParameter<Warp_Strategy>:$strategy,
    DefaultValuedParameter<"bool", "false">:$vectorized_if_aligned,
    DefaultValuedParameter<"bool", "false">:$sector_edges);
  let builders = [AttrBuilder<(ins "TileLayoutAttr":$layout,
      "Strategy":$strategy, "bool":$vectorizedIfAligned), [{
    return $_get($_ctxt, layout, strategy, vectorizedIfAligned, false);
  }]>];
  let assemblyFormat = "`<` struct(params) `>`";
}

def Warp_ScratchAttr : AttrDef<Warp_Dialect, "Scratch"> {
  let mnemonic = "scratch";
  let summary = "The shared memory that a tile goes through";
  let description = [{
    What `-warp-allocate` decides. Thread `t` of the block owns the
    `bytes_per_thread` bytes from `offset + t * bytes_per_thread` of the global
    `buffer`. A group of threads uses those of all its members.
  }];
  let parameters = (ins "::mlir::FlatSymbolRefAttr":$buffer, "unsigned":$offset,
                        "unsigned":$bytes_per_thread);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Warp_MappingKind : Warp_Enum<"MappingKind", "way of holding a row", [
  I32EnumCase<"Staged", 0, "staged">, I32EnumCase<"Registers", 1, "registers">,
  I32EnumCase<"Shared", 2, "shared">, I32EnumCase<"Passes", 3, "passes">,
  I32EnumCase<"Split", 4, "split">]>;

def Warp_MappingAttr : AttrDef<Warp_Dialect, "Mapping"> {
  let mnemonic = "mapping";
  let summary = "Which threads hold a row, and where";
  let description = [{
    What `-warp-plan-rows` decides. A block of `threads` takes `rows` rows, and
    `lanes` of its threads share each. A row is cut into up to `blocks` parts,
    each for a block of its own; 0 sets no limit. A thread holds up to `items`
    elements of a row at a time. Unless `ahead` is 0, it also prefetches the
    row that is so many further on. [Rows](../rows.md#mappings) explains the kinds.

    `threads` is a multiple of 32, and `lanes` is a power of two up to 32 or else
    all threads. `staged` needs the first sort, and a multiple of 32 `rows`. In the
    other kinds `rows` is `threads / lanes`, and only `registers` in one block
    may have 32 lanes or fewer.
  }];
  let parameters = (ins EnumParameter<Warp_MappingKind>:$kind,
    "unsigned":$threads, "unsigned":$lanes, "unsigned":$items,
    DefaultValuedParameter<"unsigned", "1">:$rows,
    DefaultValuedParameter<"unsigned", "1">:$blocks,
    DefaultValuedParameter<"unsigned", "0">:$ahead);
  let assemblyFormat =
    "`<` $kind `,` struct($threads, $lanes, $items, $rows, $blocks, $ahead) `>`";
  let genVerifyDecl = 1;
}

def Warp_RowLaunchAttr : AttrDef<Warp_Dialect, "RowLaunch"> {
  let mnemonic = "row_launch";
  let summary = "How to launch the kernel of a `warp.rows`";
  let description = [{
    Blocks have `threads` threads, in clusters of `cluster`. For M rows of N
    elements, the grid has `ceil(M / rows)` times P blocks along x. P is
    `ceil(N / span)`, but at least `cluster` and at most `parts`.

    The kernel runs `launches` times on one stream, with its `phase` counting
    from 0. Its workspace needs `workspace` elements for each row, with any
    contents. Each block needs `shared` bytes of dynamic shared memory.
  }];
  let parameters = (ins "unsigned":$threads, "unsigned":$cluster,
    "unsigned":$rows, "unsigned":$span, "unsigned":$parts,
    "unsigned":$launches, "unsigned":$workspace,
    DefaultValuedParameter<"unsigned", "0">:$shared);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Warp_Kind : Warp_Enum<"Kind", "reduction kind", [
  I32EnumCase<"Add", 0, "add">, I32EnumCase<"Mul", 1, "mul">,
  I32EnumCase<"MinUI", 2, "minui">, I32EnumCase<"MinSI", 3, "minsi">,
  I32EnumCase<"MinNumF", 4, "minnumf">, I32EnumCase<"MaxUI", 5, "maxui">,
  I32EnumCase<"MaxSI", 6, "maxsi">, I32EnumCase<"MaxNumF", 7, "maxnumf">,
  I32EnumCase<"And", 8, "and">, I32EnumCase<"Or", 9, "or">,
  I32EnumCase<"Xor", 10, "xor">, I32EnumCase<"MinimumF", 11, "minimumf">,
  I32EnumCase<"MaximumF", 12, "maximumf">]>;
def Warp_KindAttr : EnumAttr<Warp_Dialect, Warp_Kind, "kind">;

def Warp_ScanMode : Warp_Enum<"ScanMode", "scan mode", [
  I32EnumCase<"Inclusive", 0, "inclusive">,
  I32EnumCase<"Exclusive", 1, "exclusive">]>;
def Warp_ScanModeAttr : EnumAttr<Warp_Dialect, Warp_ScanMode, "scan">;

def Warp_Quantifier : Warp_Enum<"Quantifier", "quantifier", [
  I32EnumCase<"Any", 0, "any">, I32EnumCase<"All", 1, "all">,
  I32EnumCase<"Uniform", 2, "uniform">]>;
def Warp_QuantifierAttr : EnumAttr<Warp_Dialect, Warp_Quantifier, "quantifier">;

#endif // GMEM_DIALECT_WARP_IR_WARPBASE_TD
