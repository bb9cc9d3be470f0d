#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "hitstream/base/Error.h"

namespace hitstream {

/// A mistake in one named setting. The name lets a caller say where it was made.
class SettingError : public InputError {
 public:
  SettingError(std::string name, std::string message) : InputError(std::move(message)), name_(std::move(name)) {}
  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// Named settings, as a job gives them to a module.
class Parameters {
 public:
  using Value = std::variant<bool, std::int64_t, double, std::string>;

  Parameters() = default;
  Parameters(std::initializer_list<std::pair<const std::string, Value>> values) : values_(values) {}

  void set(const std::string& name, Value value) { values_.insert_or_assign(name, std::move(value)); }
  bool contains(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> names() const;

  /// The value of `name`, or `fallback` if it is not set. An integer serves as a real number. Any other mismatch of
  /// type, or an integer that T cannot hold, throws SettingError.
  template <class T>
  T get(const std::string& name, T fallback) const {
    const auto found = values_.find(name);
    if (found == values_.end()) return fallback;
    const auto* integer = std::get_if<std::int64_t>(&found->second);
    if constexpr (std::same_as<T, bool>) {
      if (const auto* flag = std::get_if<bool>(&found->second)) return *flag;
      refuse(name, "true or false");
    } else if constexpr (std::integral<T>) {
      if (integer != nullptr && std::in_range<T>(*integer)) return static_cast<T>(*integer);
      refuse(name, integer != nullptr ? "an integer in range" : "an integer");
    } else if constexpr (std::floating_point<T>) {
      if (integer != nullptr) return static_cast<T>(*integer);
      if (const auto* real = std::get_if<double>(&found->second)) return static_cast<T>(*real);
      refuse(name, "a number");
    } else {
      if (const auto* text = std::get_if<std::string>(&found->second)) return *text;
      refuse(name, "a string");
    }
  }

 private:
  [[noreturn]] static void refuse(const std::string& name, const char* expected);

  std::map<std::string, Value> values_;
};

}  // namespace hitstream
