#pragma once

// The file in which a Divisible module keeps one range's share of its results. It is a series of records with
// checksums. A value in a record is one of:
//
//   a type with `template <class F> void visit(F&& f)`, which passes each of its members to f;
//   a trivially copyable type without pointers;
//   a std::string, or a std::vector, std::array or std::map of such values.
//
// Only the build that wrote a part can be expected to read it.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Files.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream {
namespace part {

template <class T>
concept Visitable = requires(T& value) { value.visit([](auto&...) {}); };
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !Visitable<T>;
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept Resizable = requires(T& values) { values.resize(0); };

}  // namespace part

/// Writes the part of `folder`, which is there only after close(). Failures throw InputError.
class PartWriter {
 public:
  explicit PartWriter(const std::filesystem::path& folder);

  /// Adds a record.
  template <class... T>
  void write(const T&... values) {
    (put(values), ...);
    flush(false);
  }

  void close();

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (part::Visitable<T>) {
      // One visit() serves both directions, and here changes nothing.
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
      const_cast<T&>(value).visit([this](const auto&... members) { (put(members), ...); });
    } else if constexpr (part::Plain<T>) {
      append(std::as_bytes(std::span(&value, 1)));
    } else {
      put(std::uint64_t{value.size()});
      putElements(value);
    }
  }

  template <class T>
  void putElements(const T& values) {
    if constexpr (part::Map<T>) {
      for (const auto& [key, value] : values) {
        put(key);
        put(value);
      }
    } else if constexpr (part::Plain<typename T::value_type>) {
      append(std::as_bytes(std::span(values)));
    } else {
      for (const auto& value : values) put(value);
    }
  }

  void append(std::span<const std::byte> bytes);
  void flush(bool last);

  OutputFile file_;
  std::vector<std::byte> record_;
  std::uint32_t checksum_ = 0;
};

/// Reads the part of `folder`, a record at a time. One that is missing, cut or damaged throws InputError.
class PartReader {
 public:
  explicit PartReader(const std::filesystem::path& folder);

  /// Takes the next record, which must have been written from the same types. False after the last.
  template <class... T>
  bool read(T&... values) {
    if (!nextRecord()) return false;
    ByteReader record(context_, record_);
    (get(record, values), ...);
    if (record.remaining() != 0) fail(kOtherContents);
    return true;
  }

  /// Takes the one record that the part must have.
  template <class... T>
  void readOnly(T&... values) {
    if (!read(values...) || nextRecord()) fail(kOtherContents);
  }

 private:
  static constexpr const char* kOtherContents = "it does not hold what this module writes";

  template <class T>
  static void get(ByteReader& record, T& value) {
    if constexpr (part::Visitable<T>) {
      value.visit([&](auto&... members) { (get(record, members), ...); });
    } else if constexpr (part::Plain<T>) {
      value = record.read<T>("a value");
    } else {
      const auto size = record.read<std::uint64_t>("a length");
      if (size > record.remaining()) record.fail(kOtherContents);
      getElements(record, value, size);
    }
  }

  template <part::Map T>
  static void getElements(ByteReader& record, T& values, std::size_t size) {
    values.clear();
    for (typename T::key_type key{}; size != 0; --size) {
      get(record, key);
      get(record, values[key]);
    }
  }

  template <class T>
  static void getElements(ByteReader& record, T& values, std::size_t size) {
    if constexpr (part::Resizable<T> && std::default_initializable<typename T::value_type>) values.resize(size);
    if (size != values.size()) record.fail(kOtherContents);
    if constexpr (part::Plain<typename T::value_type>) {
      const auto bytes = record.take(std::span(values).size_bytes(), "a list");
      if (size != 0) std::memcpy(values.data(), bytes.data(), bytes.size());
    } else {
      for (auto& value : values) get(record, value);
    }
  }

  bool nextRecord();
  void take(std::span<std::byte> bytes);
  [[noreturn]] void fail(std::string_view cause) const;

  std::string context_;
  std::ifstream file_;
  std::uint64_t offset_ = 0;
  std::vector<std::byte> record_;
  std::uint32_t checksum_ = 0;
};

/// A part of one record.
template <class... T>
void savePart(const std::filesystem::path& folder, const T&... values) {
  PartWriter part(folder);
  part.write(values...);
  part.close();
}

template <class... T>
void loadPart(const std::filesystem::path& folder, T&... values) {
  PartReader(folder).readOnly(values...);
}

}  // namespace hitstream
