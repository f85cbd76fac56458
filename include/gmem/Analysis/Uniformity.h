//===- Uniformity.h - Values that a block agrees on -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_UNIFORMITY_H
#define GMEM_ANALYSIS_UNIFORMITY_H

#include "mlir/IR/ValueRange.h"

namespace mlir::gmem {

/// Finds values that are *uniform*: the same in all threads of a block, at an
/// op that all of them run together. It must not outlive a value that it has
/// seen.
class Uniformity {
public:
  /// False if that is not known. An absent value is uniform.
  bool isUniform(Value value, unsigned depth = 0);

  bool areUniform(ValueRange values, unsigned depth = 0) {
    return llvm::all_of(values,
                        [&](Value value) { return isUniform(value, depth); });
  }

private:
  bool decide(Value value, unsigned depth);

  DenseMap<Value, bool> known;
};

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_UNIFORMITY_H
