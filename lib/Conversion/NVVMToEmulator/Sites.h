//===- Sites.h - Source places known to the emulator ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_NVVMTOEMULATOR_SITES_H
#define GMEM_CONVERSION_NVVMTOEMULATOR_SITES_H

#include "gmem/Target/Host/EmulatorInterface.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Builders.h"

namespace mlir::gmem {

/// The `gmem.sites` of a module, which are written back on destruction.
class SiteTable {
public:
  explicit SiteTable(Operation *module) : module(module) {
    if (auto known = module->getAttrOfType<ArrayAttr>(emulator::kSitesAttrName))
      llvm::append_range(
          sites, llvm::make_filter_range(known, llvm::IsaPred<NameLoc>));
  }
  SiteTable(const SiteTable &) = delete;
  SiteTable &operator=(const SiteTable &) = delete;
  ~SiteTable() {
    module->setAttr(emulator::kSitesAttrName,
                    ArrayAttr::get(module->getContext(), sites));
  }

  /// Adds a site at the location of `op`, by default with its name.
  int add(Operation *op, StringRef name = {}) {
    if (name.empty())
      name = op->getName().getStringRef();
    sites.push_back(
        NameLoc::get(StringAttr::get(op->getContext(), name), op->getLoc()));
    return static_cast<int>(sites.size()) - 1;
  }

  /// Makes `op`, and every op that inherits its location, belong to `site`.
  static void mark(Operation *op, int site) {
    Builder builder(op->getContext());
    op->setLoc(FusedLoc::get(op->getContext(), op->getLoc(),
                             builder.getI32IntegerAttr(site)));
  }

  std::optional<int> getMark(Operation *op) const {
    auto marked = dyn_cast<FusedLocWith<IntegerAttr>>(op->getLoc());
    if (!marked || marked.getMetadata().getValue().uge(sites.size()))
      return std::nullopt;
    return marked.getMetadata().getValue().getZExtValue();
  }

  StringRef getOpName(int site) const {
    return cast<NameLoc>(sites[site]).getName();
  }

  /// The name of the op of the source that `op` was made from, if it is known.
  StringRef getSourceName(Operation *op) const {
    Location loc = op->getLoc();
    std::optional<int> site = getMark(op);
    if (site)
      loc = cast<NameLoc>(sites[*site]).getChildLoc();
    if (auto named = dyn_cast<NameLoc>(loc);
        named && (named.getName() == gpu::AllReduceOp::getOperationName() ||
                  named.getName().strref().starts_with("warp.")))
      return named.getName();
    return site ? getOpName(*site) : "";
  }

private:
  Operation *module;
  SmallVector<Attribute> sites;
};

} // namespace mlir::gmem

#endif // GMEM_CONVERSION_NVVMTOEMULATOR_SITES_H
