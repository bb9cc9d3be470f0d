#include "hitstream/framework/Plugin.h"

#include "Modules.h"

HITSTREAM_PLUGIN(registry) {
  hitstream::pixel::addCsvOutput(registry);
  hitstream::pixel::addExpectedOutput(registry);
  hitstream::pixel::addSkimOutput(registry);
}
