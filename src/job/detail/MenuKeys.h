#pragma once

// The keys of [job] that make its Menu. Each function throws InputError, which starts with `place`.

#include "hitstream/job/Description.h"

namespace hitstream::job {

/// `key` is "select" or "inputRate".
void setMenuKey(Description& job, const std::string& key, const Edit::Value& value, const std::string& place);

void setPathKey(PathEdit& path, const std::string& key, const Edit::Value& value, const std::string& place);

}  // namespace hitstream::job
