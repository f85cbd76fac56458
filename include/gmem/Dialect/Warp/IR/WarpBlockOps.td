//===- WarpBlockOps.td - Operations that only blocks have -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_IR_WARPBLOCKOPS_TD
#define GMEM_DIALECT_WARP_IR_WARPBLOCKOPS_TD

// This is a part of WarpOps.td.

class Warp_2DOp<string mnemonic, string value, dag own, list<Trait> traits = []>
    : Op<Warp_Dialect, mnemonic, traits # [
        AttrSizedOperandSegments, GMem_HintedOpInterface,
        GMem_MaskMatches<value>, MemoryEffects<[MemRead, MemWrite]>]> {
  let arguments = !con(own, (ins
    Arg<AnyStridedMemRef, "the memref, whose last stride is 1">:$base,
    Arg<Variadic<Index>, "the position of the first element">:$indices,
    Arg<Optional<I1>, "`if`: switches the whole tile">:$condition,
    Arg<Optional<Index>, "keeps this many rows">:$rows,
    Arg<Optional<Index>, "keeps this many columns">:$columns,
    Arg<Optional<AnyType>, "one i1 for each of the thread's items">:$mask,
    Warp_LayoutAttr:$layout, DenseI64ArrayAttr:$shape,
    OptionalAttr<I64Attr>:$alignment,
    OptionalAttr<Warp_StrategyAttr>:$strategy), GMem_HintArgs);
  let hasVerifier = 1;
}

defvar Warp_2DFormat = [{
  $base `[` $indices `]` $shape (`if` $condition^)? (`rows` $rows^)?
  (`columns` $columns^)? (`mask` $mask^)?
}];

def Warp_Load2DOp : Warp_2DOp<"load_2d", "result",
    (ins Arg<Optional<AnyType>, "`else`: what is not loaded">:$fill),
    [OptionalTypesMatchWith<"the fill has the result's type", "result", "fill",
                            "$_self">]> {
  let summary = "Loads a 2-D tile, some items into each thread of the block";
  let description = [{
    The tile has the rows and columns of the list after the address, along the
    memref's last two dimensions. Its elements are counted row by row, and dealt
    out to the block's threads in the `blocked` or `striped` layout. So there must
    be as many as the threads' items together.

    Rows may start at any address. `alignment` is a promise about each of them.
    The rest is as for `warp.load`.

    ```mlir
    func.func @load_2d(%m: memref<?x?xf16>, %row: index, %column: index,
                       %height: index, %width: index) -> vector<16xf16>
        attributes {gpu.known_block_size = array<i32: 256, 1, 1>} {
      %t = warp.load_2d blocked %m[%row, %column] [64, 64] rows %height
          columns %width : memref<?x?xf16>, vector<16xf16>
      return %t : vector<16xf16>
    }
    ```
  }];
  let results = (outs FixedVectorOfRank<[1]>:$result);
  let assemblyFormat = !strconcat("$layout", Warp_2DFormat, "(`else` $fill^)?",
    GMem_HintFormat, "attr-dict `:` type($base) `,` type($result)");
}

def Warp_Store2DOp : Warp_2DOp<"store_2d", "value",
    (ins Arg<FixedVectorOfRank<[1]>, "this thread's items">:$value)> {
  let summary = "Stores a 2-D tile, some items from each thread of the block";
  let description = [{
    The store that matches `warp.load_2d`. A tile can be stored back in place
    with no barrier if it keeps its layout, or has been transposed.

    ```mlir
    func.func @store_2d(%m: memref<?x?xf16>, %row: index, %column: index,
                        %t: vector<16xf16>)
        attributes {gpu.known_block_size = array<i32: 256, 1, 1>} {
      warp.store_2d blocked %t, %m[%row, %column] [64, 64]
          : memref<?x?xf16>, vector<16xf16>
      return
    }
    ```
  }];
  let assemblyFormat = !strconcat("$layout $value `,`", Warp_2DFormat,
    GMem_HintFormat, "attr-dict `:` type($base) `,` type($value)");
}

def Warp_TransposeOp : Warp_CollectiveOp<"transpose",
    [AllTypesMatch<["value", "result"]>]> {
  let summary = "Swaps the rows and the columns of a block's 2-D tile";
  let description = [{
    Takes a tile of the given rows and columns, and gives its transpose in the
    same layout. The elements pass through shared memory, which is padded against
    [bank conflicts](../blocks.md#2-d-tiles).

    ```mlir
    func.func @transpose(%t: vector<8xf32>) -> vector<8xf32>
        attributes {gpu.known_block_size = array<i32: 256, 1, 1>} {
      %u = warp.transpose blocked %t [32, 64] : vector<8xf32>
      return %u : vector<8xf32>
    }
    ```
  }];
  let arguments = (ins Arg<FixedVectorOfRank<[1]>, "this thread's items">:$value,
                       Warp_LayoutAttr:$layout, DenseI64ArrayAttr:$shape);
  let results = (outs FixedVectorOfRank<[1]>:$result);
  let assemblyFormat = "$layout $value $shape attr-dict `:` type($value)";
}

def Warp_StageOp : Op<Warp_Dialect, "stage",
    [AttrSizedOperandSegments, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Starts copying a span to the block's shared memory";
  let description = [{
    Copies as many consecutive elements as its type says, or `valid` if that is
    fewer, from any address. The block goes on meanwhile, and must not write
    them. Every thread must execute the op, with the same operands.

    The compiler finds room for all copies that are in use at once, also when a
    loop hands them from one turn to the next.

    ```mlir
    func.func @stage(%x: memref<?xbf16>, %i: index, %n: index)
        attributes {gpu.known_block_size = array<i32: 256, 1, 1>} {
      %copy = warp.stage %x[%i] valid %n
          : memref<?xbf16> -> !warp.staged<4096, bf16>
      return
    }
    ```
  }];
  let arguments = (ins Arg<AnyStridedMemRef, "the memref, in global memory">:$base,
    Arg<Variadic<Index>, "the position of the first element">:$indices,
    Arg<Optional<Index>, "keeps this many from the start">:$valid);
  let results = (outs Warp_StagedType:$result);
  let assemblyFormat = [{
    $base `[` $indices `]` (`valid` $valid^)? attr-dict
    `:` type($base) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Warp_WaitOp : Op<Warp_Dialect, "wait",
    [MemoryEffects<[MemRead, MemWrite]>,
     TypesMatchWith<"the result is a shared memref of the staged elements",
       "staged", "result", "::mlir::warp::getStagedViewType($_self)">]> {
  let summary = "Waits for a staged copy, and gives it";
  let description = [{
    Gives a memref in shared memory that is as long as the copy, and may also be
    written. It is aligned as the source is, modulo 16 bytes. Every thread of the
    block must execute the op, which is also a barrier.

    The memref cannot leave its region. Hand on the staged value instead, which
    may be waited for any number of times.

    ```mlir
    func.func @wait(%x: memref<?xbf16>, %i: index) -> bf16
        attributes {gpu.known_block_size = array<i32: 256, 1, 1>} {
      %copy = warp.stage %x[%i] : memref<?xbf16> -> !warp.staged<4096, bf16>
      %view = warp.wait %copy : !warp.staged<4096, bf16>
      %v = memref.load %view[%i] : memref<?xbf16, #gpu.address_space<workgroup>>
      return %v : bf16
    }
    ```
  }];
  let arguments = (ins Arg<Warp_StagedType, "what `warp.stage` gave">:$staged);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$staged attr-dict `:` qualified(type($staged))";
}

#endif // GMEM_DIALECT_WARP_IR_WARPBLOCKOPS_TD
