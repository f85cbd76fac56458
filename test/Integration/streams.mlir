// A kernel may wait for one that is launched later on another stream, and the
// work behind it on its own stream waits too.
// A sanitizer runs one kernel at a time.
// UNSUPPORTED: compute-sanitizer
// RUN: %gmem-run %s | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @m {
    // One kernel plays both parts, as the driver may wait to load a second.
    gpu.func @meet(%flags: memref<2xi32>, %own: index, %other: index, %v: i32) kernel {
      %zero = arith.constant 0 : i32
      gmem.store %v, %flags[%own] order(release) scope(gpu) : memref<2xi32>, i32
      %seen = scf.while : () -> i32 {
        %now = gmem.load %flags[%other] order(acquire) scope(gpu) : memref<2xi32>, i32
        %unset = arith.cmpi eq, %now, %zero : i32
        scf.condition(%unset) %now : i32
      } do {
      ^bb0(%unused: i32):
        scf.yield
      }
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %five = arith.constant 5 : i32
    %seven = arith.constant 7 : i32
    %flags = gpu.alloc() : memref<2xi32>
    %copy = gpu.alloc() : memref<2xi32>
    gpu.memset %flags, %zero : memref<2xi32>, i32

    %a0 = gpu.wait async
    %b0 = gpu.wait async
    %a1 = gpu.launch_func async [%a0] @m::@meet blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%flags : memref<2xi32>, %c0 : index, %c1 : index, %five : i32)
    %a2 = gpu.memcpy async [%a1] %copy, %flags : memref<2xi32>, memref<2xi32>
    %b1 = gpu.launch_func async [%b0] @m::@meet blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%flags : memref<2xi32>, %c1 : index, %c0 : index, %seven : i32)
    %both = gpu.wait async [%a2, %b1]
    gpu.wait [%both]

    %host = memref.alloc() : memref<2xi32>
    gpu.memcpy %host, %copy : memref<2xi32>, memref<2xi32>
    %v = vector.load %host[%c0] : memref<2xi32>, vector<2xi32>
    // CHECK: ( 5, 7 )
    vector.print %v : vector<2xi32>
    memref.dealloc %host : memref<2xi32>
    return
  }
}
