gpu.module @m {
  gpu.func @k(%x: memref<?xf16>, %y: memref<?xi32>, %z: memref<?xf8E5M2>, %i: index, %a: i64, %p: i1) kernel {
    %v = gmem.load %x[%i] : memref<?xf16>, vector<4xf16>
    %counter = gmem.load %y[%i] : memref<?xi32>, vector<4xi32>
    %key = gmem.load %y[%i] : memref<?xi32>, vector<2xi32>
    %w = gmem.load %y[%i] : memref<?xi32>, i32
    %m = vector.create_mask %i : vector<4xi1>
    %0 = gmem.atomic maxnumf %v, %x[%i] if %p valid %i mask %m order(acq_rel) scope(sys) {alignment = 8} : memref<?xf16>, vector<4xf16>
    %bits = gmem.philox %key, %counter {rounds = 7}
    %1 = gmem.compare_exchange %counter to %bits, %y[%i] order(acquire) : memref<?xi32>, vector<4xi32>
    %2 = warp.atomic assign striped %1, %y[%i] valid %i {width = 8, strategy = #warp.strategy<direct>} : memref<?xi32>, vector<4xi32>
    %3 = warp.atomic add rotated %0, %x[%i] by %i {run = 4} : memref<?xf16>, vector<4xf16>
    gmem.fence order(seq_cst) scope(cta)
    %tiny = gmem.saturate %3 : vector<4xf16> to vector<4xf8E5M2>
    gmem.store %tiny, %z[%i] : memref<?xf8E5M2>, vector<4xf8E5M2>
    %lanes = warp.active_mask
    %4 = gmem.atom xor 4 of i32 %lanes to shared %a[4] if %p order(release) : i32 -> i32
    %5 = gmem.inline_ptx volatile "mov.b32 $0, $1;" (%w) since "sm_80" : (i32) -> i32 {
      gmem.yield %w : i32
    }
    gpu.return
  }
}
