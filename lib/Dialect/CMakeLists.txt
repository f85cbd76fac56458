gmem_add_library(GMemDialect
  GMem/IR/AccessSupport.cpp
  GMem/IR/GMemDialect.cpp
  GMem/IR/GMemOps.cpp
  GMem/IR/Hints.cpp)

gmem_add_library(GMemWarpDialect
  Warp/IR/WarpDialect.cpp
  Warp/IR/WarpOps.cpp
  LINK_LIBS GMemDialect)

gmem_add_library(GMemTransforms
  GMem/Transforms/AccessPlan.cpp
  GMem/Transforms/AddressBuilder.cpp
  GMem/Transforms/ClusterLoads.cpp
  GMem/Transforms/Dispatch.cpp
  GMem/Transforms/FoldViews.cpp
  GMem/Transforms/InferAlignment.cpp
  GMem/Transforms/Int.cpp
  GMem/Transforms/Legalize.cpp
  GMem/Transforms/NarrowIndex.cpp
  GMem/Transforms/Remarks.cpp
  GMem/Transforms/Span.cpp
  GMem/Transforms/Transfer.cpp
  GMem/Transforms/UnrollLoads.cpp
  GMem/Transforms/Words.cpp
  LINK_LIBS GMemAnalysis GMemDialect GMemTarget)

gmem_add_library(GMemWarpTransforms
  Warp/Transforms/Combiner.cpp
  Warp/Transforms/Exchange.cpp
  Warp/Transforms/Expand.cpp
  Warp/Transforms/Lanes.cpp
  Warp/Transforms/Packing.cpp
  Warp/Transforms/Reductions.cpp
  Warp/Transforms/Scratch.cpp
  Warp/Transforms/ThreadBlock.cpp
  Warp/Transforms/Tile.cpp
  Warp/Transforms/TilePlan.cpp
  Warp/Transforms/TileShares.cpp
  Warp/Transforms/TileTail.cpp
  Warp/Transforms/TileTranspose.cpp
  Warp/Transforms/Votes.cpp
  LINK_LIBS GMemTransforms GMemWarpDialect)
