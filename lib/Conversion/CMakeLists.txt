gmem_add_library(GMemConversion
  GMemToNVVM/ConvertToLLVMInterface.cpp
  GMemToNVVM/GMemToNVVM.cpp
  GMemToNVVM/PtxBuilder.cpp
  GMemToNVVM/ViewToLLVM.cpp
  GPUToWarp/ActiveLanes.cpp
  GPUToWarp/AllReduce.cpp
  GPUToWarp/GPUToWarp.cpp
  GPUToWarp/SubgroupReduce.cpp
  KernelsToLLVM/KernelsToLLVM.cpp
  NVVMToEmulator/Collectives.cpp
  NVVMToEmulator/Memory.cpp
  NVVMToEmulator/NVVMToEmulator.cpp
  NVVMToEmulator/RecordRequests.cpp
  VectorToGMem/Masks.cpp
  VectorToGMem/VectorToGMem.cpp
  WarpToNVVM/WarpToNVVM.cpp
  LINK_LIBS GMemEmulatorInterface GMemWarpTransforms)
