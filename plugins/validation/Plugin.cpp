#include "hitstream/framework/Plugin.h"

#include "Modules.h"

HITSTREAM_PLUGIN(registry) {
  hitstream::pixel::addChecksum(registry);
  hitstream::pixel::addCountValidator(registry);
  hitstream::pixel::addErrorSummary(registry);
  hitstream::pixel::addHistograms(registry);
  hitstream::pixel::addStageCounts(registry);
}
