#pragma once

namespace hitstream {

/// The release, as major.minor.patch.
const char* version();

}  // namespace hitstream
