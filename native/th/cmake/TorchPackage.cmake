# The commands with which a rock describes itself.

function(luatorch_refuse_cuda what)
  message(FATAL_ERROR "${what} needs CUDA and THC, cutorch's C library, which luatorch does not "
                      "have: only a package's CPU code can be built")
endfunction()

function(add_torch_library name kind sources)
  if(sources MATCHES "\\.cu(;|$)")
    luatorch_refuse_cuda("${name}")
  endif()
  add_library(${name} ${kind} ${sources})
endfunction()

# Builds the C sources, if there are any, into the Lua module lib<name>, and installs it and the Lua
# files. Packages that set BUILD_STATIC go on to configure a target <name>_static.
function(add_torch_package name sources lua_files)
  include_directories("${CMAKE_CURRENT_SOURCE_DIR}")
  if(sources)
    add_torch_library(${name} MODULE "${sources}")
    install(TARGETS ${name} LIBRARY DESTINATION "${Torch_INSTALL_LUA_CPATH}")
    if(BUILD_STATIC)
      add_torch_library(${name}_static STATIC "${sources}")
      set_target_properties(${name}_static PROPERTIES OUTPUT_NAME ${name} EXCLUDE_FROM_ALL TRUE
                                                      POSITION_INDEPENDENT_CODE TRUE)
    endif()
  endif()
  if(lua_files)
    install(FILES ${lua_files} DESTINATION "${Torch_INSTALL_LUA_PATH}/${name}")
  endif()
endfunction()

# Runs a Lua script, usually one of cwrap's, that writes a C file of the script's own name.
function(add_torch_wrap target script)
  get_filename_component(stem "${script}" NAME_WE)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${stem}.c")
  add_custom_command(OUTPUT "${generated}" DEPENDS "${script}" VERBATIM
                     COMMAND "${Torch_INSTALL_BIN}/luajit" "${script}" "${generated}"
                     WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  add_custom_target(${target} DEPENDS "${generated}")
  include_directories("${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# Documentation is not built.
function(add_torch_dok)
endfunction()

function(cuda_add_library name)
  luatorch_refuse_cuda("${name}")
endfunction()
