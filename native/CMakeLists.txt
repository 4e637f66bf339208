cmake_minimum_required(VERSION 3.20)
project(luatorch LANGUAGES CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64")
  message(FATAL_ERROR "luatorch runs on Linux (x86-64 and aarch64) only: lupa has no LuaJIT elsewhere")
endif()

option(LT_WERROR "Treat warnings as errors" OFF)
option(LT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(LT_LEVELS 0 1 2 CACHE STRING "SIMD levels to build: 0 baseline, 1 AVX2, 2 AVX-512")
  if(NOT LT_SANITIZE)
    set(LEVEL_FLAGS_0 -O2 -ftree-vectorize)  # few CPUs need this level, and -O2 halves its build
  endif()
else()
  set(LT_LEVELS 0)
endif()
set(LEVEL_FLAGS_1 -mavx2 -mfma)
set(LEVEL_FLAGS_2 ${LEVEL_FLAGS_1} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(. include)

# Integers wrap, as Torch7's do. Nothing is fused or reordered unless the source asks for it.
add_compile_options(-Wall -Wextra -Wno-psabi -fwrapv -fno-strict-aliasing -ffp-contract=off
                    -fno-math-errno -fno-trapping-math)
if(LT_WERROR)
  add_compile_options(-Werror)
endif()
if(LT_SANITIZE)
  # Checks as calls, and little optimisation, keep this build to a few minutes.
  add_compile_options(-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-sanitize=vptr
                      -fno-sanitize-address-use-after-scope
                      --param=asan-instrumentation-with-call-threshold=0)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS *.cpp)
set(EXTENSION_SOURCES ${SOURCES})
list(FILTER EXTENSION_SOURCES INCLUDE REGEX "/native/extension/[^/]*$")
list(REMOVE_ITEM SOURCES ${EXTENSION_SOURCES})
set(SIMD_SOURCES ${SOURCES})
list(FILTER SIMD_SOURCES INCLUDE REGEX "\\.simd\\.cpp$")
list(FILTER SOURCES EXCLUDE REGEX "\\.simd\\.cpp$")

# TH's functions are a few thousand small forwarders. What they call is optimised and checked.
set_source_files_properties(th/maths.cpp th/lapack.cpp th/storages.cpp th/tensors.cpp PROPERTIES
                            COMPILE_OPTIONS "-O1;-fno-sanitize=all")

# Of several copies of an inline function the linker keeps the first, so the levels go in rising
# order: no code can then be handed a copy that needs a higher level than its own.
add_library(plain OBJECT ${SOURCES})
set(OBJECTS $<TARGET_OBJECTS:plain>)
foreach(level ${LT_LEVELS})
  add_library(level${level} OBJECT ${SIMD_SOURCES})
  target_compile_definitions(level${level} PRIVATE LT_LEVEL=${level})
  target_compile_options(level${level} PRIVATE ${LEVEL_FLAGS_${level}})
  list(APPEND OBJECTS $<TARGET_OBJECTS:level${level}>)
endforeach()

find_package(Threads REQUIRED)
add_library(luatorch SHARED ${OBJECTS})
target_link_libraries(luatorch PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Python's extension lies beside the library, and is told its path.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
add_library(extension MODULE ${EXTENSION_SOURCES})
set_target_properties(extension PROPERTIES PREFIX "" OUTPUT_NAME core.abi3)
target_link_libraries(extension PRIVATE Python::Module ${CMAKE_DL_LIBS})

# OpenBLAS travels beside the library under a private name, and is loaded on first use.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import scipy_openblas32 as b; print(b.get_lib_dir(), end='')"
  OUTPUT_VARIABLE BLAS_FOLDER COMMAND_ERROR_IS_FATAL ANY)
configure_file(${BLAS_FOLDER}/libscipy_openblas.so libluatorch_blas.so COPYONLY)
file(GLOB BLAS_NEEDS ${BLAS_FOLDER}/libgfortran* ${BLAS_FOLDER}/libquadmath*)
file(COPY ${BLAS_NEEDS} DESTINATION ${CMAKE_BINARY_DIR})
file(GLOB BLAS_NOTICES ${BLAS_FOLDER}/../../scipy_openblas32-*.dist-info/licenses/*)

install(TARGETS luatorch extension LIBRARY DESTINATION luatorch/_lib)
install(PROGRAMS ${CMAKE_BINARY_DIR}/libluatorch_blas.so ${BLAS_NEEDS} DESTINATION luatorch/_lib)
install(FILES ${BLAS_NOTICES} DESTINATION luatorch/_lib/openblas-notice)
install(DIRECTORY include/ DESTINATION luatorch/_lib/include)
install(DIRECTORY th/cmake/ DESTINATION luatorch/_lib/cmake)
install(DIRECTORY ../lua/ DESTINATION luatorch/_lib/lua)
