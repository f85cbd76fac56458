//===- Dialects.h - Registering gmem through MLIR's C API -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_C_DIALECTS_H
#define GMEM_C_DIALECTS_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(GMem, gmem);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Warp, warp);

/// Adds both dialects, and what the pipeline needs from upstream.
MLIR_CAPI_EXPORTED void gmemRegisterDialects(MlirDialectRegistry registry);

/// Makes the passes and pipelines available to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void gmemRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // GMEM_C_DIALECTS_H
