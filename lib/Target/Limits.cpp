//===- Limits.cpp - What device code may hold -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Limits.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

LogicalResult
gmem::checkTypes(Operation *root,
                 function_ref<LogicalResult(Type, Location)> check) {
  DenseSet<Type> seen;
  auto isFine = [&](Value value) {
    auto visit = [&](Type part) -> WalkResult {
      return check(part, value.getLoc());
    };
    return !seen.insert(value.getType()).second ||
           !value.getType().walk(visit).wasInterrupted();
  };
  WalkResult result = root->walk<WalkOrder::PreOrder>([&](Block *block) {
    return WalkResult(success(llvm::all_of(block->getArguments(), isFine) &&
                              llvm::all_of(*block, [&](Operation &op) {
                                return llvm::all_of(op.getResults(), isFine);
                              })));
  });
  return failure(result.wasInterrupted());
}

LogicalResult gmem::checkVectorSizes(Operation *root) {
  return checkTypes(root, [](Type type, Location loc) -> LogicalResult {
    auto vector = dyn_cast<VectorType>(type);
    uint64_t count = 1;
    for (uint64_t size : vector ? vector.getShape() : ArrayRef<int64_t>())
      count = llvm::SaturatingMultiply(count, size);
    if (count <= kMaxVectorElements)
      return success();
    return emitError(loc) << type << " has more than " << kMaxVectorElements
                          << " elements, the limit for one thread; use a loop";
  });
}

std::string gmem::toPtxName(StringRef name) {
  // The PTX manual reserves `WARP_SZ`.
  //
  // Workaround (ptxas 13.0): ptxas does not accept the others as names either.
  static constexpr StringLiteral kReserved[] = {
      "WARP_SZ", "A7", "function_name", "inlined_at", "", "_", "$"};
  std::string result(name);
  for (char &c : result)
    if (!llvm::isAlnum(c) && c != '$')
      c = '_';
  return llvm::is_contained(kReserved, result) || llvm::isDigit(result[0])
             ? "k" + result
             : result;
}
