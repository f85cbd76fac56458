//===- Dialects.cpp - Registering gmem through MLIR's C API ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem-c/Dialects.h"

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Pipelines/Registration.h"
#include "mlir/CAPI/Registration.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(GMem, gmem, mlir::gmem::GMemDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Warp, warp, mlir::warp::WarpDialect)

void gmemRegisterDialects(MlirDialectRegistry registry) {
  if (!mlirDialectRegistryIsNull(registry))
    mlir::gmem::registerPipelineDependencies(*unwrap(registry));
}

void gmemRegisterPasses() { mlir::gmem::registerPasses(); }
