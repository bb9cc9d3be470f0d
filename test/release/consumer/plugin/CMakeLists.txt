cmake_minimum_required(VERSION 3.25)
project(HeavyHits LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Hitstream REQUIRED)
endif()

hitstream_add_plugin(heavy-hits SOURCES HeavyHits.cpp CUDA_SOURCES CountHeavyHits.cu)

# The job file names its own directory as that of the plugin.
file(GENERATE OUTPUT $<TARGET_FILE_DIR:heavy-hits>/heavy-hits.toml INPUT ${PROJECT_SOURCE_DIR}/heavy-hits.toml)
