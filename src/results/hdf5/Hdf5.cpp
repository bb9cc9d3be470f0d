#include "hitstream/results/hdf5/Hdf5.h"

#include <memory>
#include <string_view>

#include "hitstream/base/Error.h"

namespace hitstream::results {
namespace {

std::unique_lock<std::recursive_mutex> enterLibrary() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  // The library's own clean-up at exit closes again what failed to close, on a full disk, and crashes.
  [[maybe_unused]] static const herr_t kOnce = H5dont_atexit();
  // This setting belongs to the thread.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

}  // namespace

Handle::~Handle() {
  if (!isOpen()) return;
  const auto lock = enterLibrary();
  H5Idec_ref(id_);
}

Hdf5::Hdf5(std::string context) : lock_(enterLibrary()), context_(std::move(context)) {}

void Hdf5::close(Handle& handle) const { check(H5Idec_ref(handle.release())); }

void Hdf5::fail(const std::string& cause) const { throw InputError("{}: {}", context_, cause); }

std::string Hdf5::lastCause() {
  std::string cause = "the HDF5 library gives no cause";
  const auto takeInnermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, takeInnermost, &cause);
  // HDF5 1.14 drops the filter's own message.
  if (cause == "filter returned failure during read") return "its checksum or its compressed data are wrong";
  // The system's message comes among addresses and counts that mean nothing to a user.
  constexpr std::string_view kSystem = "error message = '";
  const std::size_t found = cause.rfind(kSystem);
  if (found == std::string::npos) return cause;
  const std::size_t begin = found + kSystem.size();
  return cause.substr(begin, cause.find('\'', begin) - begin);
}

Handle Hdf5::fileAccess() const {
  Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
  // Locks fail on many cluster file systems.
  check(H5Pset_file_locking(access, false, true));
  check(H5Pset_cache(access, 0, 0, 0, 1));
  return access;
}

Handle Hdf5::timeless(hid_t kind) const {
  Handle properties = own(H5Pcreate(kind));
  check(H5Pset_obj_track_times(properties, false));
  return properties;
}

Handle Hdf5::space(hsize_t size) const { return own(H5Screate_simple(1, &size, nullptr)); }

Handle Hdf5::selectRows(hid_t column, hsize_t first, hsize_t size) const {
  Handle rows = own(H5Dget_space(column));
  check(H5Sselect_hyperslab(rows, H5S_SELECT_SET, &first, nullptr, &size, nullptr));
  return rows;
}

hid_t Hdf5::typeOf(ColumnType type) {
  if (type == ColumnType::Float32) return H5T_IEEE_F32LE;
  if (type == ColumnType::Float64) return H5T_IEEE_F64LE;
  return type == ColumnType::Int64 ? H5T_STD_I64LE : H5T_STD_I32LE;
}

void Hdf5::setAttribute(hid_t object, const char* name, hid_t type, const void* value) const {
  const Handle scalar = own(H5Screate(H5S_SCALAR));
  Handle attribute = own(H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
  close(attribute);
}

void Hdf5::setAttribute(hid_t object, const char* name, const char* value) const {
  const Handle type = own(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  setAttribute(object, name, type, static_cast<const void*>(&value));
}

void Hdf5::setAttribute(hid_t object, const char* name, std::int64_t value) const {
  setAttribute(object, name, H5T_STD_I64LE, &value);
}

Handle Hdf5::openAttribute(hid_t object, const char* name, H5T_class_t kind) const {
  if (check(H5Aexists(object, name)) == 0) fail(fmt::format("it lacks the attribute '{}'", name));
  Handle attribute = own(H5Aopen(object, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(own(H5Aget_space(attribute))) != 1 ||
      H5Tget_class(own(H5Aget_type(attribute))) != kind) {
    fail(fmt::format("the attribute '{}' is not one {}", name, kind == H5T_STRING ? "string" : "integer"));
  }
  return attribute;
}

void Hdf5::getAttribute(hid_t object, const char* name, std::string& value) const {
  const Handle attribute = openAttribute(object, name, H5T_STRING);
  const Handle type = own(H5Aget_type(attribute));
  if (check(H5Tis_variable_str(type)) == 0) {
    value.assign(H5Tget_size(type), '\0');
    check(H5Aread(attribute, type, value.data()));
    value.erase(value.find_last_not_of('\0') + 1);
    return;
  }
  char* text = nullptr;
  check(H5Aread(attribute, type, static_cast<void*>(&text)));
  const std::unique_ptr<char, decltype(&H5free_memory)> owner(text, &H5free_memory);
  value = text != nullptr ? text : "";
}

void Hdf5::getAttribute(hid_t object, const char* name, std::int64_t& value) const {
  check(H5Aread(openAttribute(object, name, H5T_INTEGER), H5T_NATIVE_INT64, &value));
}

void Hdf5::setAttribute(hid_t object, const char* name, const std::optional<std::string>& value) const {
  if (value) setAttribute(object, name, *value);
}

void Hdf5::getAttribute(hid_t object, const char* name, std::optional<std::string>& value) const {
  if (check(H5Aexists(object, name)) != 0) getAttribute(object, name, value.emplace());
}

}  // namespace hitstream::results
