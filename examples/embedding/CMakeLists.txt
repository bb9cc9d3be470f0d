cmake_minimum_required(VERSION 3.25)
project(Embedding LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Hitstream REQUIRED)
endif()

add_executable(embed Embed.cpp)
target_link_libraries(embed PRIVATE Hitstream::job Hitstream::phase1)
