//===- WarpInterfaces.td - Interfaces of the warp dialect --*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_IR_WARPINTERFACES_TD
#define GMEM_DIALECT_WARP_IR_WARPINTERFACES_TD

include "mlir/IR/OpBase.td"

def Warp_TileOpInterface : OpInterface<"TileOpInterface"> {
  let cppNamespace = "::mlir::warp";
  let description = [{
    An op in which a group of threads moves a tile: a load, a store or an
    exchange. The tile passes know ops by this interface.
  }];
  let methods = [
    InterfaceMethod<"The layout of the tile that the op gives or stores.",
      "::mlir::warp::TileLayoutAttr", "getTileLayout">,
    InterfaceMethod<"The shift of a rotated layout, or null.",
      "::mlir::Value", "getShift", (ins), [{}], [{ return {}; }]>,
    InterfaceMethod<"Whether `strategy` gives the op's meaning.",
      "bool", "allowsStrategy", (ins "::mlir::warp::Strategy":$strategy)>
  ];
  let extraClassDeclaration = [{
    /// What `-warp-plan` and `-warp-allocate` have decided, or null.
    PlanAttr getPlan();
    ScratchAttr getScratch();
  }];
}

#endif // GMEM_DIALECT_WARP_IR_WARPINTERFACES_TD
