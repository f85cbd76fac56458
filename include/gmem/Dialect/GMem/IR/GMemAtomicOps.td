//===- GMemAtomicOps.td - Atomics and fences ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_GMEMATOMICOPS_TD
#define GMEM_DIALECT_GMEM_IR_GMEMATOMICOPS_TD

include "gmem/Dialect/GMem/IR/GMemAccessBase.td"

def GMem_AtomicOp : GMem_UpdateOp<GMem_Dialect, "atomic",
    (ins GMem_AtomicKindAttr:$kind), "$kind "> {
  let summary = "Combines a scalar or a vector into memory";
  let description = [{
    Replaces each element `e` that the guards allow by `kind(e, value)`, and
    gives what the element held before. The others are not touched, and give
    zero. Each element is updated atomically, but the vector as a whole is not.
    Guards and `alignment` are those of `gmem.load`. The memref is in global or
    in shared memory.

    `kind` is `assign`, or one of those of `vector.reduction`. `order` is
    `relaxed`, `acquire`, `release` or `acq_rel`, and `scope` says with which
    threads it holds. The defaults are `relaxed` and `gpu`.

    ```mlir
    func.func @atomic(%y: memref<?xbf16>, %i: index, %n: index,
                      %v: vector<8xbf16>, %count: memref<i32>, %one: i32) -> i32 {
      %unused = gmem.atomic add %v, %y[%i] valid %n
          : memref<?xbf16>, vector<8xbf16>
      %ticket = gmem.atomic add %one, %count[] order(acq_rel) : memref<i32>, i32
      return %ticket : i32
    }
    ```
  }];
  let builders = [
    OpBuilder<(ins "AtomicKind":$kind, "Value":$value, "Value":$base,
      "ValueRange":$indices, CArg<"const Guards &", "{}">:$guards,
      CArg<"OrderingAttr", "{}">:$order, CArg<"ScopeAttr", "{}">:$scope), [{
      build($_builder, $_state, value, base, indices, guards.condition,
            guards.valid, guards.mask, IntegerAttr(), CongruenceAttr(), kind,
            order, scope);
    }]>
  ];
}

def GMem_CompareExchangeOp : GMem_UpdateOp<GMem_Dialect, "compare_exchange",
    (ins Arg<AnyType, "what the element must hold">:$expected),
    "$expected `to` ", "", [AllTypesMatch<["value", "expected"]>]> {
  let summary = "Replaces elements that hold an expected value";
  let description = [{
    Stores `value` in each element whose bits equal those of `expected`, and
    gives what the element held before. All else is as for `gmem.atomic`.

    ```mlir
    func.func @compare_exchange(%lock: memref<i32>, %free: i32, %me: i32) -> i32 {
      %owner = gmem.compare_exchange %free to %me, %lock[] order(acquire)
          : memref<i32>, i32
      return %owner : i32
    }
    ```
  }];
}

def GMem_FenceOp : GMem_Op<"fence", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Orders a thread's accesses for other threads";
  let description = [{
    Threads in `scope` see this thread's earlier accesses before its later ones.
    `order` is `acquire`, `release`, `acq_rel` or `seq_cst`, as for C++'s
    `atomic_thread_fence`. The defaults are `acq_rel` and `gpu`.

    ```mlir
    func.func @fence() {
      gmem.fence
      gmem.fence order(seq_cst) scope(sys)
      return
    }
    ```
  }];
  let arguments = GMem_OrderArgs;
  let assemblyFormat = !strconcat(GMem_OrderFormat, "attr-dict");
  let hasVerifier = 1;
}

def GMem_AtomOp : GMem_Op<"atom", [AttrSizedOperandSegments,
                                   MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "One atom or red instruction";
  let description = [{
    Combines the registers into the `bytes` bytes at the naturally aligned
    `address + offset`, as elements of the type after `of`. With results it is an
    `atom`, which gives zeros if it is switched off. Without them it is a `red`.
    Two bytes are the low end of an i32.

    ```mlir
    func.func @atom(%a: i64, %p: i1, %w: i32) -> i32 {
      gmem.atom add 8 of bf16 %w, %w to %a[16] if %p : i32, i32
      %old = gmem.atom minsi 4 of i32 %w to shared %a[0] : i32 -> i32
      return %old : i32
    }
    ```
  }];
  let arguments = !con(GMem_InstructionArgs,
    (ins Arg<Variadic<GMem_Register>, "the registers">:$words,
         GMem_AtomicKindAttr:$kind, I32Attr:$bytes, TypeAttr:$element,
         UnitAttr:$shared),
    GMem_OrderArgs);
  let results = (outs Variadic<GMem_Register>:$old);
  let assemblyFormat = !strconcat(
    "$kind $bytes `of` $element $words `to` (`shared` $shared^)? ",
    GMem_InstructionFormat, GMem_OrderFormat,
    "attr-dict `:` type($words) (`->` type($old)^)?");
  let hasVerifier = 1;
}

#endif // GMEM_DIALECT_GMEM_IR_GMEMATOMICOPS_TD
