// Upstream ops that MLIR 22's own lowering gets wrong keep their meaning.
// RUN: %gmem-run %s | FileCheck %s
// RUN: %gmem-run %s --raise=false | FileCheck %s

!cube = memref<2x2x2xi32>
!shared = memref<2xi32, #gpu.address_space<workgroup>>
memref.global @numbers : !cube = dense<[[[10, 11], [12, 13]], [[14, 15], [16, 17]]]>
memref.global @flags : memref<4xi1> = dense<[false, true, true, false]>

func.func @show(%v: vector<4xi32>) {
  %e:4 = vector.to_elements %v : vector<4xi32>
  gpu.printf "%d %d %d %d\n", %e#0, %e#1, %e#2, %e#3 : i32, i32, i32, i32
  return
}

func.func @show_square(%v: vector<2x2xi32>) {
  %flat = vector.shape_cast %v : vector<2x2xi32> to vector<4xi32>
  call @show(%flat) : (vector<4xi32>) -> ()
  return
}

// It calls itself, so it is not inlined. Lane t goes t calls deep.
func.func @count_down(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %here = gpu.subgroup_reduce add %one : (i32) -> i32
  %more = arith.cmpi sgt, %n, %zero : i32
  %rest = scf.if %more -> i32 {
    %less = arith.subi %n, %one : i32
    %deeper = func.call @count_down(%less) : (i32) -> i32
    scf.yield %deeper : i32
  } else {
    scf.yield %zero : i32
  }
  %sum = arith.addi %here, %rest : i32
  return %sum : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant -1 : i32
  %numbers = memref.get_global @numbers : !cube
  %flags = memref.get_global @flags : memref<4xi1>
  %x = gpu.alloc() : !cube
  %bits = gpu.alloc() : memref<4xi1>
  gpu.memcpy %x, %numbers : !cube, !cube
  gpu.memcpy %bits, %flags : memref<4xi1>, memref<4xi1>

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%nx = %c1, %ny = %c1, %nz = %c1) {
    // A mask has the memref's order of dimensions.
    // CHECK: 10 -1 11 -1
    %first_row = vector.create_mask %c1, %c2 : vector<2x2xi1>
    %turned = vector.transfer_read %x[%t, %t, %t], %pad, %first_row
        {permutation_map = affine_map<(i, j, k) -> (k, i)>} : !cube, vector<2x2xi32>
    func.call @show_square(%turned) : (vector<2x2xi32>) -> ()

    // A column ends with its own dimension.
    // CHECK-NEXT: 11 13 -1 -1
    %column = vector.transfer_read %x[%t, %t, %c1], %pad
        {permutation_map = affine_map<(i, j, k) -> (j)>} : !cube, vector<4xi32>
    func.call @show(%column) : (vector<4xi32>) -> ()

    // Memory holds a bit in a byte, and two masks both count.
    // CHECK-NEXT: -1 11 -1 -1
    %own = vector.load %bits[%t] : memref<4xi1>, vector<4xi1>
    %outer = vector.constant_mask [2] : vector<4xi1>
    %line = memref.collapse_shape %x [[0, 1, 2]] : !cube into memref<8xi32>
    %both = vector.mask %outer {
      vector.transfer_read %line[%t], %pad, %own : memref<8xi32>, vector<4xi32>
    } : vector<4xi1> -> vector<4xi32>
    func.call @show(%both) : (vector<4xi32>) -> ()

    // A gather's offsets may lead into other rows, in both directions.
    // CHECK-NEXT: 17 10 13 12
    %on = vector.constant_mask [4] : vector<4xi1>
    %offsets = arith.constant dense<[5, -2, 1, 0]> : vector<4xi32>
    %far = vector.gather %x[%t, %c1, %t] [%offsets], %on, %column
        : !cube, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    func.call @show(%far) : (vector<4xi32>) -> ()
    // CHECK-NEXT: 12 13 14 15
    %steps = vector.step : vector<4xindex>
    %run = vector.gather %x[%t, %c1, %t] [%steps], %on, %column
        : !cube, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    func.call @show(%run) : (vector<4xi32>) -> ()

    // A masked write may skip a dimension.
    // CHECK-NEXT: 10 11 1 2
    // CHECK-NEXT: 14 15 16 17
    %new = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
    vector.transfer_write %new, %x[%t, %c1, %t], %first_row
        {permutation_map = affine_map<(i, j, k) -> (i, k)>} : vector<2x2xi32>, !cube
    scf.for %at = %c0 to %c2 step %c1 {
      %half = vector.load %x[%at, %t, %t] : !cube, vector<2x2xi32>
      func.call @show_square(%half) : (vector<2x2xi32>) -> ()
    }
    gpu.terminator
  }

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%t, %ty, %tz) in (%nx = %c4, %ny = %c1, %nz = %c1) {
    %lane = arith.index_cast %t : index to i32
    %some = affine.if affine_set<()[t] : (t - 1 >= 0)>()[%t] -> i32 {
      %sum = gpu.subgroup_reduce add %lane : (i32) -> i32
      affine.yield %sum : i32
    } else {
      affine.yield %lane : i32
    }
    %in_branch = gpu.subgroup_reduce add %some : (i32) -> i32
    %in_calls = func.call @count_down(%lane) : (i32) -> i32

    %tile = memref.alloc() : !shared
    %is_last = arith.cmpi ugt, %t, %c2 : index
    scf.if %is_last {
      memref.store %in_calls, %tile[%c1] : !shared
    }
    gpu.barrier
    // 3 * 6; 4 lanes; 4 + 3 + 2 + 1 for the last lane, through the block's buffer.
    // CHECK-NEXT: 18 4 10
    %is_first = arith.cmpi eq, %t, %c0 : index
    scf.if %is_first {
      %passed = memref.load %tile[%c1] : !shared
      gpu.printf "%d %d %d\n", %in_branch, %in_calls, %passed : i32, i32, i32
    }
    gpu.terminator
  }
  return
}
