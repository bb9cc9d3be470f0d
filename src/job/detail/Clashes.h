#pragma once

#include <vector>

#include "hitstream/job/Settings.h"

namespace hitstream::job {

/// An output would replace an input or another output. Nothing may be written after it.
class FileClash : public InputError {
 public:
  using InputError::InputError;
};

/// Throws FileClash.
void refuseClashes(const std::vector<UsedFile>& files);

/// Throws InputError for the first that is to be written, but cannot be.
void checkOutputs(const std::vector<UsedFile>& files);

}  // namespace hitstream::job
