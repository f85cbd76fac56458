//===- GMemArithmeticOps.td - The chip's own arithmetic -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_GMEMARITHMETICOPS_TD
#define GMEM_DIALECT_GMEM_IR_GMEMARITHMETICOPS_TD

include "gmem/Dialect/GMem/IR/GMemAccessBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

class GMem_ScalarOrVectorOf<list<Type> types>
    : AnyTypeOf<types # [FixedVectorOfNonZeroRankOf<types>]>;

def GMem_SaturateOp : GMem_Op<"saturate", [Pure, Elementwise]> {
  let summary = "Converts to a narrow float, and clamps what is too large";
  let description = [{
    Rounds each element to the nearest, with ties to even, as `arith.truncf`
    does. A number beyond the largest finite one of the result's type, or an
    infinity, gives that largest one with its own sign. A NaN stays a NaN.

    ```mlir
    func.func @saturate(%v: vector<8xf32>) -> vector<8xf8E4M3FN> {
      %q = gmem.saturate %v : vector<8xf32> to vector<8xf8E4M3FN>
      return %q : vector<8xf8E4M3FN>
    }
    ```
  }];
  let arguments = (ins
    Arg<GMem_ScalarOrVectorOf<[F16, BF16, F32]>, "the floats">:$value);
  let results = (outs
    GMem_ScalarOrVectorOf<[F8E4M3FN, F8E5M2, F16, BF16]>:$result);
  let assemblyFormat = "$value attr-dict `:` type($value) `to` type($result)";
}

class GMem_Words<int count>
    : FixedVectorOfLengthAndType<[count], [I32]>,
      BuildableType<"::mlir::VectorType::get(" # count
                    # ", $_builder.getI32Type())">;

def GMem_PhiloxOp : GMem_Op<"philox", [Pure]> {
  let summary = "Makes 128 random bits of a key and a counter";
  let description = [{
    Philox4x32, from "Parallel random numbers: as easy as 1, 2, 3" (Salmon and
    others, 2011). `key` is a `vector<2xi32>`, such as a seed. `counter` and the
    result are `vector<4xi32>`. It has no state, so equal operands give equal
    bits, on every chip. `rounds` is from 1 to 16, and by default 10.

    ```mlir
    func.func @philox(%key: vector<2xi32>, %counter: vector<4xi32>)
        -> vector<4xi32> {
      %bits = gmem.philox %key, %counter
      return %bits : vector<4xi32>
    }
    ```
  }];
  let arguments = (ins Arg<GMem_Words<2>, "the key">:$key,
    Arg<GMem_Words<4>, "the counter">:$counter,
    DefaultValuedAttr<ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<16>]>,
                      "10">:$rounds);
  let results = (outs GMem_Words<4>:$result);
  let assemblyFormat = "$key `,` $counter attr-dict";
}

def GMem_InlinePtxOp : GMem_Op<"inline_ptx", [
    RecursiveMemoryEffects, SingleBlock, NoRegionArguments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Runs PTX, or ops that stand in for it";
  let description = [{
    On a GPU it runs `text`, in which `$0`, `$1` and so on are the registers of
    the results and then of the operands. `$$` is a dollar sign. The region is
    the *stand-in*, which must do the same in ordinary ops. It runs instead on
    the emulator, and on a chip that lacks any instruction of `since`.

    A register holds an i1, or a scalar or vector of 16, 32 or 64 bits in all.
    A memref is passed as the 64-bit address of its first element, in its own
    address space. Text that only computes may be moved, merged or dropped. It
    is not if it is `volatile`, takes a memref, has no results, or has a
    stand-in that touches memory or waits.

    ```mlir
    func.func @inline_ptx(%a: f32, %b: f32) -> f32 {
      %r = gmem.inline_ptx "max.NaN.f32 $0, $1, $2;" (%a, %b) since "sm_80"
          : (f32, f32) -> f32 {
        %larger = arith.maximumf %a, %b : f32
        gmem.yield %larger : f32
      }
      return %r : f32
    }
    ```
  }];
  let arguments = (ins StrAttr:$text,
    Arg<Variadic<AnyType>, "what the text reads">:$inputs,
    OptionalAttr<StrAttr>:$since, UnitAttr:$is_volatile);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$stand_in);
  let assemblyFormat = [{
    (`volatile` $is_volatile^)? $text ` ` `(` $inputs `)` (`since` $since^)?
    attr-dict `:` functional-type($inputs, $outputs) $stand_in
  }];
  let extraClassDeclaration = [{
    /// Whether the text may do more than compute its results.
    bool hasEffects();
  }];
  let hasRegionVerifier = 1;
}

def GMem_YieldOp : GMem_Op<"yield", [Pure, ReturnLike, Terminator,
                                     HasParent<"InlinePtxOp">]> {
  let summary = "Ends the stand-in of `gmem.inline_ptx`";
  let description = [{
    Gives the results of the op round it.

    ```mlir
    func.func @yield() {
      gmem.inline_ptx volatile "nanosleep.u32 20;" () : () -> () {
        gmem.yield
      }
      return
    }
    ```
  }];
  let arguments = (ins Arg<Variadic<AnyType>, "the results">:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def GMem_CvtOp : GMem_Op<"cvt", [Pure]> {
  let summary = "One cvt.rzi instruction";
  let description = [{
    Converts a float to a signed or an `unsigned` integer. It rounds towards
    zero, and gives the nearest limit for a value out of range. A NaN gives 0 if
    both types have at most 32 bits, and otherwise only the top bit.

    `-gmem-lower-upstream` makes it from `arith.fptosi` and `arith.fptoui`; write
    those instead.

    ```mlir
    func.func @cvt(%x: f32) -> i8 {
      %byte = gmem.cvt unsigned %x : f32 to i8
      return %byte : i8
    }
    ```
  }];
  let arguments = (ins Arg<AnyTypeOf<[F16, F32, F64]>, "the float">:$value,
                       UnitAttr:$is_unsigned);
  let results = (outs AnyTypeOf<[I8, I16, I32, I64]>:$result);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $value attr-dict
    `:` type($value) `to` type($result)
  }];
  let hasFolder = 1;
}

#endif // GMEM_DIALECT_GMEM_IR_GMEMARITHMETICOPS_TD
