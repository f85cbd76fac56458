//===- Tools.h - The command-line tools -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TOOLS_TOOLS_H
#define GMEM_TOOLS_TOOLS_H

namespace mlir {
class DialectRegistry;

namespace gmem {

/// The `main` of `gmem-opt` and of `gmem-runner`. `registry` holds any dialects
/// beyond those that the pipeline needs.
int optMain(int argc, char **argv, DialectRegistry &registry);
int runnerMain(int argc, char **argv, DialectRegistry &registry);

} // namespace gmem
} // namespace mlir

#endif // GMEM_TOOLS_TOOLS_H
