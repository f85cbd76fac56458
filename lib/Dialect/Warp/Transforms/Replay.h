//===- Replay.h - An index, as it will be elsewhere -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_REPLAY_H
#define GMEM_DIALECT_WARP_TRANSFORMS_REPLAY_H

#include "gmem/Support/Int.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::warp {

/// The arithmetic that some values come from, so that it can be done again for
/// another thread or another turn of a loop.
class Replay {
public:
  /// Only what is defined in `scope` is done again. Its entry arguments, up to
  /// `numKnown`, are the only ones that may be needed.
  Replay(Region &scope, unsigned numKnown) : scope(scope), numKnown(numKnown) {}

  /// Adds what `values` need, of which some may be null. Returns false if one
  /// needs more than ids and arithmetic, or too much of that.
  bool add(ValueRange values);

  /// Whether some value depends on the block's number along x.
  bool usesBlock() const;
  bool usesLane() const;
  /// Whether some value depends on an argument of the scope.
  bool usesArgument() const { return hasArgument; }

  /// Builds the ops, and leaves their results in `copies`. `replaceId` may give
  /// a value in place of an op of the `gpu` dialect.
  void build(ImplicitLocOpBuilder &builder, IRMapping &copies,
             function_ref<Value(Operation *)> replaceId = nullptr) const;

private:
  bool add(Value value, unsigned depth);

  Region &scope;
  unsigned numKnown;
  bool hasArgument = false;
  /// Each comes after those that it needs.
  llvm::SetVector<Value> results;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_REPLAY_H
