# Stands before CMake's own module, so that a rock leaves its CUDA part out even where there is a
# toolkit: that part would need THC.
if(CUDA_FIND_REQUIRED)
  luatorch_refuse_cuda("This package")
endif()
set(CUDA_FOUND FALSE)
message(STATUS "luatorch leaves this package's CUDA part out")
