//===- GMemBase.td - The gmem dialect and its attributes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_GMEMBASE_TD
#define GMEM_DIALECT_GMEM_IR_GMEMBASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def GMem_Dialect : Dialect {
  let name = "gmem";
  let cppNamespace = "::mlir::gmem";
  let summary = "One thread's access to global memory";
  let description = [{
    Vector, predicated and hinted accesses of any length and alignment. An op
    touches the bytes of the elements that it asks for and no others.

    An integer or `index` function argument may carry
    `{gmem.multiple_of = N}`, a promise that alignment inference uses.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kMultipleOfAttrName =
        "gmem.multiple_of";
    /// Marks an access whose last index may lead into another row, as an offset
    /// of a gather may.
    static constexpr ::llvm::StringLiteral kCrossesRowsAttrName =
        "gmem.crosses_rows";
    /// Marks an access that was raised from upstream's ops. The compiler may
    /// merge it with others, and let neighbouring lanes help with it.
    static constexpr ::llvm::StringLiteral kRaisedAttrName = "gmem.raised";
    /// On an access, a guess at the elements from one lane's address to the
    /// next lane's. A wrong guess costs only time.
    static constexpr ::llvm::StringLiteral kLaneStepAttrName = "gmem.lane_step";
    /// On an access, the numbers of a run-time test and of a memref. The test
    /// has shown that its memrefs share no byte that one of them writes.
    static constexpr ::llvm::StringLiteral kDisjointAttrName = "gmem.disjoint";
    /// Marks a raised access that is quickest with no test of its address, for
    /// as long as it has a count.
    static constexpr ::llvm::StringLiteral kNarrowAttrName = "gmem.narrow";
    /// Marks a loop that runs the turns that a faster copy of it has left.
    static constexpr ::llvm::StringLiteral kRemainderAttrName =
        "gmem.remainder";
    /// The most turns that the faster copy of a loop has, if that is known.
    static constexpr ::llvm::StringLiteral kTurnsAttrName = "gmem.turns";
    /// Marks a `gmem.expect` whose values the threads of a block must agree on.
    static constexpr ::llvm::StringLiteral kUniformAttrName = "gmem.uniform";
    /// Marks a `gmem.st` whose first bytes are those of the lane before.
    static constexpr ::llvm::StringLiteral kJointAttrName = "gmem.joint";
    /// Marks a prefetch to L2 that wants one sector and not its whole line. All
    /// lanes of a warp give it the same address and condition.
    static constexpr ::llvm::StringLiteral kSectorAttrName = "gmem.sector";
    /// Marks a kernel whose f64 arithmetic may be done in f32; see
    /// `-gmem-narrow-floats`.
    static constexpr ::llvm::StringLiteral kNarrowFloatsAttrName =
        "gmem.narrow_floats";
  }];
}

class GMem_Enum<string name, string summary, list<I32EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::mlir::gmem";
}

def GMem_CacheOperator : GMem_Enum<"CacheOperator", "cache operator", [
  I32EnumCase<"CA", 0, "ca">, I32EnumCase<"CG", 1, "cg">,
  I32EnumCase<"CS", 2, "cs">, I32EnumCase<"LU", 3, "lu">,
  I32EnumCase<"CV", 4, "cv">, I32EnumCase<"WB", 5, "wb">,
  I32EnumCase<"WT", 6, "wt">]>;
def GMem_CacheOperatorAttr
    : EnumAttr<GMem_Dialect, GMem_CacheOperator, "cache">;

def GMem_Priority : GMem_Enum<"Priority", "eviction priority", [
  I32EnumCase<"EvictNormal", 0, "evict_normal">,
  I32EnumCase<"EvictUnchanged", 1, "evict_unchanged">,
  I32EnumCase<"EvictFirst", 2, "evict_first">,
  I32EnumCase<"EvictLast", 3, "evict_last">,
  I32EnumCase<"NoAllocate", 4, "no_allocate">]>;
def GMem_PriorityAttr : EnumAttr<GMem_Dialect, GMem_Priority, "priority">;

def GMem_Ordering : GMem_Enum<"Ordering", "memory ordering", [
  I32EnumCase<"Volatile", 0, "volatile">, I32EnumCase<"Relaxed", 1, "relaxed">,
  I32EnumCase<"Acquire", 2, "acquire">, I32EnumCase<"Release", 3, "release">,
  I32EnumCase<"AcqRel", 4, "acq_rel">, I32EnumCase<"SeqCst", 5, "seq_cst">]>;
def GMem_OrderingAttr : EnumAttr<GMem_Dialect, GMem_Ordering, "order">;

def GMem_Scope : GMem_Enum<"Scope", "scope of an ordering", [
  I32EnumCase<"CTA", 0, "cta">, I32EnumCase<"Cluster", 1, "cluster">,
  I32EnumCase<"GPU", 2, "gpu">, I32EnumCase<"Sys", 3, "sys">]>;
def GMem_ScopeAttr : EnumAttr<GMem_Dialect, GMem_Scope, "scope">;

// All but `assign` are named as in `vector.reduction`.
def GMem_AtomicKind : GMem_Enum<"AtomicKind", "kind of atomic update", [
  I32EnumCase<"Add", 0, "add">, I32EnumCase<"Mul", 1, "mul">,
  I32EnumCase<"MinUI", 2, "minui">, I32EnumCase<"MinSI", 3, "minsi">,
  I32EnumCase<"MinNumF", 4, "minnumf">, I32EnumCase<"MaxUI", 5, "maxui">,
  I32EnumCase<"MaxSI", 6, "maxsi">, I32EnumCase<"MaxNumF", 7, "maxnumf">,
  I32EnumCase<"And", 8, "and">, I32EnumCase<"Or", 9, "or">,
  I32EnumCase<"Xor", 10, "xor">, I32EnumCase<"MinimumF", 11, "minimumf">,
  I32EnumCase<"MaximumF", 12, "maximumf">,
  I32EnumCase<"Assign", 13, "assign">]>;
def GMem_AtomicKindAttr : EnumAttr<GMem_Dialect, GMem_AtomicKind, "kind">;

def GMem_CacheLevel : GMem_Enum<"CacheLevel", "cache level", [
  I32EnumCase<"L1", 1, "L1">, I32EnumCase<"L2", 2, "L2">]>;
def GMem_CacheLevelAttr : EnumAttr<GMem_Dialect, GMem_CacheLevel, "level">;

def GMem_CongruenceAttr : AttrDef<GMem_Dialect, "Congruence"> {
  let mnemonic = "congruence";
  let summary = "The low bits of an address";
  let description = [{
    `#gmem.congruence<4 mod 16>` says that an address is 4 bytes past a 16-byte
    boundary. `-gmem-infer-alignment` records what it proves in this form.
  }];
  let parameters = (ins "uint64_t":$residue, "uint64_t":$modulus);
  let assemblyFormat = "`<` $residue `mod` $modulus `>`";
  let genVerifyDecl = 1;
}

#endif // GMEM_DIALECT_GMEM_IR_GMEMBASE_TD
