//===- WarpOps.td - Operations of the warp dialect ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_IR_WARPOPS_TD
#define GMEM_DIALECT_WARP_IR_WARPOPS_TD

include "gmem/Dialect/GMem/IR/GMemAccessBase.td"
include "gmem/Dialect/Warp/IR/WarpBase.td"
include "gmem/Dialect/Warp/IR/WarpInterfaces.td"
include "gmem/Dialect/Warp/IR/WarpTypes.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Warp_WidthAttr : DefaultValuedAttr<I64Attr, "32">;

// A read and a write of a resource that stands for the warp keep an op from
// being moved across control flow or merged with another.
def Warp_Lanes : Resource<"::mlir::warp::LanesResource">;

class Warp_CollectiveOp<string mnemonic, list<Trait> traits = []>
    : Op<Warp_Dialect, mnemonic,
         traits # [MemoryEffects<[MemRead<Warp_Lanes>, MemWrite<Warp_Lanes>]>]> {
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

defvar Warp_MemberArgs = (ins
  Arg<Optional<I32>, "the lanes of the hardware warp that take part">:$mask,
  Warp_WidthAttr:$width);
defvar Warp_MemberFormat = "(`mask` $mask^)? attr-dict ";

def Warp_ShuffleOp : Warp_CollectiveOp<"shuffle",
    [AllTypesMatch<["value", "result"]>]> {
  let summary = "Reads a value from another lane";
  let description = [{
    With `n` the low five bits of `lane`, reads `value` from lane `n mod W` of
    the logical warp (`idx`), `l - n` (`up`), `l + n` (`down`) or `l ^ n`
    (`xor`), as CUDA's `__shfl_*_sync` do. Out of range, a lane keeps its own
    value and `in_range` is false. `xor` may read an earlier logical warp, which
    `mask` must then name. What is read from a lane that takes no part is
    undefined, and the emulator stops a kernel that uses it.

    Any integer, float, `index`, pointer, vector, LLVM array or LLVM struct
    moves bit for bit, in the fewest 32-bit shuffles.

    ```mlir
    func.func @shuffle(%v: vector<4xf64>, %n: i32) -> (vector<4xf64>, i1) {
      %r, %ok = warp.shuffle down %v, %n {width = 16} : vector<4xf64>
      return %r, %ok : vector<4xf64>, i1
    }
    ```
  }];
  let arguments = !con((ins Warp_ShuffleModeAttr:$mode,
    Arg<AnyType, "this lane's value">:$value,
    Arg<I32, "the source lane, distance or xor mask">:$lane), Warp_MemberArgs);
  let results = (outs AnyType:$result, I1:$in_range);
  let assemblyFormat = !strconcat(
    "$mode $value `,` $lane ", Warp_MemberFormat, "`:` type($value)");
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

defvar Warp_TileArgs = (ins Warp_LayoutAttr:$layout, Warp_WidthAttr:$width,
                            OptionalAttr<Warp_StrategyAttr>:$strategy);
defvar Warp_AccessArgs = !con(Warp_TileArgs,
  (ins Arg<Optional<Index>, "`by`: the shift of the rotated layout">:$shift,
       OptionalAttr<I64Attr>:$run));
defvar Warp_TileTraits = [DeclareOpInterfaceMethods<Warp_TileOpInterface>];
defvar Warp_ShiftFormat = "(`by` $shift^)? ";
defvar Warp_TileDeclaration = [{
  unsigned getNumLanes() { return countThreads(*this, getWidth()); }
}];

def Warp_LoadOp : GMem_ReadOp<Warp_Dialect, "load", Warp_AccessArgs, "$layout ",
                              Warp_ShiftFormat, "", Warp_TileTraits> {
  let summary = "Loads a tile, some items into each lane";
  let description = [{
    A tile is W × I consecutive elements, where I, up to 64, is the length of
    the result (1 for a scalar). Item `i` of lane `l` is element `l*I + i` in
    the `blocked` layout and `i*W + l` in the `striped` one. For the `rotated`
    one, see `warp.order`.

    Every lane of the logical warp must exist and execute the op, with the same
    address, `if` and `valid`. `valid` counts the tile's elements and
    `alignment` describes its first one. `mask` and `else` are about the lane's
    own items. Hints are those of `gmem.load`. A tile without hints may also lie
    in shared memory.

    Any lane may move any element, so an overlapping store needs a `warp.sync`
    between it and the tile. `strategy` forces how the tile moves and never
    changes the result. With `order`, each lane moves its own items, as
    `gmem.load` would, and a strategy that passes them between lanes is ignored.

    ```mlir
    func.func @load(%x: memref<?xi32>, %base: index, %n: index,
                    %fill: vector<7xi32>) -> vector<7xi32> {
      %t = warp.load blocked %x[%base] valid %n else %fill {width = 16}
          : memref<?xi32>, vector<7xi32>
      return %t : vector<7xi32>
    }
    ```
  }];
  let extraClassDeclaration = !strconcat(
    accessDeclaration, Warp_TileDeclaration);
}

def Warp_StoreOp
    : GMem_WriteOp<Warp_Dialect, "store", Warp_AccessArgs, "$layout ",
                   Warp_ShiftFormat, "", Warp_TileTraits> {
  let summary = "Stores a tile, some items from each lane";
  let description = [{
    The store that matches `warp.load`. A tile that was loaded can be stored
    back in place, in either layout, with no `warp.sync`.

    ```mlir
    func.func @store(%y: memref<?xi32>, %base: index, %n: index,
                     %t: vector<7xi32>) {
      warp.store striped %t, %y[%base] valid %n
          {strategy = #warp.strategy<direct>} : memref<?xi32>, vector<7xi32>
      return
    }
    ```
  }];
  let extraClassDeclaration = !strconcat(
    accessDeclaration, Warp_TileDeclaration);
}

def Warp_AtomicOp
    : GMem_UpdateOp<Warp_Dialect, "atomic",
                    !con((ins GMem_AtomicKindAttr:$kind), Warp_AccessArgs),
                    "$kind $layout ", Warp_ShiftFormat, Warp_TileTraits> {
  let summary = "Combines a tile into memory, some items from each lane";
  let description = [{
    The `gmem.atomic` of a tile, with the layouts and guards of `warp.store`. It
    gives what each of the lane's items held before.

    Any lane may update any element, unless there is a mask or an `order` other
    than `relaxed`. If the result is not used, a tile at any address is updated in
    aligned chunks. The strategy `transpose` is not for atomics.

    ```mlir
    func.func @atomic(%y: memref<?xbf16>, %base: index, %n: index,
                      %t: vector<8xbf16>) {
      %unused = warp.atomic add blocked %t, %y[%base] valid %n
          : memref<?xbf16>, vector<8xbf16>
      return
    }
    ```
  }];
  let extraClassDeclaration = !strconcat(
    accessDeclaration, Warp_TileDeclaration);
}

def Warp_FinishLoadOp : Warp_CollectiveOp<"finish_load",
    [AllTypesMatch<["tile", "result"]>]> {
  let summary = "Marks where a tile load waits for memory";
  let description = [{
    Gives its operand. A `warp.load` whose only user is this op starts its
    accesses where it stands, but waits for them and passes elements between
    lanes only here. Loads in between are then in flight with it. `-warp-plan`
    places the op; there is no need to write it.

    ```mlir
    func.func @finish_load(%x: memref<?xi8>, %i: index, %j: index)
        -> (vector<7xi8>, vector<7xi8>) {
      %first = warp.load blocked %x[%i] : memref<?xi8>, vector<7xi8>
      %second = warp.load blocked %x[%j] : memref<?xi8>, vector<7xi8>
      %ready = warp.finish_load %first : vector<7xi8>
      return %ready, %second : vector<7xi8>, vector<7xi8>
    }
    ```
  }];
  let arguments = (ins Arg<AnyType, "the result of a `warp.load`">:$tile);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$tile attr-dict `:` type($tile)";
  let hasVerifier = 0;
}

def Warp_OrderOp : Op<Warp_Dialect, "order", [Pure]> {
  let summary = "Picks the order in which a tile is quickest to move";
  let description = [{
    Where it does not matter which lane gets which element, the `rotated` layout
    moves a tile at any address with aligned accesses and no rearranging. This op
    picks its shift for the tile that starts at an element. Tiles with the same
    shift, `run`, width and item count have the same order, whatever their
    addresses and types.

    With R the attribute `run` and S the shift modulo R, item `i` of lane `l` is
    element `(S + (i/R * W + l) * R + i mod R) mod (W * I)`. R is a power of two
    that divides I, and at most 16. Runs of 16 bytes are quickest. The layout takes no mask or strategy.

    ```mlir
    func.func @order(%x: memref<?xbf16>, %base: index, %n: index) {
      %order = warp.order %x[%base] : memref<?xbf16>
      %t = warp.load rotated %x[%base] by %order valid %n {run = 8}
          : memref<?xbf16>, vector<32xbf16>
      %negated = arith.negf %t : vector<32xbf16>
      warp.store rotated %negated, %x[%base] by %order valid %n {run = 8}
          : memref<?xbf16>, vector<32xbf16>
      return
    }
    ```
  }];
  let arguments = (ins Arg<AnyStridedMemRef, "the memref">:$base,
    Arg<Variadic<Index>, "the position of the tile's first element">:$indices);
  let results = (outs Index:$shift);
  let assemblyFormat = "$base `[` $indices `]` attr-dict `:` type($base)";
  let hasVerifier = 1;
}

def Warp_PositionsOp : Op<Warp_Dialect, "positions", [Pure]> {
  let summary = "Gives each item's place in a rotated tile";
  let description = [{
    Element `i` of the result is the position of the lane's item `i` in a
    `rotated` tile with this shift, `run` and width.

    ```mlir
    func.func @positions(%order: index) -> vector<16xi32> {
      %p = warp.positions by %order {run = 8} : vector<16xi32>
      return %p : vector<16xi32>
    }
    ```
  }];
  let arguments = (ins Arg<Index, "the shift, as `warp.order` picks">:$shift,
                       I64Attr:$run, Warp_WidthAttr:$width);
  let results = (outs FixedVectorOfRankAndType<[1], [I32]>:$result);
  let assemblyFormat = "`by` $shift attr-dict `:` type($result)";
  let extraClassDeclaration = "TileLayoutAttr getTileLayout();";
  let hasVerifier = 1;
}

def Warp_ExchangeOp : Warp_CollectiveOp<"exchange",
    Warp_TileTraits # [AllTypesMatch<["value", "result"]>]> {
  let summary = "Rearranges a tile among the lanes";
  let description = [{
    Gives a tile in the layout after `to`. Without `ranks`, the operand is the
    tile in the other layout. With them, item `i` becomes element `ranks[i]` of
    the tile. A rank outside the tile drops its item, and an element that no
    item or several items are sent to is unspecified.

    Layouts are exchanged by shuffles, or through shared memory with the
    `transpose` strategy. Ranks always go through shared memory.

    ```mlir
    func.func @exchange(%t: vector<4xf32>, %r: vector<4xi32>) -> vector<4xf32> {
      %s = warp.exchange %t to striped : vector<4xf32>
      %b = warp.exchange %s ranks %r : vector<4xi32> to blocked : vector<4xf32>
      return %b : vector<4xf32>
    }
    ```
  }];
  let arguments = !con((ins
    Arg<FixedVectorOfRank<[1]>, "this lane's items">:$value,
    Arg<Optional<FixedVectorOfRankAndType<[1], [I32]>>,
        "each item's place in the tile">:$ranks), Warp_TileArgs);
  let results = (outs FixedVectorOfRank<[1]>:$result);
  let assemblyFormat = [{
    $value (`ranks` $ranks^ `:` type($ranks))? `to` $layout attr-dict
    `:` type($value)
  }];
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

class Warp_CombiningOp<string mnemonic, dag own, list<Trait> traits>
    : Warp_CollectiveOp<mnemonic, traits # [AttrSizedOperandSegments]> {
  let arguments = !con((ins Arg<AnyType, "this lane's value">:$value,
    Arg<Optional<Index>, "the number of lanes that contribute">:$valid,
    Arg<Optional<I1>, "whether this lane starts a segment">:$head,
    Arg<Optional<I1>, "whether this lane ends a segment">:$tail,
    OptionalAttr<Warp_KindAttr>:$kind, Warp_WidthAttr:$width), own);
  let regions = (region MaxSizedRegion<1>:$combiner);
  let hasVerifier = 0;
  let hasRegionVerifier = 1;
}

defvar Warp_SegmentFormat = [{
  (`valid` $valid^)? (`head` $head^)? (`tail` $tail^)? attr-dict
  `:` type($value) ($combiner^)?
}];

def Warp_ReduceOp : Warp_CombiningOp<"reduce", (ins),
    [AllTypesMatch<["value", "result"]>]> {
  let summary = "Combines the lanes' values and gives the result to all";
  let description = [{
    Combines by one of the kinds of `gpu.subgroup_reduce`, on vectors element by
    element, or by a region. The region must be associative and free of side
    effects. It need not commute: its first argument comes from earlier lanes.

    Lanes from `valid` on contribute nothing and need not exist. If no lane
    contributes, the result is the kind's identity, or unspecified for a region.
    `head` or `tail` flags cut the logical warp into segments, and each lane
    gets its own segment's result.

    The order is a fixed binary tree from the segment's first lane: neighbours
    are combined, then neighbouring pairs, and so on.

    ```mlir
    func.func @reduce(%f: f32, %k: i64, %lanes: index) -> (f32, i64) {
      %sum = warp.reduce add %f {width = 8} : f32
      %last = warp.reduce %k valid %lanes : i64 {
      ^bb0(%earlier: i64, %later: i64):
        warp.yield %later : i64
      }
      return %sum, %last : f32, i64
    }
    ```
  }];
  let results = (outs AnyType:$result);
  let assemblyFormat = !strconcat(
    "custom<Kind>($kind) `` $value", Warp_SegmentFormat);
  let hasFolder = 1;
}

def Warp_ScanOp : Warp_CombiningOp<"scan",
    (ins Arg<Optional<AnyType>, "the value before the first lane">:$init,
         Warp_ScanModeAttr:$mode),
    [AllTypesMatch<["value", "result", "total"]>,
     OptionalTypesMatchWith<"the initial value has the value's type", "value",
                            "init", "$_self">]> {
  let summary = "Combines the values of the lanes up to each lane";
  let description = [{
    Lane `l` gets `init` combined with the values of the lanes before it, and
    with its own if the scan is `inclusive`. `init` defaults to the kind's
    identity; an exclusive scan with a region needs one. `total` is the
    combination of all values, without `init`.

    Kinds, regions, `valid` and segments are those of `warp.reduce`. The order
    is fixed: at distances 1, 2, 4, 8 and 16, each lane combines the partial
    result of the lane that far before it with its own.

    ```mlir
    func.func @scan(%v: i32, %carry: i32) -> (i32, i32) {
      %before, %total = warp.scan exclusive add %v init %carry : i32
      return %before, %total : i32, i32
    }
    ```
  }];
  let results = (outs AnyType:$result, AnyType:$total);
  let assemblyFormat = !strconcat(
    "$mode custom<Kind>($kind) `` $value (`init` $init^)?", Warp_SegmentFormat);
}

def Warp_YieldOp : Op<Warp_Dialect, "yield",
    [Pure, Terminator, ParentOneOf<["ReduceOp", "ScanOp"]>]> {
  let summary = "Gives the result of a combiner";
  let description = [{
    ```mlir
    func.func @yield(%v: i32) -> i32 {
      %r = warp.reduce %v : i32 {
      ^bb0(%a: i32, %b: i32):
        %sum = arith.addi %a, %b : i32
        warp.yield %sum : i32
      }
      return %r : i32
    }
    ```
  }];
  let arguments = (ins Arg<AnyType, "the combined value">:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Warp_ReduxOp : Warp_CollectiveOp<"redux",
    [AllTypesMatch<["value", "result"]>]> {
  let summary = "One redux.sync instruction";
  let description = [{
    Reduces over the lanes of `mask`. `-warp-expand` makes it from `warp.reduce`
    where the chip has the instruction; write that instead.

    ```mlir
    func.func @redux(%v: i32, %members: i32) -> i32 {
      %r = warp.redux maxsi %v mask %members : i32
      return %r : i32
    }
    ```
  }];
  let arguments = (ins Warp_KindAttr:$kind,
    Arg<AnyTypeOf<[I32, F32]>, "this lane's value">:$value,
    Arg<I32, "the lanes that take part">:$mask);
  let results = (outs AnyTypeOf<[I32, F32]>:$result);
  let assemblyFormat = "$kind $value `mask` $mask attr-dict `:` type($value)";
}

//===----------------------------------------------------------------------===//
// Votes and synchronization
//===----------------------------------------------------------------------===//

def Warp_VoteOp : Warp_CollectiveOp<"vote"> {
  let summary = "Tests a predicate across the lanes";
  let description = [{
    Whether the predicate holds in `any` or `all` members of the logical warp,
    or is `uniform` among them.

    ```mlir
    func.func @vote(%p: i1) -> i1 {
      %r = warp.vote any %p {width = 8}
      return %r : i1
    }
    ```
  }];
  let arguments = !con((ins Warp_QuantifierAttr:$quantifier,
    Arg<I1, "this lane's predicate">:$predicate), Warp_MemberArgs);
  let results = (outs I1:$result);
  let assemblyFormat = !strconcat(
    "$quantifier $predicate ", Warp_MemberFormat);
  let hasFolder = 1;
}

def Warp_BallotOp : Warp_CollectiveOp<"ballot"> {
  let summary = "Collects a predicate from each lane";
  let description = [{
    Bit `l` of the result is set if lane `l` of the logical warp is a member and
    its predicate holds.

    ```mlir
    func.func @ballot(%p: i1) -> i32 {
      %bits = warp.ballot %p
      return %bits : i32
    }
    ```
  }];
  let arguments = !con((ins Arg<I1, "this lane's predicate">:$predicate),
                       Warp_MemberArgs);
  let results = (outs I32:$result);
  let assemblyFormat = !strconcat(
    "$predicate ", Warp_MemberFormat);
  let hasFolder = 1;
}

def Warp_MatchOp : Warp_CollectiveOp<"match"> {
  let summary = "Finds the lanes that hold the same value";
  let description = [{
    With `any`, bit `l` of the result is set if lane `l` of the logical warp is
    a member whose value has the same bits as this lane's. With `all`, that is
    the result if all members agree, and otherwise it is zero. The value has any
    type that `warp.shuffle` takes.

    ```mlir
    func.func @match(%key: i64) -> i32 {
      %peers = warp.match any %key : i64
      return %peers : i32
    }
    ```
  }];
  let arguments = !con((ins Warp_QuantifierAttr:$quantifier,
    Arg<AnyType, "this lane's value">:$value), Warp_MemberArgs);
  let results = (outs I32:$result);
  let assemblyFormat = !strconcat(
    "$quantifier $value ", Warp_MemberFormat, "`:` type($value)");
}

def Warp_ActiveMaskOp : Op<Warp_Dialect, "active_mask",
    [MemoryEffects<[MemRead<Warp_Lanes>, MemWrite<Warp_Lanes>]>]> {
  let summary = "The lanes that happen to run together";
  let description = [{
    Gives a bit for this lane, and for each other that runs the op at the same
    moment. All of them get the same bits, so the result can be the `mask` of a
    collective that follows. It may leave out any lane that also gets here, so
    use it only where help from other lanes is welcome but not needed.

    ```mlir
    func.func @active_mask(%p: i1) -> i1 {
      %lanes = warp.active_mask
      %all = warp.vote all %p mask %lanes
      return %all : i1
    }
    ```
  }];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Warp_SyncOp : Op<Warp_Dialect, "sync", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for the lanes and orders their memory accesses";
  let description = [{
    What a member wrote before it, all members see after it.

    ```mlir
    func.func @sync() {
      warp.sync {width = 16}
      return
    }
    ```
  }];
  let arguments = Warp_MemberArgs;
  let assemblyFormat = Warp_MemberFormat;
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

include "gmem/Dialect/Warp/IR/WarpBlockOps.td"
include "gmem/Dialect/Warp/IR/WarpRowOps.td"

#endif // GMEM_DIALECT_WARP_IR_WARPOPS_TD
