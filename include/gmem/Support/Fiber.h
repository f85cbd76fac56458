//===- Fiber.h - A stack that one thread runs on --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_FIBER_H
#define GMEM_SUPPORT_FIBER_H

#include <cstdint>
#include <functional>
#include <memory>

namespace mlir::gmem {

/// A fiber is never unwound: compiled kernels have no unwind tables, and hold
/// nothing that needs destroying.
class Fiber {
public:
  /// `body` must never return. Gives null if there is no memory for a stack, of
  /// which only the pages in use count.
  static std::unique_ptr<Fiber> create(size_t stackBytes,
                                       std::function<void()> body);
  ~Fiber();

  /// Runs the fiber until it suspends itself.
  void resume();
  void suspend();

  bool isOnStack(uint64_t address, uint64_t size) const;
  /// The bytes of stack that are left. Only the fiber itself may ask.
  uint64_t getRoom() const;

private:
  struct State;
  explicit Fiber(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_FIBER_H
