//===- SplitGroups.h - The parts of -warp-split-groups ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_SPLITGROUPS_H
#define GMEM_DIALECT_WARP_TRANSFORMS_SPLITGROUPS_H

#include "gmem/Dialect/Warp/Transforms/ThreadGroup.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::warp {

/// What the rewrites of one function share.
class GroupSplitter {
public:
  GroupSplitter(FunctionOpInterface function, SymbolTable &symbols)
      : function(function), symbols(symbols) {}

  /// A builder before `op`. The emulator names `op` in its faults.
  static ImplicitLocOpBuilder getBuilder(Operation *op);

  /// Declares a buffer in shared memory, and gives it.
  Value declare(ImplicitLocOpBuilder &builder, StringRef purpose, int64_t size,
                Type elementType);

  /// Gives the next `bytes` of dynamic shared memory.
  Value takeDynamicBytes(ImplicitLocOpBuilder &builder, int64_t bytes);

  /// Keeps the next run of `op` from writing its buffer while this one reads.
  void protectReads(ImplicitLocOpBuilder &builder, Operation *op);

  /// Takes back those barriers whose work another does.
  void dropSpareBarriers();

  SmallVector<Value> split(ReduceOp op);
  SmallVector<Value> split(ScanOp op);
  void split2DTiles();
  LogicalResult splitStages();

  /// A transpose, with the layouts in which its operand and result are held. It
  /// may be fused with the only `load` and `store` that those have to do with.
  struct Transpose {
    TransposeOp op;
    TileLayoutAttr from, to;
    Load2DOp load;
    Store2DOp store;
  };
  void split(ArrayRef<Transpose> transposes);

  FunctionOpInterface function;
  /// The blocks of the IR in which an op so far has met the whole cluster.
  DenseSet<Block *> metCluster;

private:
  SymbolTable &symbols;
  SmallVector<Operation *> protections;
  int64_t dynamicBytes = 0;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_SPLITGROUPS_H
