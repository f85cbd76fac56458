//===- GMemDialect.h - The gmem dialect -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_GMEMDIALECT_H
#define GMEM_DIALECT_GMEM_IR_GMEMDIALECT_H

#include "gmem/Support/Addresses.h"
#include "gmem/Support/Congruence.h"
#include "gmem/Support/Types.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/AlignmentAttrInterface.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h.inc"
#include "gmem/Dialect/GMem/IR/GMemEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "gmem/Dialect/GMem/IR/GMemAttrs.h.inc"

namespace mlir::gmem {

/// The most elements that one thread's access may move.
constexpr int64_t kMaxElements = 4096;

/// The cache hints and the ordering of an access. Absent ones are null.
struct Hints {
  CacheOperatorAttr cache;
  UnitAttr readOnly;
  PriorityAttr l1;
  PriorityAttr l2;
  Value policy;
  IntegerAttr prefetch;
  OrderingAttr order;
  ScopeAttr scope;
};

/// The `if`, `valid` and `mask` operands of an access. Absent ones are null.
struct Guards {
  Value condition = {};
  Value valid = {};
  Value mask = {};
};

/// What an access does to memory.
enum class AccessKind : uint8_t { Read, Write, Prefetch, Update };

/// Written by ops that change no memory but must not be erased.
struct AdviceResource : SideEffects::Resource::Base<AdviceResource> {
  StringRef getName() final { return "gmem.advice"; }
};

/// The type of the mask of an access that moves a `valueType`.
Type getMaskType(Type valueType);

} // namespace mlir::gmem

#include "gmem/Dialect/GMem/IR/GMemInterfaces.h.inc"

#define GET_OP_CLASSES
#include "gmem/Dialect/GMem/IR/GMemOps.h.inc"

#endif // GMEM_DIALECT_GMEM_IR_GMEMDIALECT_H
