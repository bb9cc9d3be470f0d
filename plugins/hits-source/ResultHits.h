#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "hitstream/phase1/HitTable.h"

namespace hitstream::pixel {

/// The hits of a result file, or null if `path` is no HDF5 file. The rows that are read go into `checksum`, if given.
std::unique_ptr<HitTable> openResultHits(const std::string& path, const Detector* detector, std::uint32_t* checksum);

}  // namespace hitstream::pixel
