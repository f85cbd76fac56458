//===- GMemDialect.cpp - The gmem dialect ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/GMemDialect.h"

#include "gmem/Dialect/GMem/IR/DialectSupport.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gmem;

#include "gmem/Dialect/GMem/IR/GMemDialect.cpp.inc"
#include "gmem/Dialect/GMem/IR/GMemEnums.cpp.inc"
#include "gmem/Dialect/GMem/IR/GMemInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "gmem/Dialect/GMem/IR/GMemAttrs.cpp.inc"

void GMemDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "gmem/Dialect/GMem/IR/GMemOps.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "gmem/Dialect/GMem/IR/GMemAttrs.cpp.inc"
      >();
  addInterfaces<AlwaysInlinerInterface, VersionedBytecodeInterface<1>>();
}

Operation *GMemDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

LogicalResult GMemDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned argIndex,
                                                    NamedAttribute attribute) {
  if (attribute.getName() != kMultipleOfAttrName)
    return op->emitError() << "unknown argument attribute "
                           << attribute.getName() << "; did you mean '"
                           << kMultipleOfAttrName << "'?";
  auto factor = dyn_cast<IntegerAttr>(attribute.getValue());
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function || !function.getArgumentTypes()[argIndex].isIntOrIndex() ||
      !factor || !factor.getValue().isStrictlyPositive())
    return op->emitError() << "'" << kMultipleOfAttrName
                           << "' takes a positive integer, on an integer or "
                              "index argument";
  return success();
}

LogicalResult
CongruenceAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                       uint64_t residue, uint64_t modulus) {
  if (!llvm::isPowerOf2_64(modulus) || residue >= modulus)
    return emitError() << "the modulus must be a power of two above the "
                          "residue";
  return success();
}
