// RUN: gmem-opt %s --gmem-module-to-binary=format=ptx | FileCheck %s --implicit-check-not=gpu.module
// RUN: gmem-opt %s --gmem-module-to-binary | FileCheck %s --check-prefix=CUBIN
// RUN: not gmem-opt %s --gmem-module-to-binary=format=llvm 2>&1 | FileCheck %s --check-prefix=LLVM
// RUN: not gmem-opt %s --gmem-module-to-binary=format=elf 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// LLVM: error: a gpu.binary cannot hold LLVM IR
// UNKNOWN: error: unknown format 'elf'

// CHECK-LABEL: gpu.binary @compiles_for_its_target
// CHECK-SAME: chip = "sm_80"
// CHECK-SAME: assembly = "{{.*}}.target sm_80{{.*}}.entry first(
// CUBIN-LABEL: gpu.binary @compiles_for_its_target
// CUBIN-SAME: bin = "\7FELF
gpu.module @compiles_for_its_target [#nvvm.target<chip = "sm_80">] {
  llvm.func @first() attributes {gpu.kernel, nvvm.kernel} { llvm.return }
}

// CHECK-LABEL: gpu.binary @no_target_means_the_default_chip
// CHECK-SAME: chip = "sm_90"
// CHECK-SAME: assembly = "{{.*}}.target sm_90{{.*}}.entry second(
gpu.module @no_target_means_the_default_chip {
  llvm.func @second() attributes {gpu.kernel, nvvm.kernel} { llvm.return }
}

// CHECK-LABEL: gpu.binary @offloading_handler_is_kept
// CHECK-SAME: <#gpu.select_object<0 : i64>>
gpu.module @offloading_handler_is_kept <#gpu.select_object<0>> {
  llvm.func @third() attributes {gpu.kernel, nvvm.kernel} { llvm.return }
}

// CHECK-LABEL: module @nested_module_is_replaced_in_place
// CHECK-NEXT: gpu.binary @inner
module @nested_module_is_replaced_in_place {
  gpu.module @inner {
    llvm.func @fourth() attributes {gpu.kernel, nvvm.kernel} { llvm.return }
  }
}
