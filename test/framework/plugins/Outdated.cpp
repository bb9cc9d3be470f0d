// What HITSTREAM_PLUGIN would have made with another interface version.

#include <cstdlib>

extern "C" int hitstreamInterfaceVersion() { return 0; }
extern "C" void hitstreamAddModules() { std::abort(); }
