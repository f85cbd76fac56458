//===- Sites.h - Source places known to the emulator ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_NVVMTOEMULATOR_SITES_H
#define GMEM_CONVERSION_NVVMTOEMULATOR_SITES_H

#include "gmem/Runtime/Emulator/Interface.h"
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

  int add(Operation *op) {
    sites.push_back(NameLoc::get(op->getName().getIdentifier(), op->getLoc()));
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

private:
  Operation *module;
  SmallVector<Attribute> sites;
};

} // namespace mlir::gmem

#endif // GMEM_CONVERSION_NVVMTOEMULATOR_SITES_H
