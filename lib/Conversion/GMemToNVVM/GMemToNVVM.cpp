//===- GMemToNVVM.cpp - One-instruction gmem ops to PTX -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// After the legalizer each access is one instruction, and here it becomes
// inline PTX. `llvm.load` would not do: it has no predicate and no hints, and
// LLVM widens neighbouring loads past their end. PTX fixes the order of the
// qualifiers:
//
//   @p ld .order .scope .global .cache .nc .L1::x .L2::x .v4 .b32 {...}, [a+8];
//
//===----------------------------------------------------------------------===//

#include "Atomics.h"
#include "PtxBuilder.h"
#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/GMem/Transforms/AtomicPlan.h"
#include "gmem/Target/Chip.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_CONVERTGMEMTONVVMPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static void addQualifiers(PtxBuilder &ptx, const Hints &hints, unsigned bytes,
                          TypeRange words, char narrowKind) {
  auto add = [&](StringRef prefix, auto attr) {
    if (attr)
      ptx.qualify(prefix + stringifyEnum(attr.getValue()));
  };
  add("", hints.order);
  add("", hints.scope);
  ptx.qualify("global");
  add("", hints.cache);
  if (hints.readOnly)
    ptx.qualify("nc");
  add("L1::", hints.l1);
  add("L2::", hints.l2);
  if (hints.policy)
    ptx.qualify("L2::cache_hint");
  if (hints.prefetch)
    ptx.qualify("L2::" + Twine(hints.prefetch.getInt()) + "B");
  if (words.size() > 1)
    ptx.qualify("v" + Twine(words.size()));
  ptx.qualify(Twine(bytes < 4 ? narrowKind : 'b') +
              Twine(8 * size_t{bytes} / words.size()));
}

static LogicalResult convertLoad(LdOp op, PatternRewriter &rewriter) {
  PtxBuilder ptx("ld", op.getResultTypes());
  addQualifiers(ptx, op.getHints(), op.getBytes(), op.getResultTypes(),
                op.getSignExtend() ? 's' : 'u');
  ptx.results().address(op.getAddress(), static_cast<int32_t>(op.getOffset()));
  if (op.getPolicy())
    ptx.registers(op.getPolicy());
  ptx.predicate(op.getCondition(), op.getFill());
  rewriter.replaceOp(op, ptx.build(rewriter, op.getLoc(), true));
  return success();
}

static LogicalResult convertStore(StOp op, PatternRewriter &rewriter) {
  PtxBuilder ptx("st", {});
  addQualifiers(ptx, op.getHints(), op.getBytes(), op.getWords().getTypes(),
                'b');
  ptx.address(op.getAddress(), static_cast<int32_t>(op.getOffset()))
      .registers(op.getWords());
  if (op.getPolicy())
    ptx.registers(op.getPolicy());
  ptx.predicate(op.getCondition());
  rewriter.replaceOp(op, ptx.build(rewriter, op.getLoc(), true));
  return success();
}

/// Replaces `op` by several instructions, which take its operands as $0 and on.
static LogicalResult replaceWithPtx(Operation *op, StringRef text,
                                    StringRef constraints,
                                    PatternRewriter &rewriter) {
  auto ptx = LLVM::InlineAsmOp::create(
      rewriter, op->getLoc(), TypeRange(), op->getOperands(), text,
      (constraints + ",~{memory}").str(), /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, nullptr, nullptr);
  rewriter.replaceOp(op, ptx);
  return success();
}

/// A bulk prefetch takes its address from a uniform register, so ptxas builds a
/// loop over the lanes. Electing one leaves it one turn, and a false condition
/// skips its dozen instructions.
static LogicalResult convertSectorPrefetch(PfOp op, PatternRewriter &rewriter) {
  std::string text = llvm::formatv(
      "{{ .reg .pred p; .reg .b64 at; {0}elect.sync _|p, -1; @!p bra DONE; "
      "add.s64 at, $0, {1}; and.b64 at, at, -16; "
      "cp.async.bulk.prefetch.L2.global [at], 16; DONE: }",
      op.getCondition() ? "@!$1 bra.uni DONE; " : "",
      static_cast<int32_t>(op.getOffset()));
  return replaceWithPtx(op, text, op.getCondition() ? "l,b" : "l", rewriter);
}

static LogicalResult convertPrefetch(PfOp op, PatternRewriter &rewriter) {
  if (op->hasAttr(GMemDialect::kSectorAttrName))
    return convertSectorPrefetch(op, rewriter);
  PtxBuilder ptx("prefetch.global", {});
  ptx.qualify(op.getL2() ? "L2::" + stringifyEnum(*op.getL2()).str()
                         : stringifyEnum(op.getLevel()).str())
      .address(op.getAddress(), static_cast<int32_t>(op.getOffset()))
      .predicate(op.getCondition());
  rewriter.replaceOp(op, ptx.build(rewriter, op.getLoc(), true));
  return success();
}

static LogicalResult convertPolicy(PolicyOp op, PatternRewriter &rewriter) {
  PtxBuilder ptx("createpolicy.fractional", op.getType());
  ptx.qualify("L2::" + stringifyEnum(op.getPrimary()));
  if (op.getSecondary())
    ptx.qualify("L2::" + stringifyEnum(*op.getSecondary()));
  uint64_t fraction = op.getFraction().bitcastToAPInt().getZExtValue();
  ptx.qualify("b64").results().literal("0f" +
                                       llvm::utohexstr(fraction, false, 8));
  rewriter.replaceOp(op, ptx.build(rewriter, op.getLoc(), false));
  return success();
}

static LogicalResult convertCvt(CvtOp op, PatternRewriter &rewriter) {
  unsigned bits = op.getType().getIntOrFloatBitWidth();
  PtxBuilder ptx("cvt.rzi", rewriter.getIntegerType(std::max(bits, 32U)));
  ptx.qualify((op.getIsUnsigned() ? "u" : "s") + Twine(bits))
      .qualify("f" + Twine(op.getValue().getType().getIntOrFloatBitWidth()))
      .results()
      .registers(op.getValue());
  Value result = ptx.build(rewriter, op.getLoc(), false)[0];
  if (bits < 32)
    result = LLVM::TruncOp::create(rewriter, op.getLoc(), op.getType(), result);
  rewriter.replaceOp(op, result);
  return success();
}

/// The copy engine has a view of memory of its own. The fence shows it the new
/// barrier, and the earlier accesses to the target.
static LogicalResult convertBulkCopy(BulkCopyOp op, PatternRewriter &rewriter) {
  return replaceWithPtx(
      op,
      "{ .reg .pred p; mbarrier.init.shared::cta.b64 [$3], 1; "
      "fence.proxy.async.shared::cta; "
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$3], $0; "
      "setp.ne.u32 p, $0, 0; "
      "@p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[$2], [$1], $0, [$3]; }",
      "r,l,l,l", rewriter);
}

/// Waits until the barrier at $0 has completed, and then runs `after`.
static std::string spellWait(StringRef after = "") {
  return ("{ .reg .pred p; again: "
          "mbarrier.try_wait.parity.shared::cta.b64 p, [$0], 0; @!p bra "
          "again; " +
          after + "}")
      .str();
}

static LogicalResult convertBulkWait(BulkWaitOp op, PatternRewriter &rewriter) {
  return replaceWithPtx(op, spellWait("mbarrier.inval.shared::cta.b64 [$0]; "),
                        "l", rewriter);
}

static LogicalResult convertMailbox(MailboxOp op, PatternRewriter &rewriter) {
  return replaceWithPtx(op,
                        "{ .reg .b32 n; mbarrier.init.shared::cta.b64 [$0], 1; "
                        "shl.b32 n, $1, 2; "
                        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], n; "
                        "fence.mbarrier_init.release.cluster; }",
                        "l,r", rewriter);
}

static LogicalResult convertSend(SendOp op, PatternRewriter &rewriter) {
  return replaceWithPtx(
      op,
      "{ .reg .b32 to, box; cvt.u32.u64 to, $1; cvt.u32.u64 box, $3; "
      "mapa.shared::cluster.u32 to, to, $2; "
      "mapa.shared::cluster.u32 box, box, $2; "
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 "
      "[to], $0, [box]; }",
      "r,l,r,l", rewriter);
}

static LogicalResult convertReceive(ReceiveOp op, PatternRewriter &rewriter) {
  return replaceWithPtx(op, spellWait(), "l", rewriter);
}

/// Erases an op that only the emulator runs.
template <typename Op>
static LogicalResult erase(Op op, PatternRewriter &rewriter) {
  rewriter.eraseOp(op);
  return success();
}

void gmem::populateGMemToNVVMPatterns(RewritePatternSet &patterns) {
  populateAtomicToNVVMPatterns(patterns);
  patterns.add(convertLoad)
      .add(convertStore)
      .add(convertPrefetch)
      .add(convertBulkCopy)
      .add(convertBulkWait)
      .add(convertMailbox)
      .add(convertSend)
      .add(convertReceive)
      .add(convertPolicy)
      .add(convertCvt)
      .add(erase<ExpectOp>)
      .add(erase<RequestOp>);
}

static Update describe(AtomOp op) {
  return {op.getKind(), op.getElement(), op.getShared()};
}

static SmallVector<Feature> getFeatures(Operation *op) {
  SmallVector<Feature> features;
  if (auto scope = op->getAttrOfType<ScopeAttr>("scope");
      scope && scope.getValue() == Scope::Cluster)
    features.push_back(Feature::ClusterScope);
  if (auto atom = dyn_cast<AtomOp>(op))
    if (std::optional<Feature> feature =
            describe(atom).getFeature(atom.getBytes()))
      features.push_back(*feature);
  if (isa<PolicyOp>(op) || (isa<PfOp>(op) && cast<PfOp>(op).getL2()))
    return {Feature::L2Policy};
  if (isa<BulkCopyOp, BulkWaitOp>(op) ||
      op->hasAttr(GMemDialect::kSectorAttrName))
    return {Feature::BulkCopy};
  if (isa<MailboxOp, SendOp, ReceiveOp>(op))
    return {Feature::Mailbox};
  if (!isa<LdOp, StOp>(op))
    return features;
  Hints hints = cast<HintedOpInterface>(op).getHints();
  if ((isa<LdOp>(op) ? cast<LdOp>(op).getBytes() : cast<StOp>(op).getBytes()) ==
      Chip::kAccess256Bytes)
    features.push_back(Feature::Access256);
  if (hints.l1)
    features.push_back(Feature::L1Priority);
  if (hints.policy)
    features.push_back(Feature::L2Policy);
  if (hints.prefetch)
    features.push_back(hints.prefetch.getInt() == 256 ? Feature::PrefetchSize256
                                                      : Feature::PrefetchSize);
  return features;
}

LogicalResult gmem::checkGMemInstructions(Operation *root) {
  WalkResult result = root->walk([](Operation *op) -> WalkResult {
    if (!isa_and_present<GMemDialect>(op->getDialect()))
      return WalkResult::advance();
    if (auto atom = dyn_cast<AtomOp>(op);
        atom && !describe(atom).isInstruction(atom.getBytes()))
      return op->emitOpError("is no instruction of PTX; use 'gmem.atomic'");
    if (isa<AccessOpInterface>(op))
      return op->emitOpError(
          "is not one instruction; run -gmem-legalize first");
    for (Feature feature : getFeatures(op))
      if (failed(requireFeature(op, feature)))
        return WalkResult::interrupt();
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

namespace {
struct ConvertGMemToNVVMPass
    : gmem::impl::ConvertGMemToNVVMPassBase<ConvertGMemToNVVMPass> {
  /// The PTX version is written on the enclosing `gpu.module`.
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    if (failed(checkGMemInstructions(getOperation())))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    populateGMemToNVVMPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
