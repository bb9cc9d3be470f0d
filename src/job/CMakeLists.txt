find_package(nlohmann_json 3.9 REQUIRED GLOBAL)
find_package(tomlplusplus REQUIRED)

hitstream_layer(job
  SOURCES Collected.cpp Description.cpp Job.cpp Summary.cpp detail/Assembly.cpp detail/Clashes.cpp detail/Devices.cpp
    detail/JobText.cpp detail/MenuKeys.cpp detail/ProgressBar.cpp detail/Report.cpp detail/Signals.cpp
    monitors/Latencies.cpp monitors/NvtxRanges.cpp monitors/Status.cpp monitors/Timing.cpp monitors/Trace.cpp
  USES Hitstream::framework
  PRIVATE_USES nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
