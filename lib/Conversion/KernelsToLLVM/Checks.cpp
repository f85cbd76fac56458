//===- Checks.cpp - What a kernel must keep to ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/MemorySpace.h"
#include "gmem/Support/Types.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Limits.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::gmem;

static bool isKnownSpace(Attribute space) {
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return number.getValue().isIntN(32) &&
           NVVM::symbolizeNVVMMemorySpace(number.getValue().getZExtValue());
  return !space || isa<gpu::AddressSpaceAttr, NVVM::NVVMMemorySpaceAttr>(space);
}

static LogicalResult checkType(Type type, Location loc) {
  constexpr unsigned kMaxIntegerBits = 1024;
  auto refuse = [&] { return emitError(loc, "a GPU has no ") << type << "; "; };
  if (auto vector = dyn_cast<VectorType>(type); vector && vector.isScalable())
    return refuse() << "use a vector of fixed length";
  if (isa<FloatType>(type) && type.getIntOrFloatBitWidth() > 64)
    return refuse() << "use f64";
  if (auto integer = dyn_cast<IntegerType>(type);
      integer &&
      (integer.getWidth() == 0 || integer.getWidth() > kMaxIntegerBits))
    return refuse() << "use from 1 to " << kMaxIntegerBits << " bits";
  if (auto memref = dyn_cast<BaseMemRefType>(type);
      memref && !isKnownSpace(memref.getMemorySpace()))
    return refuse() << "use a #gpu.address_space, or none";
  if (auto memref = dyn_cast<MemRefType>(type); memref && !memref.isStrided())
    return refuse() << "use a strided layout";
  return success();
}

static LogicalResult checkKernel(gpu::GPUFuncOp kernel, bool barePointers) {
  auto error = [&] { return emitError(kernel.getLoc()); };
  if (std::string name = toPtxName(kernel.getName()); name != kernel.getName())
    return error() << "PTX does not allow the kernel name '" << kernel.getName()
                   << "'; rename it, say to '" << name << "'";
  if (DenseI32ArrayAttr size = kernel.getKnownBlockSizeAttr();
      size && !Chip::countThreads(size))
    return error() << "a block of (" << size.asArrayRef()
                   << ") threads; it must have from 1 to " << Chip::kMaxThreads;

  for (Type type : kernel.getArgumentTypes()) {
    if (auto memref = dyn_cast<BaseMemRefType>(type);
        barePointers && memref &&
        !LLVMTypeConverter::canConvertToBarePtr(memref))
      return error() << "a bare pointer cannot stand for " << type
                     << "; give it a static shape and layout, or take an "
                        "!llvm.ptr and use 'gmem.view'";
    unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 1;
    if (bits != 1 && (bits < 8 || !llvm::isPowerOf2_32(bits)))
      return error() << "a kernel cannot take an argument of type " << type
                     << "; pass it in 8, 16, 32 or 64 bits";
  }
  return success();
}

/// Whether a cast puts scalars into rows that LLVM pads or packs.
static bool changesLayout(vector::TypeCastOp op) {
  Type element = op.getMemRefType().getElementType();
  auto vector = cast<VectorType>(op.getResultMemRefType().getElementType());
  if (isa<VectorType>(element))
    return false;
  unsigned bits = getElementBits(element);
  return bits < 8 || !llvm::isPowerOf2_32(bits) ||
         (vector.getRank() && !llvm::isPowerOf2_64(vector.getShape().back()));
}

static WalkResult checkOp(Operation *op) {
  if (auto cast = dyn_cast<vector::TypeCastOp>(op); cast && changesLayout(cast))
    return op->emitOpError("would move elements, as a row of the vector is not "
                           "a power of two of whole bytes; use "
                           "'vector.transfer_read' or 'vector.transfer_write'");
  if (isa<vector::PrintOp>(op))
    return op->emitOpError("runs only on the host; use 'gpu.printf'");
  if (auto narrow = dyn_cast<arith::TruncFOp>(op);
      narrow && narrow.getRoundingmode())
    return op->emitOpError("cannot round '")
           << stringifyEnum(*narrow.getRoundingmode()) << "' to "
           << narrow.getType() << " on a GPU; round to the nearest even";
  if (auto atomic = dyn_cast<memref::AtomicRMWOp>(op)) {
    Type type = atomic.getType();
    if (getElementBytes(type) <=
        unsigned{isa<FloatType>(type) &&
                 atomic.getKind() != arith::AtomicRMWKind::assign})
      return op->emitOpError(
                 "needs integers of 8 to 64 bits, or floats of 16 to 64, not ")
             << type;
  }
  if (isa<memref::GenericAtomicRMWOp>(op))
    return op->emitOpError("needs elements of 8, 16, 32 or 64 bits, and "
                           "-gmem-lower-upstream");
  auto isDense = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && (memref.getLayout().isIdentity() ||
                      (memref.hasStaticShape() && memref.getNumElements() > 0 &&
                       memref::isStaticShapeAndContiguousRowMajor(memref)));
  };
  if (isa<memref::CopyOp>(op) && !llvm::all_of(op->getOperandTypes(), isDense))
    return op->emitOpError("of strided memrefs runs only on the host; use a "
                           "loop");
  return WalkResult::advance();
}

LogicalResult gmem::checkBeforeConversion(gpu::GPUModuleOp module,
                                          bool barePointers) {
  for (auto kernel : module.getOps<gpu::GPUFuncOp>())
    if (kernel.isKernel() && failed(checkKernel(kernel, barePointers)))
      return failure();
  return success(succeeded(checkVectorSizes(module)) &&
                 succeeded(checkTypes(module, checkType)) &&
                 !module.walk(checkOp).wasInterrupted());
}

static WalkResult checkConverted(Operation *op) {
  if (auto global = dyn_cast<LLVM::GlobalOp>(op);
      global && global.getAddrSpace() == Space::Shared && global.getValue())
    return emitError(op->getLoc(), "shared memory cannot have an initial "
                                   "value; store it in the kernel");
  if (isa<gpu::GPUModuleOp, UnrealizedConversionCastOp, LdOp, StOp, PfOp,
          AtomOp, BulkCopyOp, BulkWaitOp, MailboxOp, SendOp, ReceiveOp, FenceOp,
          PolicyOp, CvtOp, ExpectOp, RequestOp>(op) ||
      isa_and_present<LLVM::LLVMDialect, NVVM::NVVMDialect>(op->getDialect()))
    return WalkResult::advance();
  InFlightDiagnostic error = op->emitOpError("has no lowering for a GPU");
  if (op->getNumOperands())
    error << " with operands of type " << op->getOperandTypes();
  if (isa<CastOpInterface>(op))
    error << " and a result of type " << op->getResultTypes();
  if (isa<vector::VectorDialect>(op->getDialect()))
    error << "; use constant positions, a plainer kind, or rows of one "
             "dimension";
  else
    error << "; lower it to arith, math, memref, vector or LLVM ops of common "
             "types first";
  return WalkResult::interrupt();
}

namespace {
/// The bytes of things that are laid out one after another.
struct Usage {
  void add(Type type, std::optional<uint64_t> alignment, uint64_t count = 1) {
    bytes = llvm::SaturatingMultiplyAdd<uint64_t>(
        layout.getTypeSize(type), count,
        llvm::alignTo(bytes,
                      alignment.value_or(layout.getTypeABIAlignment(type))));
  }
  const DataLayout &layout;
  uint64_t bytes = 0;
};
} // namespace

static LogicalResult checkUsage(LLVM::LLVMFuncOp kernel,
                                const SymbolTable &symbols,
                                const DataLayout &layout) {
  Usage shared{layout};
  Usage local{layout};
  Usage parameters{layout};
  llvm::SetVector<Operation *> reached;
  reached.insert(kernel);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (auto global = dyn_cast<LLVM::GlobalOp>(reached[i]);
        global && global.getAddrSpace() == Space::Shared)
      shared.add(global.getType(), global.getAlignment());
    reached[i]->walk([&](LLVM::AllocaOp op) {
      local.add(op.getElemType(), op.getAlignment(),
                getConstantIntValue(op.getArraySize()).value_or(0));
    });
    if (auto uses = SymbolTable::getSymbolUses(reached[i]))
      for (const SymbolTable::SymbolUse &use : *uses)
        if (Operation *symbol =
                symbols.lookup(use.getSymbolRef().getRootReference()))
          reached.insert(symbol);
  }
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    auto copied = kernel.getArgAttrOfType<TypeAttr>(
        i, LLVM::LLVMDialect::getByValAttrName());
    parameters.add(copied ? copied.getValue() : type, std::nullopt);
  }

  auto refuse = [&](const Usage &usage, StringRef what, uint64_t limit) {
    return emitError(kernel.getLoc())
           << "'" << kernel.getName() << "' needs " << usage.bytes
           << " bytes of " << what << ", but the limit is " << limit << "; ";
  };
  if (shared.bytes > Chip::kMaxStaticSharedBytes)
    return refuse(shared, "static shared memory, its tiles' included",
                  Chip::kMaxStaticSharedBytes)
           << "use less, or use gpu.dynamic_shared_memory";
  if (local.bytes > Chip::kMaxLocalBytes)
    return refuse(local, "private memory a thread", Chip::kMaxLocalBytes)
           << "use global memory";
  if (parameters.bytes > Chip::kMaxParameterBytes)
    return refuse(parameters, "parameters", Chip::kMaxParameterBytes)
           << "pass them in a memref";
  return parameters.bytes > Chip::kMaxSmallParameterBytes
             ? requireFeature(kernel, Feature::LargeParameters)
             : success();
}

LogicalResult gmem::checkAfterConversion(gpu::GPUModuleOp module) {
  if (module.walk<WalkOrder::PreOrder>(checkConverted).wasInterrupted())
    return failure();
  DataLayout layout(module);
  Usage constant{layout};
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    if (global.getAddrSpace() == Space::Constant)
      constant.add(global.getType(), global.getAlignment());
    if (constant.bytes > Chip::kMaxConstantBytes)
      return emitError(global.getLoc(), "the module needs ")
             << constant.bytes << " bytes of constant memory, but the limit is "
             << Chip::kMaxConstantBytes << "; use global memory";
  }
  SymbolTable symbols(module);
  for (auto kernel : module.getOps<LLVM::LLVMFuncOp>())
    if (kernel->hasAttr(NVVM::NVVMDialect::getKernelFuncAttrName()) &&
        failed(checkUsage(kernel, symbols, layout)))
      return failure();
  return success();
}
