#pragma once

// The one header that a plugin needs.

#include "hitstream/framework/Module.h"
#include "hitstream/framework/Registry.h"

/// Changes whenever a plugin must be compiled again.
#define HITSTREAM_INTERFACE_VERSION 3

/// Starts the function in which a plugin adds its modules:
///
///   HITSTREAM_PLUGIN(registry) { registry.add<RecHits>("RecHits", "makes a hit of each cluster"); }
#define HITSTREAM_PLUGIN(registry)                                                   \
  extern "C" int hitstreamInterfaceVersion() { return HITSTREAM_INTERFACE_VERSION; } \
  extern "C" void hitstreamAddModules(hitstream::Registry&(registry))
