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
  }];
  let dependentDialects = ["::mlir::gmem::GMemDialect"];
  let useDefaultAttributePrinterParser = 1;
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
