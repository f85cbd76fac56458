// Adds a bias to each row of a matrix, checks the result, and times the kernel. See linalg.md.

func.func @add_bias(%x: memref<?x?xf32>, %bias: memref<?xf32>, %y: memref<?x?xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>,
                                   affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%x, %bias : memref<?x?xf32>, memref<?xf32>) outs(%y : memref<?x?xf32>) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  }
  return
}

func.func private @rtclock() -> f64

func.func @as_float(%i: index) -> f32 {
  %integer = arith.index_cast %i : index to i32
  %float = arith.sitofp %integer : i32 to f32
  return %float : f32
}

func.func @main() -> i32 {
  // Few rows keep the emulator quick. On a GPU, take 32768.
  %rows = arith.constant 8 : index
  %columns = arith.constant 4099 : index
  %repeats = arith.constant 10 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index

  // x[i, j] = i + j and bias[j] = j.
  %matrix = memref.alloc(%rows, %columns) : memref<?x?xf32>
  %row = memref.alloc(%columns) : memref<?xf32>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c1 {
      %both = arith.addi %i, %j : index
      %a = func.call @as_float(%both) : (index) -> f32
      %b = func.call @as_float(%j) : (index) -> f32
      memref.store %a, %matrix[%i, %j] : memref<?x?xf32>
      memref.store %b, %row[%j] : memref<?xf32>
    }
  }
  %x = gpu.alloc(%rows, %columns) : memref<?x?xf32>
  %bias = gpu.alloc(%columns) : memref<?xf32>
  %y = gpu.alloc(%rows, %columns) : memref<?x?xf32>
  gpu.memcpy %x, %matrix : memref<?x?xf32>, memref<?x?xf32>
  gpu.memcpy %bias, %row : memref<?xf32>, memref<?xf32>

  // Check: y[i, j] must be i + 2 j.
  func.call @add_bias(%x, %bias, %y) : (memref<?x?xf32>, memref<?xf32>, memref<?x?xf32>) -> ()
  gpu.memcpy %matrix, %y : memref<?x?xf32>, memref<?x?xf32>
  %none = arith.constant 0 : i32
  %wrong = scf.for %i = %c0 to %rows step %c1 iter_args(%before = %none) -> i32 {
    %after = scf.for %j = %c0 to %columns step %c1 iter_args(%count = %before) -> i32 {
      %number = affine.apply affine_map<(i, j) -> (i + 2 * j)>(%i, %j)
      %expected = func.call @as_float(%number) : (index) -> f32
      %actual = memref.load %matrix[%i, %j] : memref<?x?xf32>
      %differs = arith.cmpf une, %actual, %expected : f32
      %one_more = arith.extui %differs : i1 to i32
      %more = arith.addi %count, %one_more : i32
      scf.yield %more : i32
    }
    scf.yield %after : i32
  }
  vector.print str "wrong elements: "
  vector.print %wrong : i32

  // Time: each call waits for its kernel, which reads and writes 4 bytes an element.
  %start = func.call @rtclock() : () -> f64
  scf.for %turn = %c0 to %repeats step %c1 {
    func.call @add_bias(%x, %bias, %y) : (memref<?x?xf32>, memref<?xf32>, memref<?x?xf32>) -> ()
  }
  %end = func.call @rtclock() : () -> f64
  %seconds = arith.subf %end, %start : f64
  %moved = affine.apply affine_map<()[m, n, k] -> (8 * m * n * k)>()[%rows, %columns, %repeats]
  %whole = arith.index_cast %moved : index to i64
  %bytes = arith.sitofp %whole : i64 to f64
  %nano = arith.constant 1.0e-9 : f64
  %gigabytes = arith.mulf %bytes, %nano : f64
  %speed = arith.divf %gigabytes, %seconds : f64
  vector.print str "GB/s: "
  vector.print %speed : f64

  gpu.dealloc %x : memref<?x?xf32>
  gpu.dealloc %bias : memref<?xf32>
  gpu.dealloc %y : memref<?x?xf32>
  memref.dealloc %matrix : memref<?x?xf32>
  memref.dealloc %row : memref<?xf32>
  %fails = arith.cmpi ne, %wrong, %none : i32
  %status = arith.extui %fails : i1 to i32
  return %status : i32
}
