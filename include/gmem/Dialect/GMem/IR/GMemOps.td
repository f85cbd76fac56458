//===- GMemOps.td - Operations of the gmem dialect ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_GMEMOPS_TD
#define GMEM_DIALECT_GMEM_IR_GMEMOPS_TD

include "gmem/Dialect/GMem/IR/GMemAccessBase.td"
include "gmem/Dialect/GMem/IR/GMemArithmeticOps.td"
include "gmem/Dialect/GMem/IR/GMemAtomicOps.td"

def GMem_LoadOp : GMem_ReadOp<GMem_Dialect, "load"> {
  let summary = "Loads a scalar or consecutive elements";
  let description = [{
    Loads a scalar, or a 1-D vector of up to 4,096 elements, of the memref's
    element type. An element is loaded when all guards present allow it: `if`
    is true, its position is below `valid` (signed), and its `mask` bit is set.
    Other elements are not touched and come from `else`, or are zero.

    `alignment` promises the alignment of the first element's address in bytes,
    and fixes the width of the instructions. Without it the compiler uses what
    it can prove, and tests the address at run time where that would pay.

    The elements lie in one row: each index must stay within its dimension.

    With `order`, each element is one access with that ordering. The vector as a
    whole is not atomic, and its elements are accessed in no particular order.

    ```mlir
    func.func @load(%m: memref<?x?xbf16>, %i: index, %p: i1, %n: index,
                    %fill: vector<7xbf16>) -> (bf16, vector<7xbf16>) {
      %a = gmem.load %m[%i, %i] if %p cache(cg) : memref<?x?xbf16>, bf16
      %b = gmem.load %m[%i, %i] valid %n else %fill read_only l1(no_allocate)
          : memref<?x?xbf16>, vector<7xbf16>
      return %a, %b : bf16, vector<7xbf16>
    }
    ```
  }];
  let builders = [
    OpBuilder<(ins "Type":$type, "Value":$base, "ValueRange":$indices,
      CArg<"const Guards &", "{}">:$guards, CArg<"Value", "{}">:$fill,
      CArg<"const Hints &", "{}">:$hints), [{
      build($_builder, $_state, type, base, indices, guards.condition,
            guards.valid, guards.mask, IntegerAttr(), CongruenceAttr(), fill,
            hints.policy, hints.cache, hints.readOnly, hints.l1, hints.l2,
            hints.prefetch, hints.order, hints.scope);
    }]>
  ];
}

def GMem_StoreOp : GMem_WriteOp<GMem_Dialect, "store"> {
  let summary = "Stores a scalar or consecutive elements";
  let description = [{
    Stores the elements that the guards allow and leaves every other byte as it
    was. Guards and `alignment` are those of `gmem.load`.

    ```mlir
    func.func @store(%x: memref<?xf32>, %i: index, %n: index,
                     %v: vector<4xf32>, %flag: f32) {
      gmem.store %v, %x[%i] valid %n l2(evict_first) {alignment = 16}
          : memref<?xf32>, vector<4xf32>
      gmem.store %flag, %x[%n] order(release) scope(gpu) : memref<?xf32>, f32
      return
    }
    ```
  }];
  let builders = [
    OpBuilder<(ins "Value":$value, "Value":$base, "ValueRange":$indices,
      CArg<"const Guards &", "{}">:$guards,
      CArg<"const Hints &", "{}">:$hints), [{
      build($_builder, $_state, value, base, indices, guards.condition,
            guards.valid, guards.mask, IntegerAttr(), CongruenceAttr(),
            hints.policy, hints.cache, hints.readOnly, hints.l1, hints.l2,
            hints.prefetch, hints.order, hints.scope);
    }]>
  ];
}

defvar GMem_OffsetVector = FixedVectorOfRankAndType<[1], [I32, I64, Index]>;
defvar GMem_OffsetFlags = (ins UnitAttr:$unsigned_offsets,
                               UnitAttr:$byte_offsets);
defvar GMem_OffsetArgs = !con(
  (ins Arg<GMem_OffsetVector, "where each run starts">:$offsets),
  GMem_OffsetFlags);
defvar GMem_OffsetFlagFormat =
  "(`unsigned` $unsigned_offsets^)? (`bytes` $byte_offsets^)? ";
defvar GMem_OffsetFormat = !strconcat(
    "`offsets` $offsets ", GMem_OffsetFlagFormat);
defvar GMem_OffsetDeclaration = [{
  RunOffsets getRunOffsets() {
    return {getOffsets(), getUnsignedOffsets(), getByteOffsets()};
  }
}];

def GMem_GatherOp : GMem_ReadOp<GMem_Dialect, "gather", GMem_OffsetArgs, "",
                                GMem_OffsetFormat, "type($offsets) `,`"> {
  let summary = "Loads a run of elements from each of several offsets";
  let description = [{
    Takes N offsets from the element at `indices` and loads R consecutive
    elements at each, as `vector<NxT>` (R is 1) or `vector<NxRxT>`. Offsets are
    signed and count elements, unless marked `unsigned` or `bytes`. A byte
    offset must be a multiple of the element's size.

    `valid` and `mask` select offsets. One that is switched off is never
    dereferenced, and its run comes from `else`. `alignment` is a promise about
    the start of every run that is loaded.

    ```mlir
    func.func @gather(%x: memref<?xf32>, %i: index, %o: vector<8xi32>,
                      %m: vector<8xi1>) -> vector<8x3xf32> {
      %v = gmem.gather %x[%i] offsets %o unsigned bytes mask %m
          : memref<?xf32>, vector<8xi32>, vector<8x3xf32>
      return %v : vector<8x3xf32>
    }
    ```
  }];
  let builders = [
    OpBuilder<(ins "Type":$type, "Value":$base, "ValueRange":$indices,
      "Value":$offsets, CArg<"const Guards &", "{}">:$guards,
      CArg<"Value", "{}">:$fill, CArg<"const Hints &", "{}">:$hints), [{
      build($_builder, $_state, type, base, indices, guards.condition,
            guards.valid, guards.mask, IntegerAttr(), CongruenceAttr(), fill,
            offsets, UnitAttr(), UnitAttr(), hints.policy, hints.cache,
            hints.readOnly, hints.l1, hints.l2, hints.prefetch, hints.order,
            hints.scope);
    }]>
  ];
  let extraClassDeclaration = !strconcat(
    accessDeclaration, GMem_OffsetDeclaration);
}

def GMem_ScatterOp : GMem_WriteOp<GMem_Dialect, "scatter", GMem_OffsetArgs, "",
                                  GMem_OffsetFormat, "type($offsets) `,`"> {
  let summary = "Stores a run of elements at each of several offsets";
  let description = [{
    The store that matches `gmem.gather`. Where one thread's runs overlap, the
    later run wins.

    ```mlir
    func.func @scatter(%x: memref<?xi8>, %i: index, %o: vector<4xindex>,
                       %m: vector<4xi1>, %v: vector<4xi8>) {
      gmem.scatter %v, %x[%i] offsets %o mask %m
          : memref<?xi8>, vector<4xindex>, vector<4xi8>
      return
    }
    ```
  }];
  let builders = [
    OpBuilder<(ins "Value":$value, "Value":$base, "ValueRange":$indices,
      "Value":$offsets, CArg<"const Guards &", "{}">:$guards,
      CArg<"const Hints &", "{}">:$hints), [{
      build($_builder, $_state, value, base, indices, guards.condition,
            guards.valid, guards.mask, IntegerAttr(), CongruenceAttr(), offsets,
            UnitAttr(), UnitAttr(), hints.policy, hints.cache, hints.readOnly,
            hints.l1, hints.l2, hints.prefetch, hints.order, hints.scope);
    }]>
  ];
  let extraClassDeclaration = !strconcat(
    accessDeclaration, GMem_OffsetDeclaration);
}

def GMem_PrefetchOp : GMem_AccessOp<GMem_Dialect, "prefetch", []> {
  let summary = "Brings elements into a cache";
  let description = [{
    Prefetches into `L1` or `L2` what a load or gather of the same operands and
    type would read. `l2(evict_last)` or `l2(evict_normal)` also sets the
    priority in L2. Every address given to the hardware is that of an element
    asked for.

    ```mlir
    func.func @prefetch(%x: memref<?xf32>, %i: index, %n: index,
                        %o: vector<4xi32>) {
      gmem.prefetch L2 %x[%i] valid %n l2(evict_last)
          : memref<?xf32>, vector<64xf32>
      gmem.prefetch L1 %x[%i] offsets %o
          : memref<?xf32>, vector<4xi32>, vector<4x8xf32>
      return
    }
    ```
  }];
  let arguments = !con(GMem_AddressArgs,
    (ins Arg<Optional<GMem_OffsetVector>, "where each run starts">:$offsets),
    GMem_OffsetFlags,
    (ins GMem_CacheLevelAttr:$level, OptionalAttr<GMem_PriorityAttr>:$l2,
         TypeAttr:$value_type));
  let assemblyFormat = !strconcat(
    "$level ", GMem_AddressFormat, "(`offsets` $offsets^)?",
    GMem_OffsetFlagFormat, GMem_GuardFormat, [{
    (`l2` `(` custom<Keyword>($l2)^ `)`)? attr-dict `:` type($base) `,`
    custom<PrefetchTypes>(ref($offsets), ref($mask), type($offsets),
                          type($mask), $value_type)
  }]);
  let builders = [
    OpBuilder<(ins "CacheLevel":$level, "Type":$type, "Value":$base,
      "ValueRange":$indices, CArg<"const Guards &", "{}">:$guards), [{
      build($_builder, $_state, base, indices, guards.condition, guards.valid,
            guards.mask, IntegerAttr(), CongruenceAttr(), Value(), false, false,
            level, PriorityAttr(), type);
    }]>
  ];
  let extraClassDeclaration = !strconcat(GMem_OffsetDeclaration, [{
    AccessKind getAccessKind() { return AccessKind::Prefetch; }
  }]);
}

def GMem_PolicyOp : GMem_Op<"policy", [Pure]> {
  let summary = "Makes an L2 eviction policy";
  let description = [{
    An access with this policy has the `primary` priority with probability
    `fraction`, and otherwise the secondary one: `evict_first`, or by default
    `evict_unchanged`. The value is that of PTX's `createpolicy.fractional`.

    ```mlir
    func.func @policy(%x: memref<?xf32>, %i: index) -> f32 {
      %keep = gmem.policy evict_last else evict_first {fraction = 0.25 : f32}
      %v = gmem.load %x[%i] policy(%keep) : memref<?xf32>, f32
      return %v : f32
    }
    ```
  }];
  let arguments = (ins GMem_PriorityAttr:$primary,
    OptionalAttr<GMem_PriorityAttr>:$secondary,
    DefaultValuedAttr<F32Attr, "1.0f">:$fraction);
  let results = (outs I64:$result);
  let assemblyFormat =
    "$primary (`else` custom<Keyword>($secondary)^)? attr-dict";
  let hasVerifier = 1;
}

def GMem_ViewOp : GMem_Op<"view", [Pure, AttrSizedOperandSegments]> {
  let summary = "Makes a memref of a raw pointer";
  let description = [{
    The pointer, generic or global, is the address of the first element. There
    is one operand for each dynamic size, and one for each dynamic stride of a
    strided layout. The layout's offset is zero.

    ```mlir
    func.func @view(%p: !llvm.ptr, %rows: index, %pitch: index) -> f32 {
      %m = gmem.view %p[%rows] strides [%pitch]
          : !llvm.ptr to memref<?x50xf32, strided<[?, 1]>>
      %c0 = arith.constant 0 : index
      %v = gmem.load %m[%c0, %c0] : memref<?x50xf32, strided<[?, 1]>>, f32
      return %v : f32
    }
    ```
  }];
  let arguments = (ins Arg<AnyType, "an LLVM pointer">:$pointer,
    Arg<Variadic<Index>, "the dynamic sizes">:$sizes,
    Arg<Variadic<Index>, "the dynamic strides, in elements">:$strides);
  let results = (outs AnyStridedMemRef:$result);
  let assemblyFormat = [{
    $pointer `[` $sizes `]` (`strides` `[` $strides^ `]`)? attr-dict
    `:` type($pointer) `to` type($result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// One-instruction ops, which -gmem-legalize makes
//===----------------------------------------------------------------------===//

class GMem_InstructionOp<string mnemonic> : GMem_Op<mnemonic, [
    AttrSizedOperandSegments, GMem_HintedOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def GMem_LdOp : GMem_InstructionOp<"ld"> {
  let summary = "One ld.global instruction";
  let description = [{
    Loads `bytes` bytes from the naturally aligned `address + offset` into
    registers. One or two bytes are zero-extended to an i32, or sign-extended
    with `sign_extend`. A predicated load has a fill for each register.

    ```mlir
    func.func @ld(%a: i64, %p: i1, %zero: i32) -> (i32, i32) {
      %w:2 = gmem.ld 8 %a[16] if %p else (%zero, %zero : i32, i32) : i32, i32
      return %w#0, %w#1 : i32, i32
    }
    ```
  }];
  let arguments = !con(GMem_InstructionArgs,
    (ins Arg<Variadic<GMem_Register>, "the results when switched off">:$fill,
         I32Attr:$bytes, UnitAttr:$sign_extend),
    GMem_HintArgs);
  let results = (outs Variadic<GMem_Register>:$words);
  let assemblyFormat = !strconcat(
    "$bytes ", GMem_InstructionFormat,
    "(`else` ` ` `(` $fill^ `:` type($fill) `)`)?", GMem_HintFormat,
    "attr-dict `:` type($words)");
}

def GMem_StOp : GMem_InstructionOp<"st"> {
  let summary = "One st.global instruction";
  let description = [{
    Stores `bytes` bytes of the registers at the naturally aligned
    `address + offset`. One or two bytes are the low end of an i32.

    ```mlir
    func.func @st(%a: i64, %p: i1, %w: i32) {
      gmem.st 2 %w to %a[6] if %p : i32
      return
    }
    ```
  }];
  let arguments = !con(GMem_InstructionArgs,
    (ins Arg<Variadic<GMem_Register>, "the registers">:$words, I32Attr:$bytes),
    GMem_HintArgs);
  let assemblyFormat = !strconcat(
    "$bytes $words `to` ", GMem_InstructionFormat, GMem_HintFormat,
    "attr-dict `:` type($words)");
}

def GMem_BulkCopyOp : GMem_Op<"bulk_copy", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Starts one cp.async.bulk";
  let description = [{
    Starts copying `bytes` from global to shared memory. The size, which may be
    zero, and both addresses are multiples of 16. The copy owns the 8 aligned
    bytes of shared memory at `barrier` until the same thread's `gmem.bulk_wait`.
    The launch must not write the source. It needs sm_90. `warp.stage` becomes this op; write that instead.

    ```mlir
    func.func @bulk_copy(%from: i64, %to: i64, %n: i32, %barrier: i64) {
      gmem.bulk_copy %n from %from to %to barrier %barrier
      return
    }
    ```
  }];
  let arguments = (ins Arg<I32, "the size">:$bytes,
    Arg<I64, "a global address">:$source, Arg<I64, "a shared address">:$target,
    Arg<I64, "a shared address">:$barrier);
  let assemblyFormat =
    "$bytes `from` $source `to` $target `barrier` $barrier attr-dict";
}

def GMem_BulkWaitOp : GMem_Op<"bulk_wait", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for a bulk copy";
  let description = [{
    Waits for this thread's `gmem.bulk_copy`. Other threads may read the copy
    after a barrier that follows.

    ```mlir
    func.func @bulk_wait(%barrier: i64) {
      gmem.bulk_wait %barrier
      return
    }
    ```
  }];
  let arguments = (ins Arg<I64, "the copy's barrier">:$barrier);
  let assemblyFormat = "$barrier attr-dict";
}

def GMem_MailboxOp : GMem_Op<"mailbox", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Prepares to receive words from a cluster";
  let description = [{
    Makes the 8 aligned bytes of shared memory at `barrier` a *mailbox*, which
    counts the `words` that `gmem.send` brings to this block. One thread runs
    this op, once, and the cluster meets before any thread sends. It needs
    sm_90. A cluster's `warp.reduce` becomes these ops; write that instead.

    ```mlir
    func.func @mailbox(%barrier: i64, %words: i32) {
      gmem.mailbox %barrier for %words
      return
    }
    ```
  }];
  let arguments = (ins Arg<I64, "a shared address">:$barrier,
    Arg<I32, "the number of words">:$words);
  let assemblyFormat = "$barrier `for` $words attr-dict";
}

def GMem_SendOp : GMem_Op<"send", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "One st.async instruction";
  let description = [{
    Stores a word to the shared memory of the cluster's `block`, and counts it
    in that block's `gmem.mailbox`. Both addresses are those of the same places
    in this thread's own block.

    ```mlir
    func.func @send(%word: i32, %to: i64, %block: i32, %barrier: i64) {
      gmem.send %word to %to in %block barrier %barrier
      return
    }
    ```
  }];
  let arguments = (ins Arg<I32, "the word">:$word,
    Arg<I64, "a shared address">:$target, Arg<I32, "a block's rank">:$block,
    Arg<I64, "the mailbox">:$barrier);
  let assemblyFormat =
    "$word `to` $target `in` $block `barrier` $barrier attr-dict";
}

def GMem_ReceiveOp : GMem_Op<"receive", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for all words of a mailbox";
  let description = [{
    Waits until all words of this block's `gmem.mailbox` have come. The thread
    may then read them. It orders no other memory.

    ```mlir
    func.func @receive(%barrier: i64) {
      gmem.receive %barrier
      return
    }
    ```
  }];
  let arguments = (ins Arg<I64, "the mailbox">:$barrier);
  let assemblyFormat = "$barrier attr-dict";
}

def GMem_PfOp : GMem_Op<"pf", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "One prefetch.global instruction";
  let description = [{
    Prefetches the cache line that holds `address + offset`.

    ```mlir
    func.func @pf(%a: i64, %p: i1) {
      gmem.pf L2 %a[32] if %p l2(evict_last)
      return
    }
    ```
  }];
  let arguments = !con(GMem_InstructionArgs,
    (ins GMem_CacheLevelAttr:$level, OptionalAttr<GMem_PriorityAttr>:$l2));
  let assemblyFormat = !strconcat(
    "$level ", GMem_InstructionFormat, "(`l2` `(` custom<Keyword>($l2)^ `)`)? attr-dict");
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def GMem_ExpectOp : GMem_Op<"expect", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Stops the emulator unless a condition holds";
  let description = [{
    An assertion that costs a GPU nothing, as only the emulator checks it. `{0}`
    and `{1}` in the message stand for the values, of which there may be two.

    With the attribute `gmem.uniform`, it is the values that are checked instead:
    every thread of the block must come to the op with the same.

    ```mlir
    func.func @expect(%n: i64, %most: i64) {
      %fits = arith.cmpi sle, %n, %most : i64
      gmem.expect %fits, "a row of {0} is longer than {1}" (%n, %most)
      return
    }
    ```
  }];
  let arguments = (ins Arg<I1, "what must hold">:$condition, StrAttr:$message,
                       Arg<Variadic<I64>, "what the message shows">:$values);
  let assemblyFormat = "$condition `,` $message (` ` `(` $values^ `)`)? attr-dict";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def GMem_RequestOp : GMem_Op<"request", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Tells the emulator what a source access asks for";
  let description = [{
    `-gmem-record-requests` puts one before each access, so that the emulator
    can hold the final instructions against what the source asked for. The
    operands are the fields of `emulator::Request`. On a GPU it does nothing.

    ```mlir
    func.func @request(%address: i64, %count: i64) {
      gmem.request 0 (%address, %count)
      return
    }
    ```
  }];
  let arguments = (ins I32Attr:$site, Arg<Variadic<I64>, "the request">:$fields);
  let assemblyFormat = "$site ` ` `(` $fields `)` attr-dict";
}

#endif // GMEM_DIALECT_GMEM_IR_GMEMOPS_TD
