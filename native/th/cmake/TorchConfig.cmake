# The CMake package `Torch`, for rocks that were written for Torch7. `luatorch rocks` links this
# file into <tree>/luatorch/share/cmake/torch, and everything is found from there.
get_filename_component(Torch_INSTALL_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

# LuaRocks names the rock's own folder, and moves the files on. A plain `make install` goes straight
# to where they would end.
if(CMAKE_INSTALL_PREFIX MATCHES "/lib/luarocks/rocks")
  file(RELATIVE_PATH _luatorch_rock "${Torch_INSTALL_PREFIX}" "${CMAKE_INSTALL_PREFIX}")
  set(Torch_INSTALL_LUA_PATH_SUBDIR "${_luatorch_rock}/lua")
  set(Torch_INSTALL_LUA_CPATH_SUBDIR "${_luatorch_rock}/lib")
elseif(NOT DEFINED Torch_INSTALL_LUA_PATH_SUBDIR)
  set(Torch_INSTALL_LUA_PATH_SUBDIR ../share/lua/5.1)
  set(Torch_INSTALL_LUA_CPATH_SUBDIR ../lib/lua/5.1)
endif()
set(CMAKE_INSTALL_PREFIX "${Torch_INSTALL_PREFIX}")

set(Torch_INSTALL_BIN_SUBDIR bin)
set(Torch_INSTALL_CMAKE_SUBDIR share/cmake/torch)
set(Torch_INSTALL_INCLUDE_SUBDIR include)
set(Torch_INSTALL_LIB_SUBDIR lib)
set(Torch_INSTALL_MAN_SUBDIR share/man)
set(Torch_INSTALL_SHARE_SUBDIR share)
foreach(_luatorch_kind BIN CMAKE INCLUDE LIB LUA_CPATH LUA_PATH MAN SHARE)
  get_filename_component(Torch_INSTALL_${_luatorch_kind} "${Torch_INSTALL_${_luatorch_kind}_SUBDIR}"
                         ABSOLUTE BASE_DIR "${Torch_INSTALL_PREFIX}")
endforeach()

list(INSERT CMAKE_MODULE_PATH 0 "${Torch_INSTALL_CMAKE}")
include_directories("${Torch_INSTALL_INCLUDE}" "${Torch_INSTALL_INCLUDE}/TH"
                    "${Torch_INSTALL_INCLUDE}/THC")
link_directories("${Torch_INSTALL_LIB}")
set(CMAKE_INSTALL_RPATH "${Torch_INSTALL_LIB}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH TRUE)

# Both are luatorch's one library, which the process that loads a rock has loaded already.
foreach(_luatorch_library TH luaT)
  if(NOT TARGET ${_luatorch_library})
    add_library(${_luatorch_library} SHARED IMPORTED)
    set_target_properties(${_luatorch_library} PROPERTIES
                          IMPORTED_LOCATION "${Torch_INSTALL_LIB}/lib${_luatorch_library}.so")
  endif()
endforeach()

# C as the compilers of the time took it. Errors travel through a rock's functions as exceptions.
set(CMAKE_C_FLAGS "-std=gnu11 -fcommon -fexceptions -Wno-error=implicit-function-declaration \
-Wno-error=implicit-int -Wno-error=incompatible-pointer-types -Wno-error=int-conversion \
${CMAKE_C_FLAGS}")
set(CMAKE_CXX_FLAGS "-std=gnu++14 ${CMAKE_CXX_FLAGS}")

include("${CMAKE_CURRENT_LIST_DIR}/TorchPackage.cmake")
message(STATUS "Found luatorch in ${Torch_INSTALL_PREFIX}")
