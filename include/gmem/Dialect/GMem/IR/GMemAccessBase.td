//===- GMemAccessBase.td - Base classes of accesses -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_GMEMACCESSBASE_TD
#define GMEM_DIALECT_GMEM_IR_GMEMACCESSBASE_TD

include "gmem/Dialect/GMem/IR/GMemBase.td"
include "gmem/Dialect/GMem/IR/GMemInterfaces.td"
include "mlir/Interfaces/AlignmentAttrInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar GMem_HintArgs = (ins
  Arg<Optional<I64>, "an L2 policy, as `gmem.policy` makes">:$policy,
  OptionalAttr<GMem_CacheOperatorAttr>:$cache,
  UnitAttr:$read_only,
  OptionalAttr<GMem_PriorityAttr>:$l1,
  OptionalAttr<GMem_PriorityAttr>:$l2,
  OptionalAttr<I64Attr>:$prefetch,
  OptionalAttr<GMem_OrderingAttr>:$order,
  OptionalAttr<GMem_ScopeAttr>:$scope);

defvar GMem_HintFormat = [{
  oilist(`cache` `(` custom<Keyword>($cache) `)` | `read_only` $read_only
         | `l1` `(` custom<Keyword>($l1) `)` | `l2` `(` custom<Keyword>($l2) `)`
         | `policy` `(` $policy `)` | `prefetch` `(` $prefetch `)`
         | `order` `(` custom<Keyword>($order) `)`
         | `scope` `(` custom<Keyword>($scope) `)`)
}];

defvar GMem_AddressArgs = (ins
  Arg<AnyMemRef, "the memref, in global memory">:$base,
  Arg<Variadic<Index>, "the position of the first element">:$indices,
  Arg<Optional<I1>, "`if`: switches the whole access">:$condition,
  Arg<Optional<Index>, "`valid`: keeps this many from the start">:$valid,
  Arg<Optional<AnyType>, "`mask`: a vector with one i1 for each">:$mask,
  OptionalAttr<I64Attr>:$alignment,
  OptionalAttr<GMem_CongruenceAttr>:$proven);

defvar GMem_AddressFormat = "$base `[` $indices `]` ";
defvar GMem_GuardFormat =
  "(`if` $condition^)? (`valid` $valid^)? (`mask` $mask^)? ";

class GMem_MaskMatches<string value> : OptionalTypesMatchWith<
  "the mask has one i1 for each element", value, "mask",
  "::mlir::gmem::getMaskType($_self)">;

class GMem_Op<string mnemonic, list<Trait> traits = []>
    : Op<GMem_Dialect, mnemonic, traits>;

class GMem_AccessOp<Dialect dialect, string mnemonic, list<Trait> traits>
    : Op<dialect, mnemonic, traits # [
        AttrSizedOperandSegments, GMem_AccessOpInterface,
        AlignmentAttrOpInterface,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

// `own` are further arguments. `prefix` and `suffix` are their syntax, before
// and after the address.
class GMem_ReadOp<Dialect dialect, string mnemonic, dag own = (ins),
                  string prefix = "", string suffix = "", string types = "",
                  list<Trait> traits = []>
    : GMem_AccessOp<dialect, mnemonic, traits # [
        GMem_HintedOpInterface, GMem_MaskMatches<"result">,
        OptionalTypesMatchWith<"the fill has the result's type", "result",
                               "fill", "$_self">]> {
  let arguments = !con(GMem_AddressArgs,
    (ins Arg<Optional<AnyType>, "`else`: what is not loaded">:$fill),
    own, GMem_HintArgs);
  let results = (outs AnyType:$result);
  let assemblyFormat = !strconcat(
    prefix, GMem_AddressFormat, suffix, GMem_GuardFormat, "(`else` $fill^)?",
    GMem_HintFormat, "attr-dict `:` type($base) `,`", types, " type($result)");
  code accessDeclaration = [{
    ::mlir::Type getValueType() { return getType(); }
  }];
  let extraClassDeclaration = accessDeclaration;
}

class GMem_WriteOp<Dialect dialect, string mnemonic, dag own = (ins),
                   string prefix = "", string suffix = "", string types = "",
                  list<Trait> traits = []>
    : GMem_AccessOp<dialect, mnemonic, traits # [
        GMem_HintedOpInterface, GMem_MaskMatches<"value">]> {
  let arguments = !con((ins Arg<AnyType, "the value to store">:$value),
    GMem_AddressArgs, own, GMem_HintArgs);
  let assemblyFormat = !strconcat(
    prefix, "$value `,`", GMem_AddressFormat, suffix, GMem_GuardFormat,
    GMem_HintFormat, "attr-dict `:` type($base) `,`", types, " type($value)");
  code accessDeclaration = [{
    ::mlir::Type getValueType() { return getValue().getType(); }
  }];
  let extraClassDeclaration = accessDeclaration;
}

defvar GMem_OrderArgs = (ins OptionalAttr<GMem_OrderingAttr>:$order,
                             OptionalAttr<GMem_ScopeAttr>:$scope);
defvar GMem_OrderFormat = [{
  oilist(`order` `(` custom<Keyword>($order) `)`
         | `scope` `(` custom<Keyword>($scope) `)`)
}];

class GMem_UpdateOp<Dialect dialect, string mnemonic, dag own, string prefix,
                    string suffix = "", list<Trait> traits = []>
    : GMem_AccessOp<dialect, mnemonic, traits # [
        GMem_MaskMatches<"value">, AllTypesMatch<["value", "result"]>]> {
  let arguments = !con((ins Arg<AnyType, "the operand">:$value),
    GMem_AddressArgs, own, GMem_OrderArgs);
  let results = (outs AnyType:$result);
  let assemblyFormat = !strconcat(
    prefix, "$value `,`", GMem_AddressFormat, suffix, GMem_GuardFormat,
    GMem_OrderFormat, "attr-dict `:` type($base) `,` type($value)");
  code accessDeclaration = [{
    ::mlir::Type getValueType() { return getValue().getType(); }
    ::mlir::gmem::AccessKind getAccessKind() {
      return ::mlir::gmem::AccessKind::Update;
    }
  }];
  let extraClassDeclaration = accessDeclaration;
}

// The ops that are one instruction have an address, not a memref.
defvar GMem_Register = AnyTypeOf<[I32, I64]>;
defvar GMem_InstructionArgs = (ins
  Arg<I64, "a global address">:$address, I32Attr:$offset,
  Arg<Optional<I1>, "the predicate">:$condition);
defvar GMem_InstructionFormat = "$address `[` $offset `]` (`if` $condition^)? ";

#endif // GMEM_DIALECT_GMEM_IR_GMEMACCESSBASE_TD
