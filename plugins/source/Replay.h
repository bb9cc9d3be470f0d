#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hitstream/base/EventSelection.h"
#include "hitstream/base/InputIdentity.h"
#include "hitstream/phase1/Skim.h"

namespace hitstream::pixel {

/// The lists of these files. Nothing unless they are skims. Throws InputError if only some are.
std::optional<SkimList> listOfSkims(const std::vector<std::string>& files);

/// The same choice for a reader that counts the events of the skims from 1.
EventSelection byPlace(const EventSelection& selection, const SkimList& skims);

/// It has no sizes, which marks an input whose events have numbers of their own.
InputIdentity identityOf(const SkimList& skims);

}  // namespace hitstream::pixel
