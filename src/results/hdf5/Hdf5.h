#pragma once

// What the reader and the writer share of HDF5's C interface. No other layer includes this.

#include <hdf5.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "hitstream/results/Tables.h"

namespace hitstream::results {

/// Rows are written and read this many at a time.
inline constexpr hsize_t kChunkRows = 65536;

/// Of a file that joins a series: a line for each member, with the events that it covers, a space and its name.
inline constexpr const char* kMembersAttribute = "members";

/// Owns an HDF5 object of any kind.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  /// Ignores a failure. Use Hdf5::close() for what was written.
  ~Handle();

  operator hid_t() const { return id_; }
  bool isOpen() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The right to call the library, which need not be thread-safe. It turns the library's failures into InputError.
class Hdf5 {
 public:
  /// `context` starts every message.
  explicit Hdf5(std::string context);

  template <class Status>
  Status check(Status status) const {
    if (status < 0) fail(lastCause());
    return status;
  }

  Handle own(hid_t id) const { return Handle(check(id)); }
  void close(Handle& handle) const;
  [[noreturn]] void fail(const std::string& cause) const;

  /// For a file that nobody else writes, and whose chunks are each touched once.
  Handle fileAccess() const;
  /// Properties for a new object that leave the time out of the file.
  Handle timeless(hid_t kind) const;
  /// A list of `size` values.
  Handle space(hsize_t size) const;
  /// `size` rows of a column, from `first` on.
  Handle selectRows(hid_t column, hsize_t first, hsize_t size) const;
  static hid_t typeOf(ColumnType type);

  void setAttribute(hid_t object, const char* name, const char* value) const;
  void setAttribute(hid_t object, const char* name, const std::string& value) const {
    setAttribute(object, name, value.c_str());
  }
  void setAttribute(hid_t object, const char* name, std::int64_t value) const;
  void getAttribute(hid_t object, const char* name, std::string& value) const;
  void getAttribute(hid_t object, const char* name, std::int64_t& value) const;
  /// For an attribute that a file may lack.
  void setAttribute(hid_t object, const char* name, const std::optional<std::string>& value) const;
  void getAttribute(hid_t object, const char* name, std::optional<std::string>& value) const;

 private:
  static std::string lastCause();
  void setAttribute(hid_t object, const char* name, hid_t type, const void* value) const;
  Handle openAttribute(hid_t object, const char* name, H5T_class_t kind) const;

  std::unique_lock<std::recursive_mutex> lock_;
  std::string context_;
};

}  // namespace hitstream::results
