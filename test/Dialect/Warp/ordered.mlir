// An ordering holds only for the thread that makes the access, so each lane of
// an ordered tile moves its own items.
// RUN: gmem-opt %s --warp-expand | FileCheck %s --implicit-check-not=warp.shuffle --implicit-check-not=memref.get_global

gpu.module @m {
  // CHECK-LABEL: @forced_strategy_is_ignored
  // CHECK: gmem.load {{.*}} order(acquire) scope(gpu) {{.*}}vector<7xi8>
  // CHECK: gmem.store {{.*}} order(release) scope(gpu) {{.*}}vector<7xi8>
  func.func @forced_strategy_is_ignored(%x: memref<?xi8>, %i: index) {
    %t = warp.load blocked %x[%i] order(acquire) scope(gpu)
        {strategy = #warp.strategy<shuffle>} : memref<?xi8>, vector<7xi8>
    warp.store blocked %t, %x[%i] order(release) scope(gpu)
        {strategy = #warp.strategy<transpose>} : memref<?xi8>, vector<7xi8>
    return
  }

  // CHECK-LABEL: @rotated_goes_item_by_item
  // CHECK-COUNT-4: gmem.load {{.*}} order(volatile) {{.*}}, f16
  func.func @rotated_goes_item_by_item(%x: memref<?xf16>, %i: index) -> vector<4xf16> {
    %t = warp.load rotated %x[%i] by %i order(volatile) {run = 4} : memref<?xf16>, vector<4xf16>
    return %t : vector<4xf16>
  }
}
