module {
  gpu.module @m {
    func.func @gather(%arg0: memref<?xf32>, %arg1: index, %arg2: vector<8xi32>, %arg3: vector<8xi1>) -> vector<8x3xf32> {
      %0 = gmem.gather %arg0[%arg1] offsets %arg2 unsigned bytes mask %arg3 : memref<?xf32>, vector<8xi32>, vector<8x3xf32>
      return %0 : vector<8x3xf32>
    }
    func.func @ld(%arg0: i64, %arg1: i1, %arg2: i32) -> (i32, i32) {
      %0:2 = gmem.ld 8 %arg0[16] if %arg1 else (%arg2, %arg2 : i32, i32) : i32, i32
      return %0#0, %0#1 : i32, i32
    }
    func.func @load(%arg0: memref<?x?xbf16>, %arg1: index, %arg2: i1, %arg3: index, %arg4: vector<7xbf16>) -> (bf16, vector<7xbf16>) {
      %0 = gmem.load %arg0[%arg1, %arg1] if %arg2 cache(cg) : memref<?x?xbf16>, bf16
      %1 = gmem.load %arg0[%arg1, %arg1] valid %arg3 else %arg4 read_only l1(no_allocate) : memref<?x?xbf16>, vector<7xbf16>
      return %0, %1 : bf16, vector<7xbf16>
    }
    func.func @pf(%arg0: i64, %arg1: i1) {
      gmem.pf  L2 %arg0[32] if %arg1 l2(evict_last)
      return
    }
    func.func @policy(%arg0: memref<?xf32>, %arg1: index) -> f32 {
      %0 = gmem.policy  evict_last else evict_first {fraction = 2.500000e-01 : f32}
      %1 = gmem.load %arg0[%arg1] policy(%0) : memref<?xf32>, f32
      return %1 : f32
    }
    func.func @prefetch(%arg0: memref<?xf32>, %arg1: index, %arg2: index, %arg3: vector<4xi32>) {
      gmem.prefetch  L2 %arg0[%arg1] valid %arg2 l2(evict_last) : memref<?xf32>, vector<64xf32>
      gmem.prefetch  L1 %arg0[%arg1] offsets %arg3 : memref<?xf32>, vector<4xi32>, vector<4x8xf32>
      return
    }
    func.func @request(%arg0: i64, %arg1: i64) {
      gmem.request 0 (%arg0, %arg1)
      return
    }
    func.func @scatter(%arg0: memref<?xi8>, %arg1: index, %arg2: vector<4xindex>, %arg3: vector<4xi1>, %arg4: vector<4xi8>) {
      gmem.scatter %arg4, %arg0[%arg1] offsets %arg2 mask %arg3 : memref<?xi8>, vector<4xindex>, vector<4xi8>
      return
    }
    func.func @st(%arg0: i64, %arg1: i1, %arg2: i32) {
      gmem.st 2 %arg2 to %arg0[6] if %arg1 : i32
      return
    }
    func.func @store(%arg0: memref<?xf32>, %arg1: index, %arg2: index, %arg3: vector<4xf32>, %arg4: f32) {
      gmem.store %arg3, %arg0[%arg1] valid %arg2 l2(evict_first) {alignment = 16 : i64} : memref<?xf32>, vector<4xf32>
      gmem.store %arg4, %arg0[%arg2] order(release) scope(gpu) : memref<?xf32>, f32
      return
    }
    func.func @view(%arg0: !llvm.ptr, %arg1: index, %arg2: index) -> f32 {
      %0 = gmem.view %arg0[%arg1] strides[%arg2] : !llvm.ptr to memref<?x50xf32, strided<[?, 1]>>
      %c0 = arith.constant 0 : index
      %1 = gmem.load %0[%c0, %c0] : memref<?x50xf32, strided<[?, 1]>>, f32
      return %1 : f32
    }
    func.func @ballot(%arg0: i1) -> i32 {
      %0 = warp.ballot %arg0
      return %0 : i32
    }
    func.func @exchange(%arg0: vector<4xf32>, %arg1: vector<4xi32>) -> vector<4xf32> {
      %0 = warp.exchange %arg0 to  striped : vector<4xf32>
      %1 = warp.exchange %0 ranks %arg1 : vector<4xi32> to  blocked : vector<4xf32>
      return %1 : vector<4xf32>
    }
    func.func @tile_load(%arg0: memref<?xi32>, %arg1: index, %arg2: index, %arg3: vector<7xi32>) -> vector<7xi32> {
      %0 = warp.load  blocked %arg0[%arg1] valid %arg2 else %arg3 {width = 16 : i64} : memref<?xi32>, vector<7xi32>
      return %0 : vector<7xi32>
    }
    func.func @match(%arg0: i64) -> i32 {
      %0 = warp.match  any %arg0 : i64
      return %0 : i32
    }
    func.func @order(%arg0: memref<?xbf16>, %arg1: index, %arg2: index) {
      %0 = warp.order %arg0[%arg1] : memref<?xbf16>
      %1 = warp.load  rotated %arg0[%arg1] by %0 valid %arg2 {run = 8 : i64} : memref<?xbf16>, vector<32xbf16>
      %2 = arith.negf %1 : vector<32xbf16>
      warp.store  rotated %2, %arg0[%arg1] by %0 valid %arg2 {run = 8 : i64} : memref<?xbf16>, vector<32xbf16>
      return
    }
    func.func @positions(%arg0: index) -> vector<16xi32> {
      %0 = warp.positions by %arg0 {run = 8 : i64} : vector<16xi32>
      return %0 : vector<16xi32>
    }
    func.func @reduce(%arg0: f32, %arg1: i64, %arg2: index) -> (f32, i64) {
      %0 = warp.reduce add %arg0 {width = 8 : i64} : f32
      %1 = warp.reduce %arg1 valid %arg2 : i64 {
      ^bb0(%arg3: i64, %arg4: i64):
        warp.yield %arg4 : i64
      }
      return %0, %1 : f32, i64
    }
    func.func @redux(%arg0: i32, %arg1: i32) -> i32 {
      %0 = warp.redux  maxsi %arg0 mask %arg1 : i32
      return %0 : i32
    }
    func.func @scan(%arg0: i32, %arg1: i32) -> (i32, i32) {
      %result, %total = warp.scan  exclusive add %arg0 init %arg1 : i32
      return %result, %total : i32, i32
    }
    func.func @shuffle(%arg0: vector<4xf64>, %arg1: i32) -> (vector<4xf64>, i1) {
      %result, %in_range = warp.shuffle  down %arg0, %arg1 {width = 16 : i64} : vector<4xf64>
      return %result, %in_range : vector<4xf64>, i1
    }
    func.func @tile_store(%arg0: memref<?xi32>, %arg1: index, %arg2: index, %arg3: vector<7xi32>) {
      warp.store  striped %arg3, %arg0[%arg1] valid %arg2 {strategy = #warp.strategy<direct>} : memref<?xi32>, vector<7xi32>
      return
    }
    func.func @sync() {
      warp.sync {width = 16 : i64}
      return
    }
    func.func @vote(%arg0: i1) -> i1 {
      %0 = warp.vote  any %arg0 {width = 8 : i64}
      return %0 : i1
    }
    func.func @yield(%arg0: i32) -> i32 {
      %0 = warp.reduce %arg0 : i32 {
      ^bb0(%arg1: i32, %arg2: i32):
        %1 = arith.addi %arg1, %arg2 : i32
        warp.yield %1 : i32
      }
      return %0 : i32
    }
    func.func @attributes(%arg0: memref<?xi32>, %arg1: index {gmem.multiple_of = 4 : i64}, %arg2: i64, %arg3: i1, %arg4: vector<4xi1>, %arg5: i32) -> (i32, i32, i32) {
      %0 = gmem.load %arg0[%arg1] mask %arg4 policy(%arg2) prefetch(128) {proven = #gmem.congruence<4 mod 16>} : memref<?xi32>, vector<4xi32>
      warp.store  blocked %0, %arg0[%arg1] if %arg3 order(volatile) {strategy = #warp.strategy<shuffle>} : memref<?xi32>, vector<4xi32>
      %1 = gmem.ld 1 %arg2[0] {sign_extend} : i32
      %2 = warp.reduce maxui %arg5 head %arg3 : i32
      %result, %total = warp.scan  inclusive xor %2 valid %arg1 tail %arg3 : i32
      %result_0, %in_range = warp.shuffle  idx %result, %arg5 mask %arg5 : i32
      return %1, %result_0, %total : i32, i32, i32
    }
  }
}
