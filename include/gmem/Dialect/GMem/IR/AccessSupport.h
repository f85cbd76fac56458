//===- AccessSupport.h - For implementing access ops ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_IR_ACCESSSUPPORT_H
#define GMEM_DIALECT_GMEM_IR_ACCESSSUPPORT_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"

namespace mlir::gmem {

enum class Direction : uint8_t { Load, Store };

using EffectList = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// `custom<Keyword>`: an enum attribute by its case alone. ODS would want the
/// full form of one that is optional.
template <typename Attr>
ParseResult parseKeyword(OpAsmParser &parser, Attr &attr) {
  return parser.parseCustomAttributeWithFallback(attr);
}

template <typename Attr>
void printKeyword(OpAsmPrinter &printer, Operation *, Attr attr) {
  printer << stringifyEnum(attr.getValue());
}

/// The best of what `op` promises of its address, has recorded as proven, and
/// has from its element type.
Congruence getKnownAddress(AccessOpInterface op);

/// Checks that accesses can move elements of this type.
LogicalResult verifyElementType(Operation *op, Type elementType);

/// Checks the memref, the value's type, the guards and the alignment.
LogicalResult verifyAccess(AccessOpInterface op);

/// Refuses the hints, and the pairs of them, that PTX forbids.
LogicalResult verifyHints(HintedOpInterface op, Direction direction);

/// Checks an atomic as `verifyAccess` does, and its kind and ordering.
LogicalResult verifyUpdate(AccessOpInterface op, AtomicKind kind,
                           std::optional<Ordering> order);

/// Whether PTX has this atomic without a result.
bool canBeRed(AtomicKind kind, std::optional<Ordering> order);

/// Whether the memref of `op` is in shared memory, as an atomic's or a tile's
/// can be.
bool isShared(AccessOpInterface op);

/// Adds the effects of an op that stands for other threads' work on any memory,
/// so that nothing may merge it, drop it or move an access across it.
void getOrderedEffects(EffectList &effects);

/// Adds the effects of an access to `memory`, or to unknown memory if null.
void getAccessEffects(HintedOpInterface op, Direction direction,
                      OpOperand *memory, EffectList &effects);

/// Whether `op` is a raised access that should move its elements narrowly, with
/// no test of its address: one that is short, or most likely ragged.
bool staysNarrow(AccessOpInterface op);

/// Whether `op` is a load, gather or tile load that is neither volatile nor
/// ordered.
bool isPlainLoad(Operation *op);

/// Whether a plain load that is independent of `op` may change places with it.
bool canLoadsOvertake(Operation *op);

/// Drops guards that are always on and casts that hide static information, and
/// removes an access that is always off. `fill` is that of a load, if any.
LogicalResult canonicalizeAccess(AccessOpInterface op, Value fill,
                                 PatternRewriter &rewriter);

/// The same for a load, which also loses a fill that no guard can pick.
template <typename Op>
LogicalResult canonicalizeRead(Op op, PatternRewriter &rewriter) {
  if (!op.getFill() || op.getCondition() || op.getValid() || op.getMask())
    return canonicalizeAccess(op, op.getFill(), rewriter);
  rewriter.modifyOpInPlace(op, [&] { op.getFillMutable().clear(); });
  return success();
}

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_IR_ACCESSSUPPORT_H
