//===- Registration.h - Making gmem known to a tool -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_PIPELINES_REGISTRATION_H
#define GMEM_PIPELINES_REGISTRATION_H

namespace mlir {
class DialectRegistry;

namespace gmem {

/// Adds `gmem` and `warp`.
void registerDialects(DialectRegistry &registry);

/// Adds those and the upstream dialects, interfaces and translations that the
/// pipeline needs.
void registerPipelineDependencies(DialectRegistry &registry);

/// Makes the passes and pipelines available by name.
void registerPasses();

} // namespace gmem
} // namespace mlir

#endif // GMEM_PIPELINES_REGISTRATION_H
