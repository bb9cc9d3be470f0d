#pragma once

// A product that can be written to a file, or handed to a program, lists its columns once:
//
//   std::uint32_t size() const;   // its rows
//   static void columns(Columns<Jets>& columns) {
//     columns.addNumber("jet");
//     columns.add("pt", "GeV", "its momentum", [](const Jets& jets, auto row) { return jets.pt[row]; });
//   }

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

namespace hitstream {

enum class ColumnType : std::uint8_t { Int32, Int64, Float32, Float64 };

constexpr std::size_t bytesOf(ColumnType type) {
  return type == ColumnType::Int64 || type == ColumnType::Float64 ? 8 : 4;
}

constexpr bool isInteger(ColumnType type) { return type == ColumnType::Int32 || type == ColumnType::Int64; }

/// Returns f(number), for the number of this type that lies at `bytes`.
template <class F>
auto withValue(ColumnType type, const std::byte* bytes, F f) {
  const auto load = [bytes](auto value) {
    std::memcpy(&value, bytes, sizeof(value));
    return value;
  };
  if (type == ColumnType::Float32) return f(load(float{}));
  if (type == ColumnType::Int32) return f(load(std::int32_t{}));
  return type == ColumnType::Int64 ? f(load(std::int64_t{})) : f(load(double{}));
}

/// Integers are stored signed, and wide enough for every value: NumPy's unsigned and narrow ones wrap in silence.
template <class T>
using Stored = std::conditional_t<
    std::is_floating_point_v<T>, T,
    std::conditional_t<(sizeof(T) > 4) || std::is_same_v<T, std::uint32_t>, std::int64_t, std::int32_t>>;

template <class T>
inline constexpr ColumnType kColumnType =
    std::is_floating_point_v<T> ? (sizeof(T) == 8 ? ColumnType::Float64 : ColumnType::Float32)  // NOLINT(*-nested-*)
                                : (sizeof(T) == 8 ? ColumnType::Int64 : ColumnType::Int32);     // NOLINT(*-nested-*)

enum class InCsv : bool { No, Yes };

struct ColumnInfo {
  std::string name;
  ColumnType type;
  /// Empty for a pure number.
  std::string unit;
  std::string description;
  InCsv inCsv = InCsv::Yes;

  bool operator==(const ColumnInfo&) const = default;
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
  void add(const char* name, const char* unit, const char* description, Get get, InCsv inCsv = InCsv::Yes) {
    using Value = Stored<std::remove_cvref_t<std::invoke_result_t<Get, const Product&, std::uint32_t>>>;
    if (layout_ != nullptr) return layout_->push_back({name, kColumnType<Value>, unit, description, inCsv});
    const auto rows = static_cast<std::uint32_t>(table_->rows);
    std::byte* out = table_->columns.emplace_back(rows * sizeof(Value)).data();
    // `out` cannot point into a copy, so the loop need not load its views again for each row.
    const std::conditional_t<std::is_trivially_copyable_v<Product> && sizeof(Product) <= kSmall, Product,
                             const Product&>
        product = *product_;
    for (std::uint32_t row = 0; row < rows; ++row) {
      const auto value = static_cast<Value>(get(product, row));
      std::memcpy(out + row * sizeof(Value), &value, sizeof(Value));
    }
  }

  /// The place of each row in its event.
  void addNumber(const char* name) {
    add(name, "", "number within the event, from 0",
        [](const Product& /*product*/, std::uint32_t row) { return static_cast<std::int32_t>(row); });
  }

 private:
  static constexpr std::size_t kSmall = 256;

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
  table.columns.reserve(table.layout->size());
  Columns<T> columns(product, table);
  T::columns(columns);
  return table;
}

}  // namespace hitstream
