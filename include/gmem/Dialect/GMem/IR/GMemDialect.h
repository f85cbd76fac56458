//===- GMemDialect.h - The gmem dialect -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_GMEMDIALECT_H
#define GMEM_DIALECT_GMEM_IR_GMEMDIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/AlignmentAttrInterface.h"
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

/// The offsets of a gather, scatter or prefetch.
struct RunOffsets {
  Value values;
  bool isUnsigned = false;
  bool inBytes = false;

  explicit operator bool() const { return static_cast<bool>(values); }
};

/// Written by ops that change no memory but must not be erased.
struct AdviceResource : SideEffects::Resource::Base<AdviceResource> {
  StringRef getName() final { return "gmem.advice"; }
};

/// The type of the mask of an access that moves a `valueType`.
Type getMaskType(Type valueType);

/// The size of an element in memory, or 0 if accesses do not support its type.
unsigned getElementBytes(Type elementType);

/// Whether a memref's address space is the global one, by name or number.
bool isGlobalSpace(Attribute memorySpace);

} // namespace mlir::gmem

#include "gmem/Dialect/GMem/IR/GMemInterfaces.h.inc"

#define GET_OP_CLASSES
#include "gmem/Dialect/GMem/IR/GMemOps.h.inc"

#endif // GMEM_DIALECT_GMEM_IR_GMEMDIALECT_H
