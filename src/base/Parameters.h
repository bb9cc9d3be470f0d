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

/// The value of a parameter: a bool, a number or a text, or a list or table of such values.
class Setting {
 public:
  using Scalar = std::variant<bool, std::int64_t, double, std::string>;
  using List = std::vector<Setting>;
  using Table = std::map<std::string, Setting>;
  using Variant = std::variant<bool, std::int64_t, double, std::string, List, Table>;

  Setting() = default;
  template <std::convertible_to<Scalar> T>
  Setting(T value) : value_(std::visit([](auto&& held) { return Variant(held); }, Scalar(std::move(value)))) {}
  Setting(List list) : value_(std::move(list)) {}
  Setting(Table table) : value_(std::move(table)) {}

  /// The setting that as<T>() turns into `value`.
  template <class T>
  static Setting of(const T& value) {
    if constexpr (std::same_as<T, float>) {
      return shortestDouble(value);
    } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      return static_cast<std::int64_t>(value);
    } else if constexpr (std::convertible_to<T, Setting>) {
      return value;
    } else if constexpr (requires { typename T::mapped_type; }) {
      Table table;
      for (const auto& [key, member] : value) table.emplace(key, of(member));
      return table;
    } else {
      List list;
      for (const auto& element : value) list.push_back(of(element));
      return list;
    }
  }

  /// T is a bool, a number, a std::string, a Setting, or a std::vector or std::map of these. An integer serves as a
  /// real number, and one value as a list of one. Any other mismatch, or an integer that T cannot hold, throws a
  /// SettingError for `name`.
  template <class T>
  T as(const std::string& name) const {
    const auto* integer = getIf<std::int64_t>();
    if constexpr (std::same_as<T, Setting>) {
      return *this;
    } else if constexpr (std::same_as<T, bool>) {
      return held<bool>(name, "true or false");
    } else if constexpr (std::integral<T>) {
      if (integer != nullptr && !std::in_range<T>(*integer)) refuse(name, "an integer in range");
      return static_cast<T>(held<std::int64_t>(name, "an integer"));
    } else if constexpr (std::floating_point<T>) {
      return integer != nullptr ? static_cast<T>(*integer) : static_cast<T>(held<double>(name, "a number"));
    } else if constexpr (std::convertible_to<std::string, T>) {
      return held<std::string>(name, "a string");
    } else {
      return collection<T>(name);
    }
  }

  /// Null if it holds another kind of value.
  template <class T>
  const T* getIf() const {
    return std::get_if<T>(&value_);
  }
  const Variant& variant() const { return value_; }

 private:
  template <class T>
  const T& held(const std::string& name, const char* expected) const {
    if (getIf<T>() == nullptr) refuse(name, expected);
    return *getIf<T>();
  }

  template <class T>
  T collection(const std::string& name) const {
    T all;
    if constexpr (requires { typename T::mapped_type; }) {
      for (const auto& [key, member] : held<Table>(name, "a table")) {
        all.emplace(key, member.template as<typename T::mapped_type>(name));
      }
    } else if (const List* list = getIf<List>()) {
      for (const Setting& element : *list) all.push_back(element.as<typename T::value_type>(name));
    } else {
      all.push_back(as<typename T::value_type>(name));
    }
    return all;
  }

  /// The double that prints like `value`, so that 0.9F is shown as 0.9.
  static double shortestDouble(float value);
  [[noreturn]] static void refuse(const std::string& name, const char* expected);

  Variant value_;
};

/// Named settings, as a job gives them to a module.
class Parameters {
 public:
  using Value = Setting::Scalar;

  Parameters() = default;
  Parameters(std::initializer_list<std::pair<const std::string, Value>> values)
      : values_(values.begin(), values.end()) {}

  void set(const std::string& name, Setting value) { values_.insert_or_assign(name, std::move(value)); }
  bool contains(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> names() const;

  /// The value of `name`, or `fallback` if it is not set; see Setting::as().
  template <class T>
  T get(const std::string& name, T fallback) const {
    const auto found = values_.find(name);
    if (found == values_.end()) return fallback;
    return found->second.as<T>(name);
  }

 private:
  Setting::Table values_;
};

}  // namespace hitstream
