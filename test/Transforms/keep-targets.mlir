// RUN: gmem-opt %s --gmem-keep-targets='pipelines=builtin.module(gmem-prepare{chip=sm_80})' | FileCheck %s
// RUN: gmem-opt %s --gmem-keep-targets='pipelines=builtin.module(gmem-prepare{chip=sm_80}),builtin.module(gmem-prepare{chip=sm_86})' | FileCheck %s --check-prefix=TWO
// RUN: not gmem-opt %s --gmem-keep-targets='pipelines=gpu.module(cse)' 2>&1 | FileCheck %s --check-prefix=ANCHOR
// RUN: not gmem-opt %s --gmem-keep-targets='pipelines=builtin.module(gmem-prepare{chip=none})' 2>&1 | FileCheck %s --check-prefix=FAILS

// ANCHOR: error: -gmem-keep-targets takes pipelines of the form 'builtin.module(...)'
// FAILS: error: unknown chip 'none'

// CHECK-LABEL: gpu.module @added_target_is_removed {
gpu.module @added_target_is_removed {}

// CHECK-LABEL: gpu.module @own_target_is_as_the_last_pipeline_left_it
// CHECK-SAME: chip = "sm_80"
// TWO-LABEL: gpu.module @own_target_is_as_the_last_pipeline_left_it
// TWO-SAME: chip = "sm_86"
gpu.module @own_target_is_as_the_last_pipeline_left_it [#nvvm.target<chip = "sm_75">] {}

// CHECK-LABEL: gpu.module @new_module_has_no_target_kernel {
func.func @new_module_has_no_target(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) { gpu.terminator }
  return
}
