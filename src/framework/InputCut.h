#pragma once

#include "hitstream/base/Error.h"

namespace hitstream {

/// Thrown by a source's finish() if its input broke off. The other modules still finish, so the results of the events
/// before the cut are kept; then EventProcessor::finish() throws it on.
class InputCut : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace hitstream
