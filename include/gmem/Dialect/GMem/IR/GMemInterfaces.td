//===- GMemInterfaces.td - What all accesses share ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_GMEMINTERFACES_TD
#define GMEM_DIALECT_GMEM_IR_GMEMINTERFACES_TD

include "mlir/IR/OpBase.td"

def GMem_HintedOpInterface : OpInterface<"HintedOpInterface"> {
  let cppNamespace = "::mlir::gmem";
  let description = "A load or store with cache hints and an ordering.";
  let methods = [
    InterfaceMethod<"Returns all hints and the ordering.",
      "::mlir::gmem::Hints", "getHints", (ins), [{}], [{
        return {$_op.getCacheAttr(), $_op.getReadOnlyAttr(), $_op.getL1Attr(),
                $_op.getL2Attr(), $_op.getPolicy(), $_op.getPrefetchAttr(),
                $_op.getOrderAttr(), $_op.getScopeAttr()};
      }]>,
    InterfaceMethod<"Replaces all hints and the ordering.",
      "void", "setHints", (ins "const ::mlir::gmem::Hints &":$hints), [{}], [{
        $_op.getPolicyMutable().clear();
        if (hints.policy)
          $_op.getPolicyMutable().assign(hints.policy);
        auto &properties = $_op.getProperties();
        properties.cache = hints.cache;
        properties.read_only = hints.readOnly;
        properties.l1 = hints.l1;
        properties.l2 = hints.l2;
        properties.prefetch = hints.prefetch;
        properties.order = hints.order;
        properties.scope = hints.scope;
      }]>
  ];
}

def GMem_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::mlir::gmem";
  let description = [{
    A guarded access to elements of a memref: a load, store, gather, scatter,
    atomic, prefetch or tile. Absent operands are null.
  }];
  let methods = [
    InterfaceMethod<"What the access does to memory.",
      "::mlir::gmem::AccessKind", "getAccessKind", (ins), [{}], [{
        return $_op->getNumResults() ? AccessKind::Read : AccessKind::Write;
      }]>,
    InterfaceMethod<"The memref.",
      "::mlir::TypedValue<::mlir::MemRefType>", "getBase">,
    InterfaceMethod<"", "::mlir::OpOperand &", "getBaseMutable">,
    InterfaceMethod<"The position of the first element.",
      "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getIndicesMutable">,
    InterfaceMethod<"The `if` guard.", "::mlir::Value", "getCondition">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getConditionMutable">,
    InterfaceMethod<"The `valid` guard.", "::mlir::Value", "getValid">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getValidMutable">,
    InterfaceMethod<"The `mask` guard.", "::mlir::Value", "getMask">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getMaskMutable">,
    InterfaceMethod<"The promised alignment in bytes.",
      "std::optional<uint64_t>", "getAlignment">,
    InterfaceMethod<"What is proven of the first element's address.",
      "::mlir::gmem::CongruenceAttr", "getProvenAttr">,
    InterfaceMethod<"", "void", "setProvenAttr",
      (ins "::mlir::gmem::CongruenceAttr":$attr)>,
    InterfaceMethod<"The type of the value that one thread moves.",
      "::mlir::Type", "getValueType">,
    InterfaceMethod<"The offsets at which runs start, if there are several.",
      "::mlir::gmem::RunOffsets", "getRunOffsets", (ins), [{}],
      [{ return {}; }]>,
    InterfaceMethod<"The number of threads that share the access.",
      "unsigned", "getNumLanes", (ins), [{}], [{ return 1; }]>
  ];
  let extraClassDeclaration = [{
    bool isRead() { return getAccessKind() == AccessKind::Read; }
    bool isUpdate() { return getAccessKind() == AccessKind::Update; }
    /// The size of one element in bytes.
    unsigned getElementBytes();
    /// The length of the value's first dimension, which a mask matches.
    int64_t getLength();
    /// The number of consecutive elements at each address.
    int64_t getRunLength();
  }];
}

#endif // GMEM_DIALECT_GMEM_IR_GMEMINTERFACES_TD
