gpu.module @m {
  gpu.func @blocks(%m: memref<?x?xf32>, %i: index, %p: i1) kernel attributes {
      known_block_size = array<i32: 64, 1, 1>, known_cluster_size = array<i32: 2, 1, 1>} {
    %t = warp.load_2d blocked %m[%i, %i] [16, 16] if %p rows %i columns %i : memref<?x?xf32>, vector<4xf32>
    %u = warp.transpose blocked %t [16, 16] : vector<4xf32>
    warp.store_2d blocked %u, %m[%i, %i] [16, 16] rows %i : memref<?x?xf32>, vector<4xf32>
    %copy = warp.stage %m[%i, %i] valid %i : memref<?x?xf32> -> !warp.staged<64, f32>
    %view = warp.wait %copy : !warp.staged<64, f32>
    %v = memref.load %view[%i] : memref<?xf32, #gpu.address_space<workgroup>>
    %sum = warp.reduce add %v {warp.group = #warp.group<threads = 64, blocks = 2>} : f32
    gpu.return
  }
  gpu.func @rows(%x: memref<?x?xf32>, %y: memref<?xf32>, %w: memref<?xi32>, %i: index) kernel attributes {
      warp.launch = #warp.row_launch<threads = 64, cluster = 1, rows = 1, span = 256, parts = 2, launches = 3, workspace = 12>} {
    warp.rows ins(%x : memref<?x?xf32>) outs(%x, %y : memref<?x?xf32>, memref<?xf32>)
        workspace(%w : memref<?xi32>) phase %i attributes {
        approximate, min_length = 1, max_length = 9000, max_rows = 3,
        mapping = #warp.mapping<split, threads = 64, lanes = 64, items = 4, blocks = 2>} {
    ^bb0(%v: f32):
      %sums = warp.row_scan add %v : f32
      %position = warp.row_position
      %last = warp.row_reduce maxui %position : index
      %picked = warp.row_element %v[%last] : f32
      warp.row_yield %sums, %picked : f32, f32
    }
    gpu.return
  }
}
