//===- AlignmentAnalysis.h - Known bits of addresses ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_ALIGNMENTANALYSIS_H
#define GMEM_ANALYSIS_ALIGNMENTANALYSIS_H

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Support/Congruence.h"
#include "mlir/Analysis/DataFlow/SparseAnalysis.h"
#include "llvm/Support/KnownBits.h"

namespace mlir::gmem {

/// The bits that are known of a value: of an integer, of all elements of an
/// integer vector, or of the address in a pointer or memref.
struct KnownValue {
  /// Absent until the analysis reaches the value.
  std::optional<llvm::KnownBits> bits;
  /// A memref's strides, in elements.
  SmallVector<llvm::KnownBits, 0> strides;

  static KnownValue join(const KnownValue &lhs, const KnownValue &rhs);
  bool operator==(const KnownValue &other) const;
  void print(raw_ostream &os) const;
};

using KnownValueLattice = dataflow::Lattice<KnownValue>;

/// Propagates known bits forward. Bits, unlike divisors, stay true for negative
/// values and when arithmetic wraps round.
class AlignmentAnalysis
    : public dataflow::SparseForwardDataFlowAnalysis<KnownValueLattice> {
public:
  using SparseForwardDataFlowAnalysis::SparseForwardDataFlowAnalysis;

  LogicalResult visitOperation(Operation *op,
                               ArrayRef<const KnownValueLattice *> operands,
                               ArrayRef<KnownValueLattice *> results) override;

  void visitNonControlFlowArguments(Operation *op,
                                    const RegionSuccessor &successor,
                                    ArrayRef<KnownValueLattice *> arguments,
                                    unsigned firstIndex) override;

  void setToEntryState(KnownValueLattice *lattice) override;
};

/// What `solver`, which ran an AlignmentAnalysis, proves of the address of the
/// first element of each run of `op`.
Congruence getProvenAddress(const DataFlowSolver &solver, AccessOpInterface op);

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_ALIGNMENTANALYSIS_H
