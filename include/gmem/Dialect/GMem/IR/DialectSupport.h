//===- DialectSupport.h - Shared dialect interfaces -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_DIALECTSUPPORT_H
#define GMEM_DIALECT_GMEM_IR_DIALECTSUPPORT_H

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Transforms/InliningUtils.h"

namespace mlir::gmem {

/// Lets every op of a dialect be inlined anywhere.
struct AlwaysInlinerInterface : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

/// Writes a dialect's format version into bytecode, and refuses a newer one.
template <uint64_t Current>
struct VersionedBytecodeInterface : BytecodeDialectInterface {
  explicit VersionedBytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(Current);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= Current)
      return std::make_unique<DialectVersion>();
    reader.emitError() << "this file holds version " << version << " of the '"
                       << getDialect()->getNamespace()
                       << "' dialect, but this build reads up to version "
                       << Current << "; upgrade gmem";
    return nullptr;
  }
};

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_IR_DIALECTSUPPORT_H
