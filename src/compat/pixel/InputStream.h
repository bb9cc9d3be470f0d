#pragma once
#include "hitstream/io/InputStream.h"

namespace hitstream::pixel {
using hitstream::FrameStart;
using hitstream::InputStream;
using hitstream::kStandardInput;
using hitstream::ReadCancelled;
}  // namespace hitstream::pixel
