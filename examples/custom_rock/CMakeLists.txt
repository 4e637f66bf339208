cmake_minimum_required(VERSION 3.10)
project(mish LANGUAGES C)

find_package(Torch REQUIRED)
add_torch_package(mish init.c init.lua)
target_link_libraries(mish luaT TH m)
