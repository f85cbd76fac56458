gmem_add_library(GMemDialect
  GMem/IR/AccessSupport.cpp
  GMem/IR/ArithmeticOps.cpp
  GMem/IR/AtomicOps.cpp
  GMem/IR/GMemDialect.cpp
  GMem/IR/GMemOps.cpp
  GMem/IR/Hints.cpp
  LINK_LIBS GMemSupport)

gmem_add_library(GMemWarpDialect
  Warp/IR/BlockOps.cpp
  Warp/IR/Canonicalize.cpp
  Warp/IR/RowOps.cpp
  Warp/IR/TileLayout.cpp
  Warp/IR/WarpDialect.cpp
  Warp/IR/WarpOps.cpp
  LINK_LIBS GMemDialect)

gmem_add_library(GMemTransforms
  GMem/Transforms/AccessLowering.cpp
  GMem/Transforms/AccessPlan.cpp
  GMem/Transforms/AtomicLowering.cpp
  GMem/Transforms/AtomicPlan.cpp
  GMem/Transforms/ClusterLoads.cpp
  GMem/Transforms/DisjointTest.cpp
  GMem/Transforms/Dispatch.cpp
  GMem/Transforms/FoldViews.cpp
  GMem/Transforms/GuardedRange.cpp
  GMem/Transforms/HoistAccesses.cpp
  GMem/Transforms/InferAlignment.cpp
  GMem/Transforms/Legalize.cpp
  GMem/Transforms/Loops.cpp
  GMem/Transforms/MergeAccesses.cpp
  GMem/Transforms/NarrowIndex.cpp
  GMem/Transforms/Remarks.cpp
  GMem/Transforms/ReuseAccesses.cpp
  GMem/Transforms/ShiftedLoad.cpp
  GMem/Transforms/UnrollLoads.cpp
  LINK_LIBS GMemAnalysis GMemDialect GMemTarget)

gmem_add_library(GMemWarpTransforms
  Warp/Transforms/Allocate.cpp
  Warp/Transforms/Combiner.cpp
  Warp/Transforms/Exchange.cpp
  Warp/Transforms/Expand.cpp
  Warp/Transforms/ExpandRows.cpp
  Warp/Transforms/GroupReductions.cpp
  Warp/Transforms/Layouts2D.cpp
  Warp/Transforms/Packing.cpp
  Warp/Transforms/Plan.cpp
  Warp/Transforms/PlanRows.cpp
  Warp/Transforms/RealignStores.cpp
  Warp/Transforms/Reductions.cpp
  Warp/Transforms/RowAccess.cpp
  Warp/Transforms/RowBuilder.cpp
  Warp/Transforms/RowFunction.cpp
  Warp/Transforms/RowPlan.cpp
  Warp/Transforms/RowPrefetch.cpp
  Warp/Transforms/Scratch.cpp
  Warp/Transforms/ShortRows.cpp
  Warp/Transforms/SimplifyRows.cpp
  Warp/Transforms/SplitGroups.cpp
  Warp/Transforms/Stage.cpp
  Warp/Transforms/StageSlots.cpp
  Warp/Transforms/Steps.cpp
  Warp/Transforms/Synchronize.cpp
  Warp/Transforms/ThreadBlock.cpp
  Warp/Transforms/ThreadGroup.cpp
  Warp/Transforms/Tile.cpp
  Warp/Transforms/Tile2D.cpp
  Warp/Transforms/TilePlan.cpp
  Warp/Transforms/TilePrefetch.cpp
  Warp/Transforms/TileShuffle.cpp
  Warp/Transforms/TileTranspose.cpp
  Warp/Transforms/Transpose.cpp
  Warp/Transforms/TransposePlan.cpp
  Warp/Transforms/Votes.cpp
  LINK_LIBS GMemTransforms GMemWarpDialect)
