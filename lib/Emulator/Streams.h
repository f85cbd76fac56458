//===- Streams.h - Queues of work -------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_STREAMS_H
#define GMEM_EMULATOR_STREAMS_H

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <deque>
#include <list>

namespace mlir::gmem::emulator {

/// The streams of one device. Work runs as soon as it is queued, unless it
/// seems to wait for something. It is then put aside until the host waits, when
/// all streams take turns. So runs repeat exactly.
class Streams {
public:
  enum class State : uint8_t { Done, Busy, Waiting };
  /// Does a part of its work each time that it is called.
  using Task = llvm::unique_function<State()>;
  struct Stream {
    std::deque<Task> tasks;
    bool isDestroyed = false;
  };

  // A null stream is the default one.
  Stream *create();
  /// Work that is queued still runs.
  void destroy(Stream *stream);
  void enqueue(Stream *stream, Task task);
  bool isIdle(Stream *stream) { return resolve(stream).tasks.empty(); }
  void synchronize(Stream *stream);
  void synchronizeAll();
  /// Lets all streams take turns until `isOver`.
  void runUntil(llvm::function_ref<bool()> isOver);

private:
  Stream &resolve(Stream *stream) { return stream ? *stream : streams.front(); }

  std::list<Stream> streams = std::list<Stream>(1);
};

} // namespace mlir::gmem::emulator

#endif // GMEM_EMULATOR_STREAMS_H
