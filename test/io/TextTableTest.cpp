// HitsFileTest.cpp covers the forms of a table of hits, and its errors.

#include "hitstream/io/TextTable.h"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <cmath>

#include "hitstream/base/Error.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream {
namespace {
using test::says;

constexpr std::array<TextTable::Column, 2> kColumns{{{"a", true}, {"b", true}}};

/// Gives at most `step` bytes at a time, as a pipe may.
ByteSource dripping(const std::string& text, std::size_t step) {
  return gunzipped([step, all = bytesOf(std::as_bytes(std::span(text)))](std::span<std::byte> into) {
    return all(into.first(std::min(step, into.size())));
  });
}

std::string cellsOf(TextTable&& table) {
  std::string result;
  while (table.next()) {
    result += fmt::format("{}:", table.line());
    for (std::size_t i = 0; i < table.headings().size(); ++i)
      result += fmt::format("{}/", table.text(table.columnAt(i)));
  }
  return result;
}

std::string cellsOf(const std::string& text, std::size_t step = 4096) {
  return cellsOf(TextTable("t", dripping(text, step), kColumns));
}

void appendGzipped(const std::filesystem::path& path, const std::string& text) {
  gzFile file = gzopen(path.c_str(), "ab");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
}

TEST_CASE("Cells and line numbers do not depend on how the bytes arrive") {
  const std::u16string wide = u"\ufeffa\tc\tb\r\n1\t\t2\r\n\u22123\t\U0001f600\t4";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"title\r\na,b\r\n1,2\r\n\r\n3,\"x\r\n\"\"y\"\"\"\r5,6", "3:1/2/5:3/x\n\"y\"/7:5/6/"},
      {"a,b\n1,5\" pipe\n# a,\"remark\n2, \"x\" \n", "2:1/5\" pipe/4:2/x/"},
      {"a b c\n 1  \"\"  \"x y\" \n4 5 \n", "2:1//x y/3:4/5//"},
      {"caf\xe9\na,b\n1,\xb5m\n", "3:1/\ufffdm/"},
      {{reinterpret_cast<const char*>(wide.data()), 2 * wide.size()}, "2:1//2/3:\u22123/\U0001f600/4/"},
  };
  for (const auto& [text, cells] : cases) {
    for (const std::size_t step : {1, 2, 3, 7, 4096}) CHECK(cellsOf(text, step) == cells);
  }
  CHECK_THROWS_WITH(cellsOf("a,b\n1,\"2\na,b\n3,4\n"), says("t, line 2: a quote is not closed"));
  CHECK_THROWS_WITH(cellsOf("a,b\n1,\"x\"y\n2,\"z\"\n"), says("t, line 2: a quote is not closed, or has text after"));
}

TEST_CASE("A table may be compressed, and damage to it is an error") {
  const test::TemporaryDirectory directory;
  const std::string text = "a,b\n1,2\n";
  appendGzipped(directory / "gzip", text);
  appendGzipped(directory / "gzip", "3,4\n");
  CHECK(cellsOf(TextTable(directory / "gzip", kColumns)) == "2:1/2/3:3/4/");
  std::string packed = test::readText(directory / "gzip");
  CHECK(cellsOf(packed, 1) == "2:1/2/3:3/4/");
  CHECK_THROWS_WITH(cellsOf(packed.substr(0, packed.size() - 1)), says("cut short"));
  packed[packed.size() - 6] ^= 1;
  CHECK_THROWS_WITH(cellsOf(packed), says("incorrect data check"));

  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  test::writeText(directory / "zstd", packed);
  CHECK(cellsOf(TextTable(directory / "zstd", kColumns)) == "2:1/2/");
}

TEST_CASE("An endless line or quote is refused after a bounded part of it") {
  for (const std::string start : {"a,b\n1,2", "a,b\n1,\"\n"}) {
    std::size_t given = 0;
    const auto endless = [&](std::span<std::byte> into) {
      for (std::byte& byte : into) {
        byte = static_cast<std::byte>(given < start.size() ? start[given] : start.back());
        ++given;
      }
      REQUIRE(given < 2 * TextLines::kLongestLine);
      return into.size();
    };
    CHECK_THROWS_WITH(cellsOf(TextTable("t", endless, kColumns)),
                      says(start.back() == '\n' ? "line 2: a quote is not closed" : "line 2: the line is longer than"));
  }
}

TEST_CASE("Columns that were not known beforehand are found by their headings") {
  const std::string text = "# remark\n\nHit ID;pT (GeV);n;N\nx;1,5;2;3";
  TextTable table("t", dripping(text, 5), {});
  CHECK(table.headings() == std::vector<std::string>{"Hit ID", "pT (GeV)", "n", "N"});
  CHECK_FALSE(table.find("eta"));
  CHECK_THROWS_WITH(table.find("n"), says("line 3: columns 3 and 4 are both n"));
  REQUIRE(table.next());
  CHECK(table.text(table.find("hit_id").value_or(3)) == "x");
  CHECK(table.real64(table.find("pt").value_or(3)) == 1.5);
  CHECK_FALSE(table.isEnded());
}

TEST_CASE("Numbers keep all their bits") {
  const auto row = [](const std::string& cell, auto read) {
    const std::string text = "a;b\n" + cell + ";0\n";
    TextTable table("t", dripping(text, 99), kColumns);
    REQUIRE(table.next());
    return read(table);
  };
  const auto whole = [](TextTable& table) { return table.integer(0); };
  const auto positive = [](TextTable& table) { return table.unsignedInteger(0); };
  const auto finite = [](TextTable& table) { return table.real64(0); };
  const auto any = [](TextTable& table) { return table.real64(0, TextTable::Reals::Any); };
  CHECK(row("-9223372036854775807", whole) == -9223372036854775807);
  CHECK(row("9007199254740993.0", whole) == 9007199254740993);
  CHECK(row("18 446 744 073 709 551 615", positive) == 18446744073709551615U);
  CHECK_THROWS_WITH(row("9223372036854775808", whole), says("too large"));
  CHECK_THROWS_WITH(row("9.00720E+15", whole), says("may have been rounded"));
  CHECK_THROWS_WITH(row("-1", positive), says("is not from 0 to 18446744073709551615"));
  CHECK(row("0,1234567890123456", finite) == 0.1234567890123456);
  CHECK_THROWS_WITH(row("-inf", finite), says("not a finite number"));
  CHECK(row("-inf", any) == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(row("NaN", any)));
}

}  // namespace
}  // namespace hitstream
