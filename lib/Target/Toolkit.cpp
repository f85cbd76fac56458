//===- Toolkit.cpp - ptxas and libdevice ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Toolkit.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::gmem;
namespace sys = llvm::sys;

static SmallVector<std::string> getToolkits() {
  if (std::optional<std::string> only = sys::Process::GetEnv("GMEM_CUDA_PATH"))
    return {*only};
  SmallVector<std::string> roots;
  auto getPrefix = [](StringRef program) {
    SmallString<128> real;
    if (sys::fs::real_path(program, real))
      real = program;
    return sys::path::parent_path(sys::path::parent_path(real)).str();
  };
  Dl_info self{};
  dladdr(reinterpret_cast<void *>(&getToolkits), &self);
  std::string prefix = getPrefix(StringRef(self.dli_fname).ends_with(".so")
                                     ? self.dli_fname
                                     : sys::fs::getMainExecutable("", nullptr));
  for (const char *beside : {"/nvidia/cu13", "/cuda", "/../cuda"})
    if (sys::fs::exists(prefix + beside))
      roots.push_back(prefix + beside);
  for (const char *name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"})
    if (std::optional<std::string> root = sys::Process::GetEnv(name))
      roots.push_back(*root);
  if (llvm::ErrorOr<std::string> ptxas = sys::findProgramByName("ptxas"))
    roots.push_back(getPrefix(*ptxas));
  roots.push_back("/usr/local/cuda");
  return roots;
}

static std::optional<std::string> search(StringRef path) {
  for (const std::string &root : getToolkits())
    if (std::string full = (root + "/" + path).str(); sys::fs::exists(full))
      return full;
  return std::nullopt;
}

std::optional<std::string> gmem::findPtxas() { return search("bin/ptxas"); }

static FailureOr<std::string> find(StringRef path, StringRef package,
                                   Location loc) {
  if (std::optional<std::string> found = search(path))
    return std::move(*found);
  return emitError(loc) << "cannot find " << path << " in "
                        << llvm::join(getToolkits(), ", ")
                        << "; install the CUDA toolkit or run `pip install "
                        << package
                        << "`, and set GMEM_CUDA_PATH to the folder that holds "
                        << path;
}

FailureOr<std::string> gmem::findLibdevice(Location loc) {
  return find("nvvm/libdevice/libdevice.10.bc", "nvidia-nvvm", loc);
}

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

bool gmem::isWholeCubin(StringRef bytes) {
  auto holds = [](auto result) {
    return !llvm::errorToBool(result.takeError());
  };
  auto file =
      llvm::expectedToOptional(llvm::object::ELF64LEFile::create(bytes));
  auto sections =
      file ? llvm::expectedToOptional(file->sections()) : std::nullopt;
  return sections && holds(file->program_headers()) &&
         llvm::all_of(*sections, [&](const auto &section) {
           return section.sh_offset <= bytes.size();
         });
}

size_t gmem::countParameters(StringRef cubin, StringRef kernel) {
  // A record is a format, a kind and 16 bits. In format 4, those bits count the
  // bytes that follow. `nvdisasm` shows the kinds as EIATTR_KPARAM_INFO.
  constexpr uint8_t kSized = 4;
  constexpr uint8_t kParameterKinds[] = {0x17, 0x45};
  using llvm::expectedToOptional;
  auto file = expectedToOptional(llvm::object::ELF64LEFile::create(cubin));
  auto sections = file ? expectedToOptional(file->sections()) : std::nullopt;
  if (!sections)
    return 0;
  size_t count = 0;
  for (const auto &section : *sections) {
    if (expectedToOptional(file->getSectionName(section)) !=
        (".nv.info." + kernel).str())
      continue;
    ArrayRef<uint8_t> rest =
        expectedToOptional(file->getSectionContents(section))
            .value_or(ArrayRef<uint8_t>());
    while (rest.size() >= 4) {
      count += llvm::is_contained(kParameterKinds, rest[1]);
      size_t size = 4 + (rest[0] == kSized ? rest[2] + 256 * rest[3] : 0);
      rest = rest.drop_front(std::min(size, rest.size()));
    }
  }
  return count;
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

FailureOr<Cubin> gmem::assemble(StringRef ptx, Location loc,
                                StringRef options) {
  FailureOr<std::string> ptxas = find("bin/ptxas", "nvidia-cuda-nvcc", loc);
  if (failed(ptxas))
    return failure();
  SmallString<128> input;
  SmallString<128> output;
  SmallString<128> log;
  llvm::FileRemover removers[3];
  for (auto [remover, path] :
       llvm::zip(removers, std::array{&input, &output, &log})) {
    if (std::error_code error = sys::fs::createTemporaryFile("gmem", "", *path))
      return emitError(loc)
             << "cannot make a temporary file: " << error.message();
    remover.setFile(*path);
  }
  if (std::error_code error = writeFile(input, ptx))
    return emitError(loc) << "cannot write " << input << ": " << error.message()
                          << "; set TMPDIR to a folder with room";
  StringRef target = ptx.split("\n.target ").second.take_until([](char c) {
    return c == ',' || c == '\n';
  });
  SmallVector<StringRef> arguments{*ptxas, "-arch", target, "-v",
                                   input,  "-o",    output};
  if (ptx.contains("\t.loc\t"))
    arguments.push_back("-lineinfo");
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> more;
  llvm::cl::TokenizeGNUCommandLine(options, saver, more);
  llvm::append_range(arguments, more);
  std::string problem;
  int status =
      sys::ExecuteAndWait(*ptxas, arguments, std::nullopt,
                          {StringRef(), log.str(), log.str()}, 0, 0, &problem);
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
