// What a job that is done in ranges or shards saves of each: its parts, and the events that it covers.

#include <array>
#include <map>
#include <random>
#include <set>

#include "hitstream/base/Coverage.h"
#include "hitstream/base/Error.h"
#include "hitstream/base/Histogram.h"
#include "hitstream/framework/state/Part.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream {
namespace {

struct Saved {
  std::uint64_t number = 0;
  std::map<std::string, std::vector<float>> lists{};
  std::array<std::string, 2> texts{};

  bool operator==(const Saved&) const = default;

  template <class F>
  void visit(F&& f) {
    f(number, lists, texts);
  }
};

std::vector<Saved> someRecords() { return {{7, {{"a", {1.5F, -2}}, {"", {}}}, {"x", ""}}, {}, {9, {}, {"", "yz"}}}; }

std::filesystem::path writeRecords(const std::filesystem::path& folder) {
  PartWriter part(folder);
  for (const Saved& record : someRecords()) part.write(record);
  part.close();
  return std::filesystem::directory_iterator(folder)->path();
}

std::vector<Saved> readRecords(const std::filesystem::path& folder) {
  std::vector<Saved> records;
  PartReader part(folder);
  for (Saved record; part.read(record);) records.push_back(record);
  return records;
}

TEST_CASE("A part gives back its records") {
  const test::TemporaryDirectory folder;
  writeRecords(folder.path());
  CHECK(readRecords(folder.path()) == someRecords());

  Histogram filled("h", 3, 0, 3);
  Histogram loaded = filled;
  filled.fill(1);
  Coverage covered;
  savePart(folder.path(), filled, Coverage("1-3,9"));
  loadPart(folder.path(), loaded, covered);
  CHECK(loaded.line() == "h 5 0 3 0 0 1 0 0\n");
  CHECK(covered.text() == "1-3,9");
  CHECK_THROWS_WITH(loadPart(folder.path(), loaded), test::says("does not hold what this module writes"));
}

TEST_CASE("A part that is missing, cut or changed anywhere is refused by name") {
  const test::TemporaryDirectory folder;
  const std::string path = writeRecords(folder.path());
  const std::string sound = test::readText(path);
  for (std::size_t i = 0; i < sound.size(); ++i) {
    test::writeText(path, sound.substr(0, i));
    CHECK_THROWS_WITH(readRecords(folder.path()), test::says(path + ": it is cut short"));
    std::string changed = sound;
    changed[i] = static_cast<char>(~changed[i]);
    test::writeText(path, changed);
    CHECK_THROWS_WITH(readRecords(folder.path()), test::says(path + ": it is damaged"));
  }
  test::writeText(path, sound + '\0');
  CHECK_THROWS_WITH(readRecords(folder.path()), test::says(path + ": it is damaged"));
  std::filesystem::remove(path);
  CHECK_THROWS_WITH(readRecords(folder.path()), test::says(path + ": No such file"));
}

std::set<std::uint64_t> membersOf(const Coverage& coverage) {
  std::set<std::uint64_t> members;
  for (const auto& [first, last] : coverage.runs()) {
    // Runs never touch.
    CHECK(!members.contains(first - 1));
    for (std::uint64_t number = first; number <= last; ++number) members.insert(number);
  }
  return members;
}

TEST_CASE("A coverage acts as a set of numbers") {
  constexpr std::uint64_t kSpan = 40;
  std::mt19937 random(GENERATE(range(0U, 100U)));
  std::array<Coverage, 2> sides;
  std::array<std::set<std::uint64_t>, 2> sets;
  for (auto step = random() % 20; step != 0; --step) {
    const std::uint64_t first = random() % kSpan;
    const std::uint64_t last = first + random() % 5;
    sides[step % 2].add(first, last);
    for (std::uint64_t number = first; number <= last; ++number) sets[step % 2].insert(number);
  }
  const std::uint64_t first = random() % kSpan;
  const std::uint64_t last = random() % kSpan;
  std::set<std::uint64_t> common;
  std::set<std::uint64_t> gaps;
  for (std::uint64_t number = 0; number < 2 * kSpan; ++number) {
    CHECK(sides[0].contains(number) == sets[0].contains(number));
    if (sets[0].contains(number) && sets[1].contains(number)) common.insert(number);
    if (!sets[0].contains(number) && number >= first && number <= last) gaps.insert(number);
  }
  CHECK(membersOf(Coverage(sides[0].text())) == sets[0]);
  CHECK(sides[0].size() == sets[0].size());
  CHECK(membersOf(sides[0].commonWith(sides[1])) == common);
  CHECK(membersOf(sides[0].gaps(first, last)) == gaps);
  sets[0].merge(sets[1]);
  CHECK(membersOf(sides[0] += sides[1]) == sets[0]);
}

TEST_CASE("A coverage refuses other text, and is brief in messages") {
  for (const char* text : {",", "1,", "a", "1-", "-1", "3-2", "1-2-3", " 1", "99999999999999999999"}) {
    CHECK_THROWS_AS(Coverage(text), InputError);
  }
  CHECK(Coverage("").brief() == "none");
  CHECK(Coverage("1,3,5,7,9,11,13,15,17,19,21,23,25,27-30").brief() ==
        "1,3,5,7,9,11,13,15,17,19,21,23 and 2 more ranges up to 30");
}

}  // namespace
}  // namespace hitstream
