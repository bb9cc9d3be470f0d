#include "hitstream/base/Parameters.h"

#include <charconv>

namespace hitstream {

std::vector<std::string> Parameters::names() const {
  std::vector<std::string> result;
  result.reserve(values_.size());
  for (const auto& entry : values_) result.push_back(entry.first);
  return result;
}

double Setting::shortestDouble(float value) {
  const std::string text = fmt::format("{}", value);
  double result = value;
  std::from_chars(text.data(), text.data() + text.size(), result);
  return static_cast<float>(result) == value ? result : double{value};
}

void Setting::refuse(const std::string& name, const char* expected) {
  throw SettingError(name, fmt::format("the parameter '{}' must be {}", name, expected));
}

}  // namespace hitstream
