#include <future>
#include <vector>

#include "hitstream/results/WriterThreads.h"
#include "support/Catch.h"

namespace hitstream::results {
namespace {

using Writers = WriterThreads<int>;
constexpr std::size_t kItemBytes = 1'000'000;

TEST_CASE("Items that wait for their writer, or are being made, hold further ones back") {
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  Writers writers(10 * kItemBytes, Writers::kEndless,
                  [&](std::uint64_t /*file*/) { return Writers::File{[&](int /*item*/) { released.wait(); }}; });
  for (std::uint64_t place = 0; place < 7; ++place) writers.submit(0, place, 0, kItemBytes);
  CHECK(writers.hasRoom(9));
  CHECK_FALSE(writers.hasRoom(12));
  for (std::uint64_t place = 7; place < 10; ++place) writers.submit(0, place, 0, kItemBytes);
  CHECK_FALSE(writers.hasRoom(10));
  release.set_value();
  writers.finish();
  CHECK(writers.hasRoom(0));
}

TEST_CASE("A file is written in order and closed while an earlier one still lacks an item") {
  std::vector<std::vector<int>> files(2);
  std::vector<std::promise<void>> closings(2);
  auto secondIsClosed = closings[1].get_future();
  Writers writers(kItemBytes, 2, [&](std::uint64_t file) {
    return Writers::File{[&, file](int item) { files[file].push_back(item); },
                         [&, file] { closings[file].set_value(); }};
  });
  for (const int item : {3, 1, 2}) writers.submit(item / 2, item % 2, item, 0);
  secondIsClosed.wait();
  writers.submit(0, 0, 0, 0);
  writers.finish();
  CHECK(files == std::vector<std::vector<int>>{{0, 1}, {2, 3}});
}

}  // namespace
}  // namespace hitstream::results
