// Files that a release wrote must always load. They hold every op and attribute:
// never regenerate them, but add new ones beside them.
//
// RUN: gmem-opt %S/Inputs/version1.mlir -o %t.text
// RUN: gmem-opt %S/Inputs/version1.mlirbc -o %t.bytecode
// RUN: diff %t.text %t.bytecode
// RUN: gmem-opt %t.text --verify-roundtrip --emit=cubin -o /dev/null
// RUN: gmem-opt %S/Inputs/version1-atomics.mlir -o %t.text
// RUN: gmem-opt %S/Inputs/version1-atomics.mlirbc -o %t.bytecode
// RUN: diff %t.text %t.bytecode
// RUN: gmem-opt %t.text --verify-roundtrip --emit=cubin -o /dev/null
// RUN: gmem-opt %S/Inputs/version1-rows.mlir -o %t.text
// RUN: gmem-opt %S/Inputs/version1-rows.mlirbc -o %t.bytecode
// RUN: diff %t.text %t.bytecode
// RUN: gmem-opt %t.text --verify-roundtrip --emit=cubin -o /dev/null
//
// RUN: %python %S/Inputs/raise_version.py %S/Inputs/version1.mlirbc gmem %t.newer
// RUN: not gmem-opt %t.newer 2>&1 | FileCheck %s -DDIALECT=gmem
// RUN: %python %S/Inputs/raise_version.py %S/Inputs/version1.mlirbc warp %t.newer
// RUN: not gmem-opt %t.newer 2>&1 | FileCheck %s -DDIALECT=warp
// CHECK: holds version 9 of the '[[DIALECT]]' dialect, but this build reads up to version 1; upgrade gmem
