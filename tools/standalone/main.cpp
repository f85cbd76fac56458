//===- main.cpp - A tool whose code is in libgmem.so ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

extern "C" int GMEM_MAIN(int argc, char **argv);

int main(int argc, char **argv) { return GMEM_MAIN(argc, argv); }
