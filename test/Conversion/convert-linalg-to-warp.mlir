// REQUIRES: build-tree
// RUN: gmem-opt %s --convert-linalg-to-warp | FileCheck %s
// RUN: gmem-opt %s --convert-linalg-to-warp --remarks-filter=warp -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

// CHECK-LABEL: @softmax_computes_in_f32
// CHECK: warp.rows {{.*}} attributes {approximate}
// CHECK: warp.row_reduce maxnumf {{.*}} : f32
// CHECK: warp.row_reduce add
// CHECK: arith.truncf
func.func @softmax_computes_in_f32(%x: memref<2x?x?xbf16>) {
  linalg.softmax dimension(2) ins(%x : memref<2x?x?xbf16>) outs(%x : memref<2x?x?xbf16>)
  return
}

// CHECK-LABEL: @a_reduction_starts_from_its_output
// CHECK: ^bb0(%[[V:.*]]: i32, %[[OLD:.*]]: i32):
// CHECK: %[[TOP:.*]] = warp.row_reduce maxsi %[[V]]
// CHECK: arith.maxsi %[[OLD]], %[[TOP]]
func.func @a_reduction_starts_from_its_output(%x: memref<?x?xi32>, %y: memref<?xi32>) {
  linalg.reduce { arith.maxsi } ins(%x : memref<?x?xi32>) outs(%y : memref<?xi32>) dimensions = [1]
  return
}

// CHECK-LABEL: @an_unused_input_gives_the_length
// CHECK: warp.rows ins({{.*}} : memref<2x77xi32>, memref<2x1xi32
func.func @an_unused_input_gives_the_length(%x: memref<2x77xi32>, %y: memref<2xi32>, %k: i32) {
  linalg.reduce ins(%x : memref<2x77xi32>) outs(%y : memref<2xi32>) dimensions = [1]
      (%unused: i32, %old: i32) {
    %new = arith.addi %old, %k : i32
    linalg.yield %new : i32
  }
  return
}

// CHECK-LABEL: @missing_loops_are_broadcast
// CHECK: warp.rows ins({{.*}} : memref<1x?xindex, {{.*}}>, memref<?x1xindex, {{.*}}>)
// CHECK: warp.row_position
func.func @missing_loops_are_broadcast(%w: memref<?xindex>, %c: memref<?xindex>,
                                       %y: memref<?x?xindex>) {
  linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>]}
      ins(%w, %c : memref<?xindex>, memref<?xindex>) outs(%y : memref<?x?xindex>) {
  ^bb0(%a: index, %b: index, %old: index):
    %j = linalg.index 1 : index
    %product = arith.muli %a, %b : index
    %sum = arith.addi %product, %j : index
    linalg.yield %sum : index
  }
  return
}

// CHECK-LABEL: @others_are_left
// CHECK-NOT: warp.rows
// CHECK: return
func.func @others_are_left(%x: memref<?x?xf32>, %z: memref<?x?xf32>, %y: memref<?xf32>) {
  // REMARK: :[[@LINE+1]]:{{.*}}it reduces another loop than its last
  linalg.reduce { arith.addf } ins(%x : memref<?x?xf32>) outs(%y : memref<?xf32>) dimensions = [0]
  // REMARK: :[[@LINE+1]]:{{.*}}nor a reduction of a known kind
  linalg.reduce { arith.subf } ins(%x : memref<?x?xf32>) outs(%y : memref<?xf32>) dimensions = [1]
  // REMARK: :[[@LINE+1]]:{{.*}}does not run along a stride of 1
  linalg.transpose ins(%x : memref<?x?xf32>) outs(%z : memref<?x?xf32>) permutation = [1, 0]
  // REMARK: :[[@LINE+1]]:{{.*}}it reads other elements of what it writes
  linalg.matvec ins(%x, %y : memref<?x?xf32>, memref<?xf32>) outs(%y : memref<?xf32>)
  // REMARK: :[[@LINE+1]]:{{.*}}it reduces another dimension than its last
  linalg.softmax dimension(0) ins(%x : memref<?x?xf32>) outs(%z : memref<?x?xf32>)
  return
}
