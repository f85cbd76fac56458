// RUN: gmem-opt %s --gmem-prepare-host | FileCheck %s

// CHECK-LABEL: @allocation_gets_a_stream_and_keeps_its_users
// CHECK-NEXT: %[[STREAM:.*]] = gpu.wait async
// CHECK-NEXT: %[[X:.*]], %[[DONE:.*]] = gpu.alloc async [%[[STREAM]]] (%arg0)
// CHECK-NEXT: gpu.wait [%[[DONE]]]
// CHECK-NEXT: return %[[X]]
func.func @allocation_gets_a_stream_and_keeps_its_users(%n: index) -> memref<?xf32> {
  %x = gpu.alloc(%n) : memref<?xf32>
  return %x : memref<?xf32>
}

// CHECK-LABEL: @each_op_is_waited_for
// CHECK: %[[SET:.*]] = gpu.memset async [%{{.*}}] %arg0, %arg2
// CHECK-NEXT: gpu.wait [%[[SET]]]
// CHECK: %[[COPIED:.*]] = gpu.memcpy async [%{{.*}}] %arg1, %arg0
// CHECK-NEXT: gpu.wait [%[[COPIED]]]
// CHECK: %[[FREED:.*]] = gpu.dealloc async [%{{.*}}] %arg0
// CHECK-NEXT: gpu.wait [%[[FREED]]]
func.func @each_op_is_waited_for(%x: memref<8xf32>, %y: memref<8xf32>, %v: f32) {
  gpu.memset %x, %v : memref<8xf32>, f32
  gpu.memcpy %y, %x : memref<8xf32>, memref<8xf32>
  gpu.dealloc %x : memref<8xf32>
  return
}

// CHECK-LABEL: @ops_on_a_stream_stay
// CHECK-NEXT: gpu.memset async [%arg2] %arg0
// CHECK-NEXT: gpu.dealloc [%arg2] %arg0
// CHECK-NEXT: return
func.func @ops_on_a_stream_stay(%x: memref<8xf32>, %v: f32, %stream: !gpu.async.token) {
  %done = gpu.memset async [%stream] %x, %v : memref<8xf32>, f32
  gpu.dealloc [%stream] %x : memref<8xf32>
  return
}

// CHECK-LABEL: @allocation_shared_with_the_host_stays
// CHECK-NEXT: gpu.alloc host_shared
// CHECK-NEXT: return
func.func @allocation_shared_with_the_host_stays() {
  %x = gpu.alloc host_shared () : memref<8xf32>
  return
}

// CHECK-LABEL: @address_spaces_become_numbers
// CHECK-SAME: memref<f32, 1>
// CHECK-SAME: memref<f32, 3>
// CHECK-NEXT: memref.load %arg0[] : memref<f32, 1>
func.func @address_spaces_become_numbers(%x: memref<f32, #gpu.address_space<global>>, %y: memref<f32, #gpu.address_space<workgroup>>) {
  %v = memref.load %x[] : memref<f32, #gpu.address_space<global>>
  return
}

// CHECK-LABEL: @shared_allocation_loses_its_stream
// CHECK-NEXT: gpu.alloc host_shared ()
// CHECK-NEXT: gpu.wait async [%arg0]
func.func @shared_allocation_loses_its_stream(%before: !gpu.async.token) {
  %m, %after = gpu.alloc async [%before] host_shared () : memref<4xf32>
  return
}
