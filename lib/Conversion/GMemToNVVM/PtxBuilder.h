//===- PtxBuilder.h - The one builder of inline PTX -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_GMEMTONVVM_PTXBUILDER_H
#define GMEM_CONVERSION_GMEMTONVVM_PTXBUILDER_H

#include "mlir/IR/Builders.h"

#include <string>

namespace mlir::gmem {

/// Builds one instruction as an `llvm.inline_asm`.
///
/// Workaround (MLIR 22.1): `nvvm.inline_ptx` is not used, since it misnumbers
/// the operands of an instruction that has both a result and a predicate.
class PtxBuilder {
public:
  PtxBuilder(StringRef opcode, TypeRange resultTypes);

  /// Appends `.qualifier` to the opcode.
  PtxBuilder &qualify(const Twine &qualifier);

  // These append operands in the order that PTX writes them.
  PtxBuilder &results();
  PtxBuilder &registers(ValueRange values);
  PtxBuilder &address(Value base, int32_t offset);
  PtxBuilder &literal(const Twine &text);

  /// Makes the instruction depend on `condition`, if that is not null. `fill`
  /// is tied to the results, so a false predicate needs no select afterwards.
  PtxBuilder &predicate(Value condition, ValueRange fill = {});

  /// An instruction that `touchesMemory` is never moved, merged or dropped.
  SmallVector<Value> build(OpBuilder &builder, Location loc,
                           bool touchesMemory) const;

private:
  std::string addInput(Value value, StringRef constraint);

  std::string guard;
  std::string opcode;
  SmallVector<std::string> operands;
  SmallVector<Type> resultTypes;
  SmallVector<Value> inputs;
  SmallVector<std::string> constraints;
};

} // namespace mlir::gmem

#endif // GMEM_CONVERSION_GMEMTONVVM_PTXBUILDER_H
