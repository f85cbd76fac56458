// RUN: gmem-opt %s --split-input-file --verify-diagnostics --gmem-convert-to-emulator | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @load_that_is_off_checks_no_bytes_and_gives_the_fill
  // CHECK: llvm.inttoptr
  // CHECK: %[[BYTES:.*]] = llvm.select %arg1, {{.*}} : i1, i32
  // CHECK: %[[FROM:.*]] = llvm.select %arg1, {{.*}} : i1, !llvm.ptr
  // CHECK: llvm.call @gmemEmuAccess({{.*}}, %[[BYTES]],
  // CHECK: llvm.getelementptr %[[FROM]]
  // CHECK: %[[WORD:.*]] = llvm.sext %{{.*}} : i8 to i32
  // CHECK: llvm.select %arg1, %[[WORD]], %arg2
  llvm.func @load_that_is_off_checks_no_bytes_and_gives_the_fill(%a: i64, %p: i1, %fill: i32) {
    %w = gmem.ld 1 %a[0] if %p else (%fill : i32) {sign_extend} : i32
    llvm.return
  }

  // CHECK-LABEL: @store_follows_its_request_and_check
  // CHECK: llvm.call @gmemEmuRequest
  // CHECK: llvm.call @gmemEmuAccess
  // CHECK: llvm.store %{{.*}} : i16, !llvm.ptr
  llvm.func @store_follows_its_request_and_check(%a: i64, %w: i32) {
    gmem.request 0 (%a)
    gmem.st 2 %w to %a[0] : i32
    llvm.return
  }

  // CHECK-LABEL: @prefetch_is_only_checked
  // CHECK: llvm.call @gmemEmuAccess
  // CHECK-NEXT: llvm.return
  llvm.func @prefetch_is_only_checked(%a: i64) {
    gmem.pf L2 %a[0]
    llvm.return
  }

  // CHECK-LABEL: @plain_accesses_are_checked
  // CHECK: llvm.call @gmemEmuAccess(
  // CHECK-NEXT: llvm.load
  // CHECK: llvm.call @gmemEmuAtomicAdd(
  // CHECK-COUNT-2: llvm.call @gmemEmuAccessRange(
  // CHECK-NEXT: llvm.intr.memcpy
  llvm.func @plain_accesses_are_checked(%x: !llvm.ptr, %y: !llvm.ptr, %n: i64) {
    %v = llvm.load %x : !llvm.ptr -> f32
    %old = llvm.atomicrmw fadd %y, %v monotonic : !llvm.ptr, f32
    "llvm.intr.memcpy"(%x, %y, %n) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
    llvm.return
  }

  // CHECK-LABEL: @ids_and_collectives_become_calls
  // CHECK-NOT: nvvm.
  // CHECK: llvm.call @gmemEmuRegister
  // CHECK: llvm.call @gmemEmuMeet
  // CHECK: llvm.call @gmemEmuBarrier
  // CHECK: llvm.call @gmemEmuFence
  llvm.func @ids_and_collectives_become_calls(%members: i32, %p: i1) attributes {nvvm.kernel} {
    %thread = nvvm.read.ptx.sreg.tid.x : i32
    %bits = nvvm.vote.sync ballot %members, %p -> i32
    nvvm.barrier0
    llvm.fence seq_cst
    llvm.return
  }

  // CHECK-LABEL: @shuffled_value_is_checked_where_it_is_stored
  // CHECK: %[[ORIGIN:.*]] = llvm.call @gmemEmuReceiveOrigin
  // CHECK: %[[EITHER:.*]] = llvm.intr.umax(%[[ORIGIN]],
  // CHECK: llvm.call @gmemEmuUse(%{{.*}}, %[[EITHER]])
  // CHECK: llvm.store
  llvm.func @shuffled_value_is_checked_where_it_is_stored(%x: !llvm.ptr, %n: i32) {
    %v = nvvm.shfl.sync down %n, %n, %n, %n : i32 -> i32
    llvm.store %v, %x : i32, !llvm.ptr
    llvm.return
  }

  // CHECK-LABEL: @promises_and_unsafe_divisions_are_checked
  // CHECK-COUNT-3: llvm.call @gmemEmuExpect
  // CHECK-NEXT: llvm.sdiv
  // CHECK-NOT: gmemEmuExpect
  // CHECK: llvm.call @gmemEmuTrap
  llvm.func @promises_and_unsafe_divisions_are_checked(%p: i1, %n: i32) {
    %three = llvm.mlir.constant(3 : i32) : i32
    gmem.expect %p, "holds"
    llvm.intr.assume %p : i1
    %unsafe = llvm.sdiv %three, %n : i32
    %safe = llvm.sdiv %n, %three : i32
    llvm.unreachable
  }

  // CHECK-LABEL: @arithmetic_is_that_of_a_gpu
  // CHECK: "llvm.fptosi.sat"(%arg0)
  // CHECK-NOT: llvm.intr.maxnum
  // CHECK: llvm.fcmp "uno"
  // CHECK: llvm.call @__nv_fast_exp2f
  llvm.func @arithmetic_is_that_of_a_gpu(%x: f32, %y: f32) {
    %i = gmem.cvt %x : f32 to i32
    %most = llvm.intr.maxnum(%x, %y) : (f32, f32) -> f32
    %power = llvm.call_intrinsic "llvm.nvvm.ex2.approx.ftz.f32"(%x) : (f32) -> f32
    llvm.return
  }

  // CHECK-LABEL: @bf16_moves_as_an_integer
  // CHECK-SAME: (%arg0: i16) -> i16
  // CHECK: llvm.fneg %{{.*}} : bf16
  llvm.func @bf16_moves_as_an_integer(%x: bf16) -> bf16 {
    %r = llvm.fneg %x : bf16
    llvm.return %r : bf16
  }

  // CHECK-LABEL: llvm.func @loops_and_the_stack_are_watched
  // CHECK: llvm.call @gmemEmuGrowStack
  // CHECK: llvm.alloca
  // CHECK: %[[BEFORE:.*]] = llvm.call @gmemEmuGrowStack
  // CHECK: llvm.call @loops_and_the_stack_are_watched
  // CHECK-NEXT: llvm.call @gmemEmuRestoreStack(%[[BEFORE]])
  // CHECK: llvm.call @gmemEmuTick
  // CHECK-NEXT: llvm.br
  llvm.func @loops_and_the_stack_are_watched(%n: i64) {
    %own = llvm.alloca %n x f32 : (i64) -> !llvm.ptr
    llvm.br ^again
  ^again:
    llvm.call @loops_and_the_stack_are_watched(%n) : (i64) -> ()
    llvm.br ^again
  }
}

// CHECK-LABEL: @shared_globals_become_offsets
// CHECK-SAME: gmem.globals = {table = 8 : i64}
// CHECK-SAME: gmem.shared_bytes = 32
// CHECK-NOT: addr_space = 3
// CHECK: %[[ALL:.*]] = llvm.call @gmemEmuShared
// CHECK-NEXT: llvm.getelementptr %[[ALL]][16]
gpu.module @shared_globals_become_offsets {
  llvm.mlir.global internal @table(0 : i64) : i64
  llvm.mlir.global internal @first() {addr_space = 3 : i32} : i32
  llvm.mlir.global internal @second() {addr_space = 3 : i32} : i32
  llvm.func @f() {
    %p = llvm.mlir.addressof @second : !llvm.ptr<3>
    llvm.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{is not converted; run -gmem-convert-kernels-to-llvm first}}
  gpu.func @unconverted_kernel_is_refused() kernel { gpu.return }
}

// -----

gpu.module @m {
  llvm.func @inline_assembly_is_refused() {
    // expected-error @+1 {{the emulator cannot run 'llvm.inline_asm'; use --device=cuda}}
    llvm.inline_asm has_side_effects "exit;", "" : () -> ()
    llvm.return
  }
}

// -----

gpu.module @m {
  llvm.func @missing()
  llvm.func @unknown_function_is_refused() {
    // expected-error @+1 {{the emulator cannot run 'missing', which is called but not defined}}
    llvm.call @missing() : () -> ()
    llvm.return
  }
}
