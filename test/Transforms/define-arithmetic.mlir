// RUN: gmem-opt %s --gmem-define-arithmetic | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @unsigned_division_by_zero_gives_zero
  // CHECK: %[[UNSAFE:.*]] = arith.cmpi eq, %arg1, %c0
  // CHECK: %[[SAFE:.*]] = arith.select %[[UNSAFE]], %c1{{.*}}, %arg1
  // CHECK: %[[QUOTIENT:.*]] = arith.divui %arg0, %[[SAFE]]
  // CHECK: arith.select %[[UNSAFE]], %c0{{.*}}, %[[QUOTIENT]]
  func.func @unsigned_division_by_zero_gives_zero(%a: i32, %d: i32) -> i32 {
    %q = arith.divui %a, %d : i32
    return %q : i32
  }

  // CHECK-LABEL: @signed_remainder_also_avoids_minus_one
  // CHECK: %[[NEXT:.*]] = arith.addi %arg1
  // CHECK: %[[UNSAFE:.*]] = arith.cmpi ule, %[[NEXT]]
  // CHECK: %[[SAFE:.*]] = arith.select %[[UNSAFE]]
  // CHECK: %[[REST:.*]] = index.rems %arg0, %[[SAFE]]
  // CHECK-NEXT: return %[[REST]]
  func.func @signed_remainder_also_avoids_minus_one(%a: index, %d: index) -> index {
    %r = index.rems %a, %d
    return %r : index
  }

  // CHECK-LABEL: @safe_constants_stay
  // CHECK-NOT: {{select|minui}}
  // CHECK: return
  func.func @safe_constants_stay(%a: vector<2xi8>) -> vector<2xi8> {
    %n = arith.constant dense<[3, 7]> : vector<2xi8>
    %q = arith.floordivsi %a, %n : vector<2xi8>
    %s = arith.shrsi %q, %n : vector<2xi8>
    return %s : vector<2xi8>
  }

  // CHECK-LABEL: @shifts_end_in_zero_or_the_sign
  // CHECK: %[[FAR:.*]] = arith.cmpi ugt, %arg1, %c15
  // CHECK: arith.select %[[FAR]], %c0
  // CHECK: %[[AMOUNT:.*]] = arith.minui %arg1, %c15
  // CHECK: arith.shrsi %{{.*}}, %[[AMOUNT]]
  func.func @shifts_end_in_zero_or_the_sign(%a: i16, %n: i16) -> i16 {
    %l = arith.shli %a, %n : i16
    %r = arith.shrsi %l, %n : i16
    return %r : i16
  }

  // CHECK-LABEL: @index_narrows_by_truncation
  // CHECK: %[[WIDE:.*]] = arith.index_cast %arg0 : index to i64
  // CHECK: arith.trunci %[[WIDE]] : i64 to i8
  func.func @index_narrows_by_truncation(%i: index) -> i8 {
    %byte = arith.index_cast %i : index to i8
    return %byte : i8
  }

  // CHECK-LABEL: @position_stays_in_the_vector
  // CHECK: %[[AT:.*]] = arith.minui %arg1, %c2
  // CHECK: vector.extract %arg0[%[[AT]]]
  func.func @position_stays_in_the_vector(%v: vector<3xf32>, %i: index) -> f32 {
    %e = vector.extract %v[%i] : f32 from vector<3xf32>
    return %e : f32
  }

  // CHECK-LABEL: @affine_division_by_a_symbol
  // CHECK: %[[SAFE:.*]] = arith.select %{{.*}}, %c1{{.*}}, %arg1
  // CHECK: arith.remsi %arg0, %[[SAFE]]
  func.func @affine_division_by_a_symbol(%i: index, %n: index) -> index {
    %r = affine.apply affine_map<(i)[n] -> (i mod n)>(%i)[%n]
    return %r : index
  }
}
