//===- WarpDialect.cpp - The warp dialect ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/IR/WarpDialect.h"

#include "gmem/Dialect/GMem/IR/DialectSupport.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::warp;

#include "gmem/Dialect/Warp/IR/WarpDialect.cpp.inc"
#include "gmem/Dialect/Warp/IR/WarpEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "gmem/Dialect/Warp/IR/WarpAttrs.cpp.inc"

void WarpDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "gmem/Dialect/Warp/IR/WarpOps.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "gmem/Dialect/Warp/IR/WarpAttrs.cpp.inc"
      >();
  addInterfaces<gmem::AlwaysInlinerInterface,
                gmem::VersionedBytecodeInterface<1>>();
}
