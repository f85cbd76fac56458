// A wrong GMEM_TUNING stops the pipeline, and says what is allowed.
// RUN: env GMEM_TUNING=' row_part_kib = 16,' gmem-opt %s --emit=ptx -o /dev/null
// RUN: env GMEM_TUNING=part=16 not gmem-opt %s --emit=ptx 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: env GMEM_TUNING=row_part_kib=0 not gmem-opt %s --emit=ptx 2>&1 | FileCheck %s
// RUN: env GMEM_TUNING=row_part_kib=1e1 not gmem-opt %s --emit=ptx 2>&1 | FileCheck %s
// RUN: env GMEM_TUNING=row_part_kib not gmem-opt %s --emit=ptx 2>&1 | FileCheck %s

// NAME: error: GMEM_TUNING has 'part', which is none of {{.*}} row_part_kib
// CHECK: error: GMEM_TUNING needs a number from 8 to 128 for row_part_kib
gpu.module @m {
  gpu.func @k() kernel {
    gpu.return
  }
}
