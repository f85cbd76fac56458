// Host code in the async dialect runs: tasks that fork and join, a group, and a function.
// RUN: %gmem-run %s | FileCheck %s

!buffer = memref<4xi32>

async.func @fill(%value: i32) -> !async.value<!buffer> {
  %buffer = gpu.alloc() : !buffer
  gpu.memset %buffer, %value : !buffer, i32
  async.return %buffer : !buffer
}

async.func @release(%later: !async.value<!buffer>) -> !async.token {
  %buffer = async.await %later : !async.value<!buffer>
  gpu.dealloc %buffer : !buffer
  async.return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %ten = arith.constant 10 : i32
  %seven = arith.constant 7 : i32
  %tens = async.call @fill(%ten) : (i32) -> !async.value<!buffer>
  %filled, %sevens = async.execute -> !async.value<!buffer> {
    %inner = async.call @fill(%seven) : (i32) -> !async.value<!buffer>
    %buffer = async.await %inner : !async.value<!buffer>
    async.yield %buffer : !buffer
  }
  %added = async.execute [%filled] (%tens as %x: !async.value<!buffer>, %sevens as %y: !async.value<!buffer>) {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%t, %ty, %tz) in (%nx = %c4, %ny = %c1, %nz = %c1) {
      %a = memref.load %x[%t] : !buffer
      %b = memref.load %y[%t] : !buffer
      %i = arith.index_cast %t : index to i32
      %scaled = arith.muli %a, %i : i32
      %sum = arith.addi %scaled, %b : i32
      memref.store %sum, %y[%t] : !buffer
      gpu.terminator
    }
    async.yield
  }
  %group = async.create_group %c1 : !async.group
  %rank = async.add_to_group %added, %group : !async.token
  async.await_all %group

  %result = async.await %sevens : !async.value<!buffer>
  %host = memref.alloca() : !buffer
  gpu.memcpy %host, %result : !buffer, !buffer
  %all = vector.load %host[%c0] : !buffer, vector<4xi32>
  // CHECK: ( 7, 17, 27, 37 )
  vector.print %all : vector<4xi32>
  %first = async.call @release(%tens) : (!async.value<!buffer>) -> !async.token
  %second = async.call @release(%sevens) : (!async.value<!buffer>) -> !async.token
  async.await %first : !async.token
  async.await %second : !async.token
  return
}
