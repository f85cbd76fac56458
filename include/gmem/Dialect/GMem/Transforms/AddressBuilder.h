//===- AddressBuilder.h - Addresses of accesses -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_ADDRESSBUILDER_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_ADDRESSBUILDER_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Addresses.h"

namespace mlir::gmem {

/// Computes the addresses of the accesses of one block, visited in order.
class AddressBuilder : public ElementAddressBuilder {
public:
  using ElementAddressBuilder::ElementAddressBuilder;

  /// The address of the first element of each run of `op`.
  SmallVector<Address> getRuns(AccessOpInterface op) {
    return getElements(op.getBase(), op.getIndices(), op.getRunOffsets());
  }
};

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_ADDRESSBUILDER_H
