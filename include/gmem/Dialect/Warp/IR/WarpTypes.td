//===- WarpTypes.td - Types of the warp dialect ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_IR_WARPTYPES_TD
#define GMEM_DIALECT_WARP_IR_WARPTYPES_TD

include "gmem/Dialect/Warp/IR/WarpBase.td"

def Warp_StagedType : TypeDef<Warp_Dialect, "Staged"> {
  let mnemonic = "staged";
  let summary = "A copy of up to `size` elements to shared memory";
  let description = [{
    What `warp.stage` gives, and `warp.wait` takes. It may pass through branches,
    loops and selects.
  }];
  let parameters = (ins "unsigned":$size, "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $size `,` $elementType `>`";
  let genVerifyDecl = 1;
}

#endif // GMEM_DIALECT_WARP_IR_WARPTYPES_TD
