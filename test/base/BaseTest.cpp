#include <sys/stat.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include "hitstream/base/ByteReader.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/base/Histogram.h"
#include "hitstream/base/Parameters.h"
#include "hitstream/io/OutputFile.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream::test {
namespace {

/// What a user is told of `thrown` once it has passed through a module and an event.
template <class T>
std::string told(const T& thrown) {
  try {
    try {
      try {
        throw thrown;  // NOLINT(misc-throw-by-value-catch-by-reference, bugprone-exception-copy-*)
      } catch (...) {
        rethrowWithContext("module 'm'");
      }
    } catch (...) {
      rethrowWithContext("event 3");
    }
  } catch (...) {
    return describe(std::current_exception());
  }
}

std::ptrdiff_t filesIn(const TemporaryDirectory& directory) {
  return std::distance(std::filesystem::directory_iterator(directory.path()), {});
}

TEST_CASE("An error gathers context and shows its stack unless the user can mend it") {
  CHECK(told(InputError("{} is short", "raw.bin")) == "Error: event 3: module 'm': raw.bin is short");
  CHECK_THAT(told(Error("a {text}")), says("Error: event 3: module 'm': a {text}\nStack trace:\n 0# "));
  CHECK_THAT(told(std::out_of_range("index")), says("event 3: module 'm': index\nStack trace:"));
  CHECK_THAT(told(std::bad_alloc()), says("event 3: module 'm': out of host memory"));
  CHECK_THAT(told(42), says("event 3: module 'm': an exception of unknown type"));
}

TEST_CASE("A byte reader takes unaligned fields and names the one in which the file ends") {
  const std::array<std::uint8_t, 10> bytes{9, 1, 2, 0, 0, 3, 0, 4, 0, 5};
  ByteReader reader("x.bin", std::as_bytes(std::span(bytes)));
  CHECK(reader.read<std::uint8_t>("a tag") == 9);
  CHECK(reader.read<std::uint32_t>("a count") == 0x0201);
  CHECK(reader.readArray<std::uint16_t>(2, "pairs") == std::vector<std::uint16_t>{3, 4});
  CHECK(reader.readArray<std::uint16_t>(0, "nothing").empty());
  CHECK_THROWS_WITH(reader.read<std::uint32_t>("the trailer"),
                    "x.bin: the file is too short: the trailer needs 4 bytes at offset 9, but only 1 are left");
  CHECK_THROWS_AS(reader.readArray<std::uint32_t>(0xffffffff, "a huge array"), InputError);
  CHECK(reader.remaining() == 1);
}

TEST_CASE("An output file appears under its name only when it is complete") {
  const TemporaryDirectory directory;
  writeText(directory / "out", "old");
  {
    OutputFile dropped(directory / "out");
    dropped.write("half");
  }
  CHECK(filesIn(directory) == 1);
  OutputFile file(directory / "out");
  file.write("new ");
  file.write("text");
  CHECK(readText(directory / "out") == "old");
  file.commit();
  CHECK(readText(directory / "out") == "new text");
  CHECK(filesIn(directory) == 1);
}

TEST_CASE("A file that cannot be read or written is named with the cause") {
  const TemporaryDirectory directory;
  CHECK_THROWS_WITH(readFile(directory / "none"), says("none: No such file"));
  CHECK_THROWS_WITH(readFile(directory.path()), says("Is a directory"));
  CHECK_THROWS_WITH(OutputFile(directory / "none/out"), says("cannot write") && says("none/out: No such file"));
  writeText(directory / "empty", "");
  CHECK(readFile(directory / "empty").empty());
  CHECK_THROWS_WITH(makeDirectory(directory / "empty/below"), says("cannot make the directory"));
  makeDirectory(directory / "a/b");
  CHECK_THROWS_WITH(writeText(directory / "a", "text"), says("cannot write"));
  CHECK(filesIn(directory) == 2);
}

TEST_CASE("Drafts of one file never share a name and a guarded one loses to the first") {
  const TemporaryDirectory directory;
  writeText(directory / "victim", "untouched");
  // Someone else has taken the name that this process would choose first.
  std::filesystem::create_symlink("victim", directory / ("out." + Draft::tag() + ".part"));
  OutputFile first(directory / "out", false);
  OutputFile second(directory / "out", false);
  first.write("first");
  second.write("second");
  first.commit();
  CHECK_THROWS_WITH(second.commit(), says("already exists"));
  CHECK(readText(directory / "out") == "first");
  CHECK(readText(directory / "victim") == "untouched");
}

TEST_CASE("A FIFO is never replaced whether it is there at the start or comes later") {
  const TemporaryDirectory directory;
  OutputFile early(directory / "pipe");
  REQUIRE(mkfifo((directory / "pipe").c_str(), 0600) == 0);
  std::filesystem::create_symlink("pipe", directory / "link");
  CHECK_THROWS_WITH(early.commit(), says("not a regular file"));
  for (const char* name : {"pipe", "link"}) {
    CHECK_THROWS_WITH(Draft(directory / name), says("not a regular file"));
    CHECK_THROWS_WITH(checkOutput(directory / name, true), says("not a regular file"));
  }
  CHECK(std::filesystem::is_fifo(directory / "link"));
  CHECK_THROWS_WITH(checkOutput(directory / "pipe/a/b", true), says("Not a directory"));
  CHECK_NOTHROW(checkOutput(directory / "new/a/b", false));
}

TEST_CASE("A histogram has half-open bins and adds only to its like") {
  Histogram histogram("pt", 2, 0, 1);
  for (const float value : {-INFINITY, -0.1F, 0.F, 0.5F, std::nextafter(1.F, 0.F), 1.F}) histogram.fill(value);
  CHECK(histogram.line() == "pt 4 0 1 2 1 2 1\n");
  CHECK_THROWS_WITH(histogram.fill(NAN), says("pt was given NaN"));
  histogram += Histogram(histogram);
  CHECK(histogram.counts() == std::vector<std::uint64_t>{4, 2, 4, 2});
  CHECK_THROWS_WITH(histogram += Histogram("eta", 2, 0, 2), says("different bins"));
}

TEST_CASE("A parameter keeps its type but an integer serves as a number") {
  const Parameters parameters{{"count", std::int64_t{300}}, {"cut", 0.5}, {"flag", true}, {"name", std::string("fit")}};
  CHECK(parameters.get("count", 0) == 300);
  CHECK(parameters.get("count", 0.F) == 300.F);
  CHECK(parameters.get("cut", 0.0) == 0.5);
  CHECK(parameters.get("flag", false));
  CHECK(parameters.get<std::string>("name", "") == "fit");
  CHECK(parameters.get("unset", 7) == 7);
  CHECK_THROWS_WITH(parameters.get<std::uint8_t>("count", 0), says("'count' must be an integer in range"));
  CHECK_THROWS_WITH(parameters.get("cut", 0), says("'cut' must be an integer"));
  CHECK_THROWS_WITH(parameters.get("count", false), says("'count' must be true or false"));
  CHECK_THROWS_WITH(parameters.get("name", 0.0), says("'name' must be a number"));
  CHECK_THROWS_AS(parameters.get<std::string>("flag", ""), SettingError);
}

}  // namespace
}  // namespace hitstream::test
