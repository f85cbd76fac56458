//===- Toolkit.cpp - Finding ptxas and libdevice, and reading cubins ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Toolkit.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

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

FailureOr<std::string> gmem::requirePtxas(Location loc) {
  return find("bin/ptxas", "nvidia-cuda-nvcc", loc);
}

FailureOr<std::string> gmem::findLibdevice(Location loc) {
  return find("nvvm/libdevice/libdevice.10.bc", "nvidia-nvvm", loc);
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
