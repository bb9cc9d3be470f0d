#include "hitstream/base/Version.h"

namespace hitstream {

const char* version() { return HITSTREAM_VERSION; }

}  // namespace hitstream
