//===- RowFunction.h - What the region of warp.rows needs -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_ROWFUNCTION_H
#define GMEM_DIALECT_WARP_TRANSFORMS_ROWFUNCTION_H

#include "gmem/Dialect/Warp/Transforms/RowPlan.h"
#include "gmem/Support/Int.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::warp {

/// Brings the region into the form that `RowFunction` describes. All row ops
/// stand at its top level, no op there gives both a scalar and a varying value,
/// and `warp.row_element` takes integers alone. It also carries out
/// `approximate`.
void simplifyRows(RowsOp op);

/// Clones `op` so that it does no harm unless `condition` holds, and maps its
/// results. They are then zero, or what the op gives.
void cloneIf(gmem::Int condition, Operation *op, IRMapping &mapping);

/// The dataflow of a simplified `warp.rows`.
///
/// A value *varies* along the row, or is a scalar. Its *level* is the number of
/// times that threads must have exchanged results before it can be computed.
class RowFunction {
public:
  /// With `hasParts`, several blocks share a row. A scan then needs the totals
  /// of the earlier parts, and so takes a level.
  RowFunction(RowsOp op, bool hasParts);

  RowCosts getCosts() const;

  bool varies(Value value) const { return varyingValues.contains(value); }
  bool varies(Operation *op) const { return varyingOps.contains(op); }

  /// The values of the region's top level that `op`, or an op in it, uses.
  ArrayRef<Value> getInputs(Operation *op) const {
    return inputs.find(op)->second;
  }

  /// The ops and arguments, in order, that `roots` are computed from. The
  /// search stops at each value that `isKnown`.
  struct Slice {
    SmallVector<BlockArgument> arguments;
    SmallVector<Operation *> ops;
  };
  Slice getSlice(ValueRange roots, function_ref<bool(Value)> isKnown) const;

  /// The arguments whose rows a sweep reads to compute `roots`.
  SmallVector<BlockArgument> findRowsRead(ValueRange roots) const {
    return getSlice(roots, [&](Value value) { return !varies(value); })
        .arguments;
  }

  /// What all sweeps together compute.
  SmallVector<Value> getAllRoots() const;

  /// The numbers of the full inputs that any sweep reads.
  SmallVector<unsigned> findFullInputs() const;

  /// Whether a memref has elements of its own for each row of the op, whether
  /// those are a row, and whether it has the same for all rows.
  bool isPerRow(size_t memref) const;
  bool isFull(size_t memref) const { return isRow[memref] && isPerRow(memref); }
  bool isCommon(size_t memref) const;

  /// The number of rows and their length, as `index`.
  gmem::Int countRows(ImplicitLocOpBuilder &builder) const;
  gmem::Int getLength(ImplicitLocOpBuilder &builder) const;

  mutable RowsOp op;
  Block &body;
  SmallVector<TypedValue<MemRefType>> memrefs;
  SmallVector<bool> isRow;
  /// The elements that a thread moves with one instruction.
  unsigned run = 1;
  /// For each level, the ops whose operands it combines over the row.
  SmallVector<SmallVector<Operation *>> levels;
  SmallVector<RowScanOp> scans;
  /// The checks and prints, which must run although nothing uses them.
  SmallVector<Operation *> effects;
  /// What each sweep computes at each position. There is one for each level,
  /// and a last for the results.
  SmallVector<SmallVector<Value>> sweeps;
  /// Whether the result at a position depends on nothing but the elements
  /// there.
  bool isElementwise = true;

private:
  DenseSet<Value> varyingValues;
  DenseSet<Operation *> varyingOps;
  DenseMap<Operation *, SmallVector<Value>> inputs;
};

/// Plans a `warp.rows` that stands in a kernel, and states the launch there.
FailureOr<RowLaunchAttr> planRowKernel(RowsOp op, const gmem::Chip &chip);

/// The blocks that a launch gives to a row of this length.
gmem::Int countParts(RowLaunchAttr launch, gmem::Int length);

/// The blocks of its whole grid.
gmem::Int countBlocks(RowLaunchAttr launch, gmem::Int rows, gmem::Int length);

/// The elements of the workspace that hold one block's result of a reduction.
constexpr unsigned kPartialWords = 2;

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_ROWFUNCTION_H
