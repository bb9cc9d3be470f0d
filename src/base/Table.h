#pragma once

// A product that can be written to a file, or handed to a program, lists its columns once:
//
//   std::uint32_t size() const;   // its rows
//   static void columns(Columns<Jets>& columns) {
//     columns.add("pt", "GeV", "transverse momentum", [](const Jets& jets, std::uint32_t row) { return jets.pt[row];
//     });
//   }

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

namespace hitstream {

enum class ColumnType : std::uint8_t { Int32, Int64, Float32, Float64 };

constexpr std::size_t bytesOf(ColumnType type) {
  return type == ColumnType::Int64 || type == ColumnType::Float64 ? 8 : 4;
}

/// Integers are stored signed, and wide enough for every value: NumPy's unsigned and narrow ones wrap in silence.
template <class T>
using Stored = std::conditional_t<
    std::is_floating_point_v<T>, T,
    std::conditional_t<(sizeof(T) > 4) || std::is_same_v<T, std::uint32_t>, std::int64_t, std::int32_t>>;

template <class T>
inline constexpr ColumnType kColumnType =
    std::is_floating_point_v<T> ? (sizeof(T) == 8 ? ColumnType::Float64 : ColumnType::Float32)
                                : (sizeof(T) == 8 ? ColumnType::Int64 : ColumnType::Int32);

struct ColumnInfo {
  const char* name;
  ColumnType type;
  /// Empty for a pure number.
  const char* unit;
  const char* description;
};

using Layout = std::vector<ColumnInfo>;

/// The rows of one product, as the bytes of each column.
struct Table {
  const Layout* layout = nullptr;
  std::size_t rows = 0;
  std::vector<std::vector<std::byte>> columns{};
};

/// What a product lists its columns to. It notes either their layout, or their values in one product.
template <class Product>
class Columns {
 public:
  explicit Columns(Layout& layout) : layout_(&layout) {}
  Columns(const Product& product, Table& table) : product_(&product), table_(&table) {}

  /// `get(product, row)` gives a number or an enumerator.
  template <class Get>
  void add(const char* name, const char* unit, const char* description, Get get) {
    using Value = Stored<std::remove_cvref_t<std::invoke_result_t<Get, const Product&, std::uint32_t>>>;
    if (layout_ != nullptr) return layout_->push_back({name, kColumnType<Value>, unit, description});
    const auto rows = static_cast<std::uint32_t>(table_->rows);
    std::byte* out = table_->columns.emplace_back(rows * sizeof(Value)).data();
    for (std::uint32_t row = 0; row < rows; ++row) {
      const auto value = static_cast<Value>(get(*product_, row));
      std::memcpy(out + row * sizeof(Value), &value, sizeof(Value));
    }
  }

 private:
  Layout* layout_ = nullptr;
  const Product* product_ = nullptr;
  Table* table_ = nullptr;
};

template <class T>
concept HasColumns = requires(Columns<T>& columns) { T::columns(columns); };

template <HasColumns T>
const Layout& layoutOf() {
  static const Layout kLayout = [] {
    Layout layout;
    Columns<T> columns(layout);
    T::columns(columns);
    return layout;
  }();
  return kLayout;
}

/// The product must be on the host.
template <HasColumns T>
Table tableOf(const T& product) {
  Table table{&layoutOf<T>(), product.size()};
  Columns<T> columns(product, table);
  T::columns(columns);
  return table;
}

}  // namespace hitstream
