//===- Positions.h - Where in its memref an access lies -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_POSITIONS_H
#define GMEM_ANALYSIS_POSITIONS_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/ValueRange.h"

#include <map>

namespace mlir::gmem {

/// The source of `view` if an access can address that instead, or else null.
Value getFoldableSource(Value view);

/// Whether `value` is seen to be the same in all turns of `loop`.
bool isInvariant(Value value, scf::ForOp loop, unsigned depth = 0);

/// The place of an element, relative to the other places of its *family*:
/// those that are a constant number of elements away from it.
struct Position {
  unsigned family;
  int64_t offset;
};

/// Takes index arithmetic apart. Its answers are cached, so it must not outlive
/// the ops that it has seen.
class PositionAnalysis {
public:
  /// `base` must be strided.
  Position locate(Value base, ValueRange indices);

  /// Whether the `index` value `count` is exactly some number that `loop` does
  /// not change, less the loop's counter.
  bool countsDown(Value count, scf::ForOp loop);

  /// A guess at how many elements the position advances when `variable` grows
  /// by one. A null variable stands for the lane.
  std::optional<int64_t> guessStep(Value base, ValueRange indices,
                                   Value variable);

  /// A guess at the most that `end - start` can be.
  std::optional<int64_t> guessDistance(Value start, Value end);

private:
  /// The numbers of the atoms that are multiplied, in order.
  using Product = std::vector<unsigned>;
  /// The factor of each product. That of the empty product is the constant.
  using Polynomial = std::map<Product, uint64_t>;

  Polynomial get(Value value);
  Polynomial get(OpFoldResult value);
  Polynomial compute(Value value);
  std::optional<Polynomial> evaluate(AffineExpr expr, AffineMap map,
                                     ValueRange operands);
  Polynomial extend(Value narrow);
  Polynomial makeAtom(Value source);
  Polynomial flatten(Value &base, ValueRange indices);

  std::optional<int64_t> getSlope(const Polynomial &sum, Value variable);
  std::optional<int64_t> getSlope(Value value, Value variable);
  std::optional<int64_t> computeSlope(Value value, Value variable);

  std::optional<int64_t> guessMost(Value value, const Polynomial &start);
  std::optional<int64_t> guessMost(AffineExpr expr, AffineMap map,
                                   ValueRange operands,
                                   const Polynomial &start);

  /// For each atom, the value that it is made from.
  SmallVector<Value> atoms;
  DenseMap<Value, Polynomial> polynomials;
  DenseMap<std::pair<Value, unsigned>, Polynomial> strides;
  /// The sign extension of a sum, by its width.
  std::map<std::pair<unsigned, Polynomial>, Polynomial> extensions;
  std::map<std::pair<const void *, Polynomial>, unsigned> families;
  DenseMap<std::pair<Value, Value>, std::optional<int64_t>> slopes;
  unsigned depth = 0;
};

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_POSITIONS_H
