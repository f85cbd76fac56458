//===- WarpRowOps.td - Operations on whole rows ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_IR_WARPROWOPS_TD
#define GMEM_DIALECT_WARP_IR_WARPROWOPS_TD

// This is a part of WarpOps.td.

def Warp_RowsOp : Op<Warp_Dialect, "rows",
    [AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let summary = "Runs a function on each row of some memrefs";
  let description = [{
    The last dimension is the *row*, and its stride must be 1. The region says
    what happens to one element: it takes one of each input, and yields one for
    each output. It reaches the rest of the row through `warp.row_reduce`,
    `warp.row_scan`, `warp.row_element` and `warp.row_position`. The compiler
    [picks the threads](../rows.md#mappings).

    Inputs broadcast as in NumPy, where a dimension is missing or has the static
    size 1. An output has all dimensions, or lacks the last and takes a *scalar*:
    a value that is the same along the row. It may be the very elements of an
    input, and must overlap nothing else. If those are scalars, no row and no
    reduction may depend on them. The region may read memory, but not write any.

    In host code the op launches its own kernels. In a kernel it stands at the
    top level, and the kernel must be [launched as it
    says](../rows.md#in-a-kernel). `min_length`, `max_length` and `max_rows` are
    promises, which let the compiler pick better. `approximate`
    [allows faster functions](../rows.md#accuracy) where the result is rounded to
    16 bits or fewer, and sums of products that are not rounded first.

    ```mlir
    gpu.func @softmax(%x: memref<?x?xf32>, %y: memref<?x?xf32>) kernel {
      warp.rows ins(%x : memref<?x?xf32>) outs(%y : memref<?x?xf32>)
          attributes {max_length = 1000} {
      ^bb0(%v: f32):
        %top = warp.row_reduce maxnumf %v : f32
        %below = arith.subf %v, %top : f32
        %power = math.exp %below : f32
        %total = warp.row_reduce add %power : f32
        %share = arith.divf %power, %total : f32
        warp.row_yield %share : f32
      }
      gpu.return
    }
    ```
  }];
  let arguments = (ins
    Arg<Variadic<AnyStridedMemRef>, "what the rows are read from",
        [MemRead]>:$inputs,
    Arg<Variadic<AnyStridedMemRef>, "where the results go", [MemWrite]>:$outputs,
    Arg<Optional<MemRefRankOf<[I32], [1]>>,
        "lets a kernel split a row over several launches",
        [MemRead, MemWrite]>:$workspace,
    Arg<Optional<Index>, "the number of this launch, from 0">:$phase,
    OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$min_length,
    OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$max_length,
    OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative]>>:$max_rows,
    UnitAttr:$approximate,
    OptionalAttr<Warp_MappingAttr>:$mapping);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)`
    (`workspace` `(` $workspace^ `:` type($workspace) `)` `phase` $phase)?
    attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    /// The inputs and then the outputs.
    SmallVector<TypedValue<MemRefType>> getMemRefs();
    /// The number of dimensions, of which the row is the last.
    int64_t getRank();
    /// For each of `getMemRefs`, whether it has an element for each position
    /// in a row, and not one for the whole row.
    SmallVector<bool> findRowMemRefs();
    /// The values in the region that are not scalars.
    DenseSet<Value> findVarying();
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

// The read keeps an op from being sunk into a branch that only some elements take.
class Warp_RowOp<string mnemonic, list<Trait> traits = []>
    : Op<Warp_Dialect, mnemonic,
         traits # [MemoryEffects<[MemRead<Warp_Lanes>]>]> {
  let hasVerifier = 1;
}

class Warp_RowCombiningOp<string mnemonic>
    : Warp_RowOp<mnemonic, [AllTypesMatch<["value", "result"]>]> {
  let arguments = (ins Warp_KindAttr:$kind,
                       Arg<AnyType, "this element's value">:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$kind $value attr-dict `:` type($value)";
}

def Warp_RowReduceOp : Warp_RowCombiningOp<"row_reduce"> {
  let summary = "Combines a value over the row";
  let description = [{
    Gives a scalar, by one of the kinds of `warp.reduce`. That of an empty row is
    the kind's identity. The order depends only on the op's mapping, the sizes
    and the addresses modulo 16 bytes, so a run repeats bit for bit.

    It may stand in an `scf.if` on a scalar, but not in a loop.

    ```mlir
    gpu.func @row_reduce(%x: memref<?x77xi32>, %sums: memref<?xi32>) kernel {
      warp.rows ins(%x : memref<?x77xi32>) outs(%sums : memref<?xi32>) {
      ^bb0(%v: i32):
        %sum = warp.row_reduce add %v : i32
        warp.row_yield %sum : i32
      }
      gpu.return
    }
    ```
  }];
}

def Warp_RowScanOp : Warp_RowCombiningOp<"row_scan"> {
  let summary = "Combines a value over the row, up to this element";
  let description = [{
    The element's own value counts. The rest is as for `warp.row_reduce`.

    ```mlir
    gpu.func @row_scan(%x: memref<?x500xi32>) kernel {
      warp.rows ins(%x : memref<?x500xi32>) outs(%x : memref<?x500xi32>) {
      ^bb0(%v: i32):
        %sum = warp.row_scan add %v : i32
        warp.row_yield %sum : i32
      }
      gpu.return
    }
    ```
  }];
}

def Warp_RowElementOp : Warp_RowOp<"row_element",
    [AllTypesMatch<["value", "result"]>]> {
  let summary = "Gives a value as it is at one position of the row";
  let description = [{
    The position and the result are scalars. Outside the row the result is 0.

    ```mlir
    gpu.func @row_element(%x: memref<?x500xf32>, %at: memref<?x1xindex>,
                          %y: memref<?xf32>) kernel {
      warp.rows ins(%x, %at : memref<?x500xf32>, memref<?x1xindex>)
          outs(%y : memref<?xf32>) {
      ^bb0(%v: f32, %i: index):
        %picked = warp.row_element %v[%i] : f32
        warp.row_yield %picked : f32
      }
      gpu.return
    }
    ```
  }];
  let arguments = (ins Arg<AnyType, "this element's value">:$value,
                       Arg<Index, "the position">:$position);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$value `[` $position `]` attr-dict `:` type($value)";
}

def Warp_RowPositionOp : Op<Warp_Dialect, "row_position", [Pure]> {
  let summary = "Gives this element's position in its row";
  let description = [{
    ```mlir
    gpu.func @row_position(%y: memref<?x500xindex>) kernel {
      warp.rows outs(%y : memref<?x500xindex>) {
        %i = warp.row_position
        warp.row_yield %i : index
      }
      gpu.return
    }
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Warp_RowYieldOp : Op<Warp_Dialect, "row_yield",
    [Pure, Terminator, HasParent<"RowsOp">]> {
  let summary = "Gives a value for each output of `warp.rows`";
  let description = [{
    ```mlir
    gpu.func @row_yield(%y: memref<?x500xf32>, %fill: f32) kernel {
      warp.rows outs(%y : memref<?x500xf32>) {
        warp.row_yield %fill : f32
      }
      gpu.return
    }
    ```
  }];
  let arguments = (ins Arg<Variadic<AnyType>, "the results">:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // GMEM_DIALECT_WARP_IR_WARPROWOPS_TD
