//===- RowBuilder.h - The code for one row --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_ROWBUILDER_H
#define GMEM_DIALECT_WARP_TRANSFORMS_ROWBUILDER_H

#include "RowAccess.h"
#include "RowFunction.h"

namespace mlir::warp {

/// What a team has of a row: all of it, or its block's part.
struct RowPart {
  /// For each memref, the part's first element or the row's scalar.
  SmallVector<RowMemory> memory;
  /// Whether there is such a row. A team without one runs along with the rest.
  Int isRow;
  /// The length of the whole row, and the part's position in it, as `index`.
  Int length, begin;
  /// The elements of the part, and how many there are at least.
  Int count;
  int64_t least;
  /// Whether this part's team stores the scalars.
  Int isFirst;
};

/// How a row op combines the values of two threads.
Combiner getCombiner(Operation *op);

/// Builds the region of a `warp.rows` for one team. A copy goes on from what
/// has been built so far.
class RowBuilder {
public:
  /// Unless the row is held, each sweep goes along it in a loop, `items`
  /// elements to a thread at a time.
  RowBuilder(const RowFunction &function, Team team, unsigned items);

  /// Keeps the values at these runs, which must cover the part, in registers.
  void hold(ArrayRef<Run> runs);
  /// The same for the runs of a part that may start at any address.
  void hold(const RowPart &part);

  /// Has each sweep read the held runs anew, but for those loaded so far.
  void keepOnlyLoaded() { kept = held; }

  /// Loads the held runs of the inputs that are the same for all rows.
  void loadCommon(const RowPart &anyRow);
  /// Issues the loads that need not wait for anything.
  void start(const RowPart &row);
  /// Builds the rest, for a row that `blocks` blocks of a cluster share.
  void finish(unsigned blocks = 1);
  /// The same for an elementwise function. A thread skips the held runs that
  /// are not there.
  void finishEachRun();

  // The steps of `finish`.

  /// Computes the scalars that a sweep needs.
  void prepare(size_t sweep);
  /// Gives this thread's share of each result of a level.
  SmallVector<Value> gather(size_t level);
  /// Combines those over the team, or the teams of `blocks` blocks.
  SmallVector<Value> combine(size_t level, ValueRange shares,
                             unsigned blocks = 1) const;
  /// Takes in the results. That of a scan is the total of the earlier parts.
  void accept(size_t level, ValueRange results);
  void storeResults();

  /// The value that changes nothing if `op` combines it with another.
  Value getNeutral(Operation *op) const;

private:
  /// The varying values at one run, as vectors, as elements, or as both.
  struct Piece {
    explicit Piece(const Run &run) : run(run) {}

    Run run;
    DenseMap<Value, Value> vectors;
    DenseMap<Value, SmallVector<Int>> items;
  };

  PeeledRow peel(ValueRange roots, bool stores) const;
  void load(MutableArrayRef<Piece> pieces, BlockArgument argument);
  void computeScalars(ValueRange roots);
  void compute(MutableArrayRef<Piece> pieces, ValueRange roots);
  void compute(Piece &piece, Operation *op);
  void computeScan(Piece &piece, RowScanOp op);
  Value getVector(Piece &piece, Value value);
  SmallVector<Int> getItems(Piece &piece, Value value);
  Value pickElement(RowElementOp op);
  /// What one run adds to the result of `op`.
  Value combineRun(Piece &piece, Operation *op);

  /// Computes a sweep's values, and calls `visit` for some runs at a time. Only
  /// `carried` may take values from one call to the next.
  void sweep(size_t number, MutableArrayRef<Value> carried,
             function_ref<void(MutableArrayRef<Piece>)> visit);

  const RowFunction &function;
  ImplicitLocOpBuilder &builder;
  Team team;
  unsigned items;
  RowPart part = {};
  SmallVector<Piece> held, kept;
  IRMapping scalars;
  /// For each scan, the total before the part, and before the next run.
  DenseMap<Operation *, Value> prefixes, carries;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_ROWBUILDER_H
