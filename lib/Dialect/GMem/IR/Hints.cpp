//===- Hints.cpp - The hints that PTX allows together ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"

using namespace mlir;
using namespace mlir::gmem;

template <typename Attr, typename... Enums>
static bool isOneOf(Attr attr, Enums... values) {
  return attr && ((attr.getValue() == values) || ...);
}

/// A hint as diagnostics name it, or nothing if it is absent.
template <typename Attr>
static std::string describe(StringRef what, Attr attr) {
  return attr ? (what + " '" + stringifyEnum(attr.getValue()) + "'").str() : "";
}

/// Checks each hint by itself.
static LogicalResult verifyEach(Operation *op, const Hints &hints,
                                bool isLoad) {
  auto wrongDirection = [&](const Twine &hint) {
    return op->emitOpError() << hint << " is only for "
                             << (isLoad ? "stores" : "loads") << "; remove it";
  };
  using Op = CacheOperator;
  if (isLoad ? isOneOf(hints.cache, Op::WB, Op::WT)
             : isOneOf(hints.cache, Op::CA, Op::LU, Op::CV))
    return wrongDirection(describe("cache operator", hints.cache));
  if (isOneOf(hints.order, isLoad ? Ordering::Release : Ordering::Acquire))
    return wrongDirection(describe("ordering", hints.order));
  if (isOneOf(hints.order, Ordering::AcqRel, Ordering::SeqCst))
    return op->emitOpError() << describe("ordering", hints.order)
                             << " is for atomics or fences; use "
                             << (isLoad ? "acquire" : "release");
  if (!isLoad && hints.readOnly)
    return wrongDirection("'read_only'");
  if (!isLoad && hints.prefetch)
    return wrongDirection("a prefetch size");

  if (isOneOf(hints.l2, Priority::EvictUnchanged, Priority::NoAllocate))
    return op->emitOpError()
           << describe("L2 priority", hints.l2)
           << " does not exist; use evict_normal, evict_first or evict_last";
  if (hints.prefetch &&
      !llvm::is_contained<int64_t>({64, 128, 256}, hints.prefetch.getInt()))
    return op->emitOpError("prefetch size must be 64, 128 or 256 bytes, not ")
           << hints.prefetch.getInt();

  bool needsScope = hints.order && !isOneOf(hints.order, Ordering::Volatile);
  if (needsScope && !hints.scope)
    return op->emitOpError() << describe("ordering", hints.order)
                             << " needs a scope: cta, cluster, gpu or sys";
  if (!needsScope && hints.scope)
    return op->emitOpError() << describe("scope", hints.scope)
                             << " needs the ordering relaxed, acquire or "
                                "release";
  return success();
}

LogicalResult gmem::verifyHints(HintedOpInterface op, Direction direction) {
  Hints hints = op.getHints();
  if (failed(verifyEach(op, hints, direction == Direction::Load)))
    return failure();

  std::string cache = describe("cache operator", hints.cache);
  std::string l1 = describe("L1 priority", hints.l1);
  std::string l2 = describe("L2 priority", hints.l2);
  std::string order = describe("ordering", hints.order);
  StringRef readOnly = hints.readOnly ? "'read_only'" : "";
  StringRef policy = hints.policy ? "an L2 policy" : "";
  StringRef uncached;
  if (isOneOf(hints.cache, CacheOperator::LU, CacheOperator::CV))
    uncached = cache;
  StringRef isVolatile;
  if (isOneOf(hints.order, Ordering::Volatile))
    isVolatile = order;

  // Below 256 bits an L2 priority becomes a policy, and any access may be
  // split, so it conflicts with all that a policy conflicts with.
  const std::pair<StringRef, StringRef> conflicts[] = {
      {cache, l1},       {cache, order},   {readOnly, uncached},
      {readOnly, order}, {isVolatile, l1}, {isVolatile, policy},
      {isVolatile, l2},  {l2, policy}};
  for (auto [first, second] : conflicts)
    if (!first.empty() && !second.empty())
      return op->emitOpError()
             << first << " cannot be combined with " << second << "; keep one";
  return success();
}
