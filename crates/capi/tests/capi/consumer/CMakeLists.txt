cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

find_package(rocprof-trace-decoder 0.2 REQUIRED)

add_executable(shared main.cpp)
target_link_libraries(shared rocprof-trace-decoder::rocprof-trace-decoder)

add_executable(static main.cpp)
target_link_libraries(static rocprof-trace-decoder::rocprof-trace-decoder-static)
