//===- Nesting.cpp - The limit on nesting ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The parser itself recurses, so text is measured before it gets there. Each
// open bracket counts one, and so does each operator of an affine expression.
// An alias counts as much as its definition:
//
//     !a = tuple<i32>        1
//     !b = tuple<!a, i8>     2
//     -(x + y * 2)           4
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Nesting.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using gmem::kMaxNesting;

static std::string getMessage() {
  return "this is nested more than " + std::to_string(kMaxNesting) +
         " deep, which is the limit; flatten it";
}

static bool isNameLetter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$';
}

/// Takes a comment, a string, a name, an arrow or one character off `text`.
static StringRef takeToken(StringRef &text) {
  size_t size = 1;
  if (text.starts_with("//")) {
    size = text.find_first_of("\r\n");
  } else if (text.front() == '"') {
    while (size < text.size() && text[size] != '"' && text[size] != '\n')
      size += text[size] == '\\' ? 2 : 1;
    ++size;
  } else if (text.starts_with("->") || text.starts_with(">=") ||
             text.starts_with("<=")) {
    size = 2;
  } else if (isNameLetter(text.front()) ||
             StringRef("!#%@").contains(text.front())) {
    size = text.find_if_not(isNameLetter, 1);
  }
  StringRef token = text.substr(0, size);
  text = text.substr(token.size());
  return token;
}

/// The first token of `text` that is nested too deep, or nothing.
static StringRef findTooDeep(StringRef text) {
  // The depth just inside each open bracket.
  SmallVector<unsigned> levels{0};
  unsigned depth = 0;
  llvm::StringMap<unsigned> aliases;
  unsigned *defined = nullptr;
  while (!text.empty()) {
    StringRef token = takeToken(text);
    unsigned reached = 0;
    if (llvm::is_contained<StringRef>({"(", "[", "{", "<"}, token)) {
      levels.push_back(++depth);
    } else if (llvm::is_contained<StringRef>({")", "]", "}", ">"}, token)) {
      if (levels.size() > 1)
        depth = levels.pop_back_val() - 1;
    } else if (llvm::is_contained<StringRef>(
                   {"+", "-", "*", "mod", "floordiv", "ceildiv"}, token)) {
      ++depth;
    } else if (llvm::is_contained<StringRef>({",", "=", ":"}, token)) {
      depth = levels.back();
    } else if (token.front() == '!' || token.front() == '#') {
      if (levels.size() == 1 && text.ltrim().starts_with("="))
        defined = &aliases[token];
      else
        reached = aliases.lookup(token);
    } else if (levels.size() == 1 &&
               (token.front() == '%' || token.front() == '@' ||
                token == "module")) {
      defined = nullptr;
    }
    reached += depth;
    if (reached > kMaxNesting)
      return token;
    if (defined)
      *defined = std::max(*defined, reached);
  }
  return {};
}

LogicalResult gmem::checkNesting(llvm::MemoryBufferRef source,
                                 raw_ostream &errors) {
  StringRef text = source.getBuffer();
  StringRef token = isBytecode(source) ? "" : findTooDeep(text);
  if (token.empty())
    return success();
  StringRef before = text.take_front(token.data() - text.data());
  errors << source.getBufferIdentifier() << ":" << before.count('\n') + 1 << ":"
         << before.size() - before.rfind('\n') << ": error: " << getMessage()
         << "\n";
  return failure();
}

/// A struct that contains itself is nested without end.
static WalkResult findInItself(LLVM::LLVMStructType type) {
  auto isOther = [&](Type part) { return WalkResult(failure(part == type)); };
  return failure(type.isIdentified() &&
                 llvm::any_of(type.getBody(), [&](Type field) {
                   return field.walk(isOther).wasInterrupted();
                 }));
}

LogicalResult gmem::checkNesting(Operation *root) {
  AttrTypeWalker structs;
  structs.addWalk(findInItself);
  auto isEndless = [&](auto element) {
    return structs.walk(element).wasInterrupted();
  };
  SmallVector<std::pair<Operation *, unsigned>> pending{{root, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    if (depth > kMaxNesting && op->getNumRegions())
      return emitError(op->getLoc(), getMessage());
    if (isEndless(op->getAttrDictionary()) ||
        llvm::any_of(op->getResultTypes(), isEndless))
      return emitError(op->getLoc(),
                       "a struct contains itself; use a pointer to it");
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        pending.emplace_back(&inner, depth + 1);
  }
  return success();
}
