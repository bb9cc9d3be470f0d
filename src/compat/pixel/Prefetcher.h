#pragma once
#include "hitstream/io/Prefetcher.h"
#include "pixel/InputStream.h"

namespace hitstream::pixel {
using hitstream::Block;
using hitstream::BlockPool;
using hitstream::kChunkBytes;
using hitstream::kHeadroomBytes;
using hitstream::Prefetcher;
}  // namespace hitstream::pixel
