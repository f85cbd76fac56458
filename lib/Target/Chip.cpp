//===- Chip.cpp - What each chip and PTX version has ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Chip.h"

#include "gmem/Support/Assert.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::gmem;

static constexpr Chip kChips[] = {
    {"sm_75", 75, 63},    {"sm_80", 80, 70},    {"sm_86", 86, 71},
    {"sm_87", 87, 74},    {"sm_88", 88, 90},    {"sm_89", 89, 78},
    {"sm_90", 90, 78},    {"sm_90a", 90, 80},   {"sm_100", 100, 86},
    {"sm_100a", 100, 86}, {"sm_100f", 100, 88}, {"sm_103", 103, 88},
    {"sm_103a", 103, 88}, {"sm_103f", 103, 88}, {"sm_110", 110, 90},
    {"sm_110a", 110, 90}, {"sm_110f", 110, 90}, {"sm_120", 120, 87},
    {"sm_120a", 120, 87}, {"sm_120f", 120, 88}, {"sm_121", 121, 88},
    {"sm_121a", 121, 88}, {"sm_121f", 121, 88}};

namespace {
struct Requirement {
  StringLiteral what;
  unsigned sm;
  unsigned ptx;
  /// Only the `a` and `f` targets of the family of `sm` have it.
  bool familyOnly = false;
};
} // namespace

static Requirement getRequirement(Feature feature) {
  switch (feature) {
  case Feature::L1Priority:
    return {"an L1 priority", 75, 74};
  case Feature::PrefetchSize:
    return {"a prefetch size", 75, 74};
  case Feature::PrefetchSize256:
    return {"prefetch size 256", 80, 74};
  case Feature::L2Policy:
    return {"an L2 priority or policy", 80, 74};
  case Feature::ClusterScope:
    return {"scope 'cluster'", 90, 78};
  case Feature::Access256:
    return {"a 256-bit access", 100, 88};
  case Feature::Redux:
    return {"redux.sync", 80, 70};
  case Feature::ReduxF32:
    return {"redux.sync on f32", 100, 86, /*familyOnly=*/true};
  case Feature::AtomicAddBF16:
    return {"atom.add on bf16", 90, 78};
  case Feature::LargeParameters:
    return {"over 4 KiB of parameters", 75, 81};
  case Feature::VectorAtomic:
    return {"an atomic on a vector", 90, 81};
  case Feature::AsyncCopy:
    return {"an asynchronous copy", 80, 70};
  case Feature::Mailbox:
    return {"a mailbox", 90, 81};
  case Feature::EarlyStart:
    return {"an early start", 90, 78};
  case Feature::BulkCopy:
    return {"a bulk copy", 90, 80};
  case Feature::Cluster:
    return {"a cluster", 90, 80};
  case Feature::FastTanh:
    return {"tanh.approx", 75, 70};
  case Feature::ConvertFloat8:
    return {"a conversion of 8-bit floats", 89, 81};
  }
  llvm_unreachable("unknown feature");
}

ArrayRef<Chip> Chip::getAll() { return kChips; }

std::optional<int64_t> Chip::countThreads(ArrayRef<int32_t> sizes) {
  int64_t threads = 1;
  for (int32_t size : sizes) {
    threads *= size;
    if (threads < 1 || threads > kMaxThreads)
      return std::nullopt;
  }
  return threads;
}

bool Chip::has(Feature feature) const {
  Requirement needed = getRequirement(feature);
  if (needed.familyOnly)
    return sm / 10 == needed.sm / 10 && llvm::isAlpha(name.back());
  // Chips with 256-bit accesses are always given the version that has those.
  return sm >= needed.sm &&
         (needed.ptx <= newestPtx || feature == Feature::Access256);
}

bool Chip::includes(const Chip &other) const {
  // An `a` target's own instructions are for it alone, and an `f` target's are
  // for its family.
  if (other.name.ends_with("a"))
    return name == other.name;
  return sm >= other.sm &&
         (llvm::isDigit(other.name.back()) ||
          (sm / 10 == other.sm / 10 && llvm::isAlpha(name.back())));
}

int64_t Chip::getMaxSharedBytes() const {
  constexpr int64_t kKiB = 1024;
  if (sm == 75)
    return 64 * kKiB;
  if (sm == 80 || sm == 87)
    return 163 * kKiB;
  if (sm >= 90 && sm < 120)
    return kLargestSharedBytes;
  return 99 * kKiB;
}

unsigned Chip::countResidentBlocks(unsigned threads, unsigned registers,
                                   uint64_t sharedBytes) const {
  // The registers are split among four schedulers, which each hold whole warps.
  constexpr unsigned kSchedulers = 4;
  bool isLarge = sm == 80 || (sm >= 90 && sm < 110);
  unsigned mostWarps = sm == 75 ? 32 : 48;
  unsigned mostBlocks = sm == 89 || sm >= 110 ? 24 : 16;
  unsigned warps = kRegisters / kSchedulers / kWarpSize /
                   llvm::alignTo(registers, kRegisterGranule) * kSchedulers;
  warps = std::min(warps, isLarge ? 64 : mostWarps);
  return std::min<uint64_t>(
      {warps / llvm::divideCeil(threads, kWarpSize), isLarge ? 32 : mostBlocks,
       getMaxSharedBytes() / std::max<uint64_t>(sharedBytes, 1)});
}

std::optional<Chip> Chip::findPortable(unsigned sm, unsigned ptx) {
  static constexpr Feature kPicked[] = {
      Feature::Access256, Feature::VectorAtomic, Feature::ConvertFloat8};
  for (const Chip &chip : llvm::reverse(kChips))
    if (chip.sm <= sm && chip.ptx <= ptx && llvm::isDigit(chip.name.back()) &&
        llvm::all_of(kPicked, [&](Feature feature) {
          return !chip.has(feature) || getRequirement(feature).ptx <= ptx;
        }))
      return chip;
  return std::nullopt;
}

const Chip &Chip::firstWith(Feature feature) {
  return *llvm::find_if(kChips,
                        [&](const Chip &chip) { return chip.has(feature); });
}

FailureOr<Chip> Chip::lookup(StringRef name,
                             function_ref<InFlightDiagnostic()> emitError) {
  for (const Chip &chip : kChips)
    if (chip.name == name)
      return chip;
  InFlightDiagnostic error = emitError() << "unknown chip '" << name << "'; ";
  std::string suffix = name.drop_until(llvm::isDigit).lower();
  for (const Chip &chip : kChips)
    if (chip.name.drop_until(llvm::isDigit) == suffix)
      return error << "did you mean '" << chip.name << "'?";
  error << "the chips are ";
  llvm::interleaveComma(kChips, error,
                        [&](const Chip &chip) { error << chip.name; });
  return error;
}

static gpu::GPUModuleOp getGPUModule(Operation *op) {
  auto module = dyn_cast<gpu::GPUModuleOp>(op);
  return module ? module : op->getParentOfType<gpu::GPUModuleOp>();
}

static NVVM::NVVMTargetAttr getTarget(gpu::GPUModuleOp module) {
  if (module && module.getTargets())
    for (Attribute target : module.getTargetsAttr())
      if (auto nvvm = dyn_cast<NVVM::NVVMTargetAttr>(target))
        return nvvm;
  return {};
}

static unsigned getStatedPtx(NVVM::NVVMTargetAttr target) {
  unsigned stated = 0;
  if (target)
    target.getFeatures().split("+ptx").second.consumeInteger(10, stated);
  return stated;
}

static FailureOr<Chip> findChip(Operation *op) {
  gpu::GPUModuleOp module = getGPUModule(op);
  NVVM::NVVMTargetAttr target = getTarget(module);
  if (unsigned ptx = getStatedPtx(target);
      ptx > 90 || ptx % 10 > (ptx / 10 == 6 ? 5 : 8))
    return emitError(module.getLoc(), "unknown PTX version '+ptx")
           << ptx
           << "'; leave it out, or write one from +ptx63 to +ptx65, +ptx70 to "
              "+ptx78, +ptx80 to +ptx88, or +ptx90";
  // A target that names no chip holds upstream's default.
  if (target &&
      target.getChip() != NVVM::NVVMTargetAttr::get(op->getContext()).getChip())
    return Chip::lookup(target.getChip(),
                        [&] { return emitError(module.getLoc()); });
  for (; op; op = op->getParentOp())
    if (auto name = op->getAttrOfType<StringAttr>(Chip::kAttrName))
      return Chip::lookup(name, [&] { return emitError(op->getLoc()); });
  return Chip::lookup(Chip::kDefaultName, {});
}

FailureOr<Chip> Chip::of(Operation *op, StringRef option) {
  return option.empty()
             ? of(op)
             : lookup(option, [&] { return emitError(op->getLoc()); });
}

FailureOr<Chip> Chip::of(Operation *op) {
  FailureOr<Chip> chip = findChip(op);
  for (; op && succeeded(chip); op = op->getParentOp())
    if (auto newest = op->getAttrOfType<IntegerAttr>(kNewestPtxAttrName))
      chip->newestPtx = std::max<unsigned>(
          chip->ptx, newest.getValue().getLimitedValue(UINT_MAX));
  return chip;
}

unsigned gmem::getPtxVersion(Operation *gpuModule, const Chip &chip) {
  return std::max(getStatedPtx(getTarget(getGPUModule(gpuModule))),
                  chip.getPtxVersion());
}

static void setTarget(gpu::GPUModuleOp module, const Chip &chip, unsigned ptx) {
  GMEM_ASSERT(module, "the op is not in a gpu.module");
  MLIRContext *context = module.getContext();
  NVVM::NVVMTargetAttr old = getTarget(module);
  if (!old)
    old = NVVM::NVVMTargetAttr::get(context);
  Attribute target = NVVM::NVVMTargetAttr::get(
      context, old.getO(), old.getTriple(), chip.getName(),
      "+ptx" + std::to_string(ptx), old.getFlags(), old.getLink(),
      old.getVerifyTarget());
  module.setTargetsAttr(ArrayAttr::get(context, target));
}

void gmem::setChip(Operation *gpuModule, const Chip &chip) {
  setTarget(getGPUModule(gpuModule), chip, getPtxVersion(gpuModule, chip));
}

void gmem::requirePtxVersion(Operation *gpuModule, const Chip &chip,
                             unsigned ptx) {
  if (ptx > getPtxVersion(gpuModule, chip))
    setTarget(getGPUModule(gpuModule), chip, ptx);
}

LogicalResult gmem::requireFeature(Operation *op, Feature feature) {
  FailureOr<Chip> chip = Chip::of(op);
  if (failed(chip))
    return failure();
  Requirement needed = getRequirement(feature);
  if (!chip->has(feature))
    return op->emitOpError("uses ")
           << needed.what << ", which " << chip->getName()
           << " lacks; it needs " << Chip::firstWith(feature).getName();
  if (gpu::GPUModuleOp module = getGPUModule(op))
    requirePtxVersion(module, *chip, needed.ptx);
  return success();
}
