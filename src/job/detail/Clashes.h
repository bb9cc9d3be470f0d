#pragma once

#include <deque>
#include <vector>

#include "hitstream/io/OutputLock.h"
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

/// Throws FileClash if another job is writing one of them.
std::deque<OutputLock> lockOutputs(const std::vector<UsedFile>& files);

/// Throws FileClash if a report of the job would destroy a file that is no such report.
void refuseForeignFile(const UsedFile& report);

}  // namespace hitstream::job
