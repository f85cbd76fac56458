//===- Ptxas.cpp - Running ptxas ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ptxas spends a third of a small kernel's time setting itself up, before it
// opens its input. `EarlyAssembler` lets it do that beside the passes:
//
//   gmem    passes, LLVM ---------------| write the PTX
//   ptxas   set-up -------| wait . . . .| assemble ------------|
//
// If anything about that goes wrong, ptxas is run again in the plain way, which
// also gives the message for PTX that is wrong.
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Toolkit.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::gmem;
namespace sys = llvm::sys;

static std::vector<KernelResources> parseResources(llvm::MemoryBufferRef log) {
  std::vector<KernelResources> kernels;
  // The figures of device functions are listed among those of kernels.
  bool isKernel = false;
  for (llvm::line_iterator line(log); !line.is_at_end(); ++line) {
    auto match = [&](const char *pattern) {
      SmallVector<StringRef> groups;
      return llvm::Regex(pattern).match(*line, &groups) ? groups[1] : "";
    };
    if (StringRef name = match("entry function '([^']+)'"); !name.empty())
      kernels.push_back({name.str()});
    if (StringRef name = match("properties for (.+)"); !name.empty())
      isKernel = !kernels.empty() && kernels.back().name == name;
    if (!isKernel)
      continue;
    KernelResources &kernel = kernels.back();
    (void)llvm::to_integer(match("([0-9]+) registers"), kernel.registers);
    (void)llvm::to_integer(match("([0-9]+) bytes smem"), kernel.sharedBytes);
    (void)llvm::to_integer(match("([0-9]+) bytes spill stores"),
                           kernel.spillStoreBytes);
    (void)llvm::to_integer(match("([0-9]+) bytes spill loads"),
                           kernel.spillLoadBytes);
  }
  return kernels;
}

/// llvm::writeToOutput would install LLVM's signal handlers in the process.
static std::error_code writeFile(StringRef path, StringRef text) {
  std::error_code error;
  llvm::raw_fd_ostream os(path, error);
  if (error)
    return error;
  os << text;
  os.close();
  // A stream that is destroyed with an error ends the process.
  error = os.error();
  os.clear_error();
  return error;
}

static constexpr StringLiteral kInlineMark = "// gmem.inline_ptx at ";

std::string gmem::markInlinePtx(StringRef text, Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return text.str();
  // In hexadecimal, a name can neither end the comment nor hold a `$`.
  return (kInlineMark + Twine(place.getLine()) + ":" +
          Twine(place.getColumn()) + ":" +
          llvm::toHex(place.getFilename().strref()) + "\n" + text + "\n")
      .str();
}

/// The place of the inline PTX in which `before` ends, if it does.
static std::optional<Location> findInlinePtx(StringRef before,
                                             MLIRContext *context) {
  StringRef rest = before.rsplit(kInlineMark).second;
  unsigned line = 0;
  unsigned column = 0;
  std::string name;
  if (rest.contains("// end inline asm") || rest.consumeInteger(10, line) ||
      !rest.consume_front(":") || rest.consumeInteger(10, column) ||
      !rest.consume_front(":") ||
      !llvm::tryGetFromHex(rest.split('\n').first, name))
    return std::nullopt;
  return FileLineColLoc::get(context, name, line, column);
}

static StringRef getTarget(StringRef ptx) {
  return ptx.split("\n.target ").second.take_until([](char c) {
    return c == ',' || c == '\n';
  });
}

static bool hasLineInfo(StringRef ptx) { return ptx.contains("\t.loc\t"); }

namespace {
/// One process of ptxas, and its temporary files.
class Run {
public:
  ~Run() {
    if (process.Pid) {
      kill(process.Pid, SIGKILL);
      sys::Wait(process, std::nullopt);
    }
  }

  std::error_code createFiles();
  /// `standardInput` is a path, or empty for none.
  void start(StringRef ptxas, StringRef target, bool hasLines,
             StringRef options, StringRef standardInput = {});
  /// Waits for the cubin. If there is none, `problem` says why.
  std::optional<Cubin> finish();

  SmallString<128> input, output, log;
  std::string problem;

private:
  llvm::FileRemover removers[3];
  sys::ProcessInfo process;
};
} // namespace

std::error_code Run::createFiles() {
  for (auto [remover, path] :
       llvm::zip(removers, std::array{&input, &output, &log})) {
    if (std::error_code error = sys::fs::createTemporaryFile("gmem", "", *path))
      return error;
    remover.setFile(*path);
  }
  return {};
}

void Run::start(StringRef ptxas, StringRef target, bool hasLines,
                StringRef options, StringRef standardInput) {
  SmallVector<StringRef> arguments{ptxas, "-arch", target, "-v",
                                   input, "-o",    output};
  if (hasLines)
    arguments.push_back("-lineinfo");
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> more;
  llvm::cl::TokenizeGNUCommandLine(options, saver, more);
  llvm::append_range(arguments, more);
  // Huge pages spare ptxas most of its page faults.
  SmallVector<StringRef, 0> environment;
  if (!getenv("GLIBC_TUNABLES"))
    environment.push_back(
        "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216");
  for (char **entry = environ; entry && *entry; ++entry)
    environment.push_back(*entry);
  process =
      sys::ExecuteNoWait(ptxas, arguments, environment,
                         {standardInput, log.str(), log.str()}, 0, &problem);
}

std::optional<Cubin> Run::finish() {
  if (!process.Pid)
    return std::nullopt;
  int status =
      sys::Wait(std::exchange(process, {}), std::nullopt, &problem).ReturnCode;
  auto messages = llvm::MemoryBuffer::getFile(log);
  auto cubin = llvm::MemoryBuffer::getFile(output);
  // A process that ignores SIGCHLD, or reaps its children itself, loses ptxas's
  // exit status and sees -1. A full disk may leave only part of a cubin.
  if ((status == 0 || status == -1) && messages && cubin &&
      isWholeCubin((*cubin)->getBuffer()))
    return Cubin{(*cubin)->getBuffer().str(), parseResources(**messages)};
  if (status == 0)
    problem = "it wrote only part of its output; is the disk full?";
  else if (status != -2 && messages && (*messages)->getBufferSize())
    problem = (*messages)->getBuffer().trim();
  return std::nullopt;
}

FailureOr<Cubin> gmem::assemble(StringRef ptx, Location loc,
                                StringRef options) {
  FailureOr<std::string> ptxas = requirePtxas(loc);
  if (failed(ptxas))
    return failure();
  Run run;
  if (std::error_code error = run.createFiles())
    return emitError(loc) << "cannot make a temporary file: "
                          << error.message();
  if (std::error_code error = writeFile(run.input, ptx))
    return emitError(loc) << "cannot write " << run.input << ": "
                          << error.message()
                          << "; set TMPDIR to a folder with room";
  StringRef target = getTarget(ptx);
  run.start(*ptxas, target, hasLineInfo(ptx), options);
  if (std::optional<Cubin> cubin = run.finish())
    return std::move(*cubin);
  std::string &problem = run.problem;
  // A line number would mean nothing, as the file is gone by now.
  SmallVector<StringRef> parts;
  unsigned number = 0;
  if (llvm::Regex("line ([0-9]+); (error|fatal) *: ([^\n]*)")
          .match(problem, &parts) &&
      llvm::to_integer(parts[1], number)) {
    StringRef rest = ptx;
    while (number-- > 1)
      rest = rest.split('\n').second;
    problem = (parts[3] + ", in `" + rest.split('\n').first.trim() + "`").str();
    if (std::optional<Location> own =
            findInlinePtx(ptx.drop_back(rest.size()), loc.getContext()))
      return emitError(*own, "this inline PTX is not valid for ")
             << target << ": " << problem;
  }
  return emitError(loc) << *ptxas << " failed for " << target
                        << " (gmem is made for CUDA 13.0 and later): "
                        << problem;
}

/// A ptxas whose input is a link to a pipe, on which it waits.
struct EarlyAssembler::Waiting {
  ~Waiting() {
    for (int end : pipe)
      if (end >= 0)
        close(end);
  }

  /// Gives it the PTX. Returns false if it cannot be sure of that.
  bool feed(StringRef ptx);

  std::string target;
  bool hasLines = false;
  /// The reading end stays open here too, so that no write raises SIGPIPE.
  int pipe[2] = {-1, -1};
  Run run;
};

bool EarlyAssembler::Waiting::feed(StringRef ptx) {
  // It may not have opened its input yet, and it reads that again at the end.
  SmallString<128> draft;
  if (sys::fs::createTemporaryFile("gmem", "", draft))
    return false;
  llvm::FileRemover remover(draft);
  if (writeFile(draft, ptx) || sys::fs::rename(draft, run.input))
    return false;
  // So it may never read the pipe, which must thus hold all the text.
  auto size = static_cast<int>(ptx.size());
  if (fcntl(pipe[1], F_SETPIPE_SZ, size) < 0 ||
      write(pipe[1], ptx.data(), size) != size)
    return false;
  close(std::exchange(pipe[1], -1));
  // If the host has forked meanwhile, its child keeps the pipe from ending.
  pollfd reader{pipe[0], 0, 0};
  return poll(&reader, 1, 0) == 1 && (reader.revents & POLLHUP);
}

EarlyAssembler::EarlyAssembler(StringRef target, bool hasLines,
                               StringRef options)
    : options(options), waiting(std::make_unique<Waiting>()) {
  waiting->target = target;
  waiting->hasLines = hasLines;
  Run &run = waiting->run;
  std::optional<std::string> ptxas = findPtxas();
  if (!ptxas || run.createFiles() ||
      pipe2(waiting->pipe, O_CLOEXEC | O_NONBLOCK) ||
      sys::fs::remove(run.input) ||
      sys::fs::create_link("/proc/self/fd/0", run.input)) {
    waiting.reset();
    return;
  }
  run.start(*ptxas, target, hasLines, options,
            "/proc/self/fd/" + std::to_string(waiting->pipe[0]));
}

EarlyAssembler::~EarlyAssembler() = default;

FailureOr<Cubin> EarlyAssembler::assemble(StringRef ptx, Location loc) {
  if (std::unique_ptr<Waiting> early = std::move(waiting);
      early && early->target == getTarget(ptx) &&
      early->hasLines == hasLineInfo(ptx) && early->feed(ptx))
    if (std::optional<Cubin> cubin = early->run.finish())
      return std::move(*cubin);
  return gmem::assemble(ptx, loc, options);
}
