// RUN: gmem-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @unused_results
// CHECK-NEXT: warp.load {{.*}} order(volatile)
// CHECK-NEXT: return
func.func @unused_results(%x: memref<?xi32>, %i: index, %v: i32, %t: vector<4xi32>, %p: i1) {
  %0:2 = warp.shuffle up %v, %v : i32
  %1 = warp.vote any %p
  %2 = warp.ballot %p
  %3 = warp.match any %v : i32
  %4 = warp.reduce add %v : i32
  %5:2 = warp.scan inclusive add %v : i32
  %6 = warp.exchange %t to striped : vector<4xi32>
  %7 = warp.load blocked %x[%i] : memref<?xi32>, i32
  %8 = warp.finish_load %7 : i32
  %9 = warp.load blocked %x[%i] order(volatile) : memref<?xi32>, i32
  return
}

// CHECK-LABEL: @a_tile_with_a_full_count_has_no_guard
// CHECK: warp.load blocked %arg0[%arg1] :
// CHECK: warp.store blocked %{{.*}}, %arg0[%arg1] valid %c127 :
// CHECK-NOT: warp.store
func.func @a_tile_with_a_full_count_has_no_guard(%x: memref<?xi32>, %i: index, %fill: vector<4xi32>) {
  %all = arith.constant 128 : index
  %most = arith.constant 127 : index
  %false = arith.constant false
  %t = warp.load blocked %x[%i] valid %all else %fill : memref<?xi32>, vector<4xi32>
  warp.store blocked %t, %x[%i] valid %most : memref<?xi32>, vector<4xi32>
  warp.store blocked %t, %x[%i] if %false : memref<?xi32>, vector<4xi32>
  return
}

// CHECK-LABEL: @a_load_that_is_off_finishes_as_its_fill
// CHECK-NEXT: return %arg2
func.func @a_load_that_is_off_finishes_as_its_fill(%x: memref<?xi32>, %i: index, %fill: i32) -> i32 {
  %false = arith.constant false
  %t = warp.load blocked %x[%i] if %false else %fill : memref<?xi32>, i32
  %ready = warp.finish_load %t : i32
  return %ready : i32
}

// CHECK-LABEL: @full_counts_and_false_flags_go
// CHECK: warp.reduce add %arg0 {width = 8 : i64}
// CHECK: warp.reduce add %arg0 valid %c8 :
// CHECK: warp.scan inclusive add %arg0 {width = 8 : i64}
func.func @full_counts_and_false_flags_go(%v: f32) -> (f32, f32, f32) {
  %eight = arith.constant 8 : index
  %false = arith.constant false
  %a = warp.reduce add %v valid %eight head %false {width = 8} : f32
  %b = warp.reduce add %v valid %eight : f32
  %c:2 = warp.scan inclusive add %v valid %eight tail %false {width = 8} : f32
  return %a, %b, %c#0 : f32, f32, f32
}

// CHECK-LABEL: @one_lane_reduces_to_itself_if_it_counts
// CHECK-NEXT: %[[KEPT:.*]] = warp.reduce add %arg0 valid
// CHECK-NEXT: return %arg0, %[[KEPT]]
func.func @one_lane_reduces_to_itself_if_it_counts(%v: f32, %n: index) -> (f32, f32) {
  %a = warp.reduce add %v {width = 1} : f32
  %b = warp.reduce add %v valid %n {width = 1} : f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: @no_distance_is_no_shuffle
// CHECK: %[[FIRST:[^,]*]], %{{.*}} = warp.shuffle idx
// CHECK-NEXT: return %arg0, %true, %[[FIRST]]
func.func @no_distance_is_no_shuffle(%v: f32) -> (f32, i1, f32) {
  // Only the low five bits count.
  %n = arith.constant 32 : i32
  %a, %ok = warp.shuffle down %v, %n : f32
  %b, %ok2 = warp.shuffle idx %v, %n : f32
  return %a, %ok, %b : f32, i1, f32
}

// CHECK-LABEL: @constant_predicates
// CHECK: %[[LANES:.*]] = warp.ballot %true
// CHECK-NEXT: return %false, %true, %true, %c0_i32, %[[LANES]]
func.func @constant_predicates() -> (i1, i1, i1, i32, i32) {
  %false = arith.constant false
  %true = arith.constant true
  %a = warp.vote any %false
  %b = warp.vote all %true
  %c = warp.vote uniform %false
  %d = warp.ballot %false
  %e = warp.ballot %true
  return %a, %b, %c, %d, %e : i1, i1, i1, i32, i32
}

// CHECK-LABEL: @exchanges_that_change_nothing
// CHECK: %[[THERE:.*]] = warp.exchange %arg0 to striped :
// CHECK-NEXT: %[[OTHER:.*]] = warp.exchange %[[THERE]] to blocked {width = 8
// CHECK-NEXT: return %arg0, %[[OTHER]], %arg0, %cst
func.func @exchanges_that_change_nothing(%t: vector<4xf32>) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>) {
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %there = warp.exchange %t to striped : vector<4xf32>
  %back = warp.exchange %there to blocked : vector<4xf32>
  %other = warp.exchange %there to blocked {width = 8} : vector<4xf32>
  %alone = warp.exchange %t to striped {width = 1} : vector<4xf32>
  %same = warp.exchange %ones to striped : vector<4xf32>
  return %back, %other, %alone, %same : vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @needless_syncs
// CHECK-NEXT: warp.sync {width = 8 : i64}
// CHECK-NEXT: warp.sync{{$}}
// CHECK-NEXT: return
func.func @needless_syncs() {
  warp.sync {width = 1}
  warp.sync {width = 8}
  warp.sync
  warp.sync
  return
}

// Two may differ, so they are not merged.
// CHECK-LABEL: @active_masks
// CHECK-COUNT-2: warp.active_mask
// CHECK-NEXT: return
func.func @active_masks() -> (i32, i32) {
  %unused = warp.active_mask
  %a = warp.active_mask
  %b = warp.active_mask
  return %a, %b : i32, i32
}
