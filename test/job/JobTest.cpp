#include "hitstream/job/Job.h"

#include <sys/stat.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "hitstream/base/Log.h"
#include "hitstream/framework/state/Accumulator.h"
#include "hitstream/io/OutputFile.h"
#include "hitstream/phase1/RawFile.h"
#include "hitstream/tracker/Vertices.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream::test {
namespace {

/// A product on the device, with columns.
struct Multiples {
  Span<int> values;

  std::uint32_t size() const { return values.size(); }
  template <class F>
  void visit(F&& f) {
    f(values);
  }
  static void columns(Columns<Multiples>& columns) {
    columns.add("value", "", "", [](const Multiples& all, std::uint32_t row) { return all.values[row]; });
  }
};

/// Gives n rows for the number n, and counts how often it has begun.
struct Multiplier : Module {
  Reads<int> number = input("number");
  Writes<Multiples> multiples = output("multiples");
  int factor = parameter("factor", 1, {});
  int* begun = nullptr;

  void begin() override { ++*begun; }
  void produce(Step& step) const {
    const Upload<int> values = step.upload<int>(static_cast<std::uint32_t>(step.get(number)));
    std::ranges::fill(values.host, factor * step.get(number));
    step.put(multiples, {values.device});
  }
};

struct Total : Accumulator<int>, HasFigures {
  Reads<Arrived<Multiples>> multiples = input("multiples");

  void produce(Step& step) const {
    for (const int value : step.get(multiples)->values) sum(step) += value;
  }
  void finish(const JobEnd& /*end*/) override { logWarning("total {}", total()); }
  Figures figures() const override { return {{"total", figure(total())}}; }
};

struct Marker : Module {
  std::filesystem::path file = outputFile("file", "", {});

  void finish(const JobEnd& /*end*/) override { OutputFile(file).commit(); }
};

struct Multiplying {
  Multiplying() {
    job.registry().add<Multiplier>("Multiplier", "", [this](Multiplier& module) { module.begun = &begun; });
    job.registry().add<Total>("Total", "");
    job.registry().add<Marker>("Marker", "");
    job.set("source.type", "BatonSource");
    job.set("times.type", "Multiplier");
    job.set("total.type", "Total");
    job.give("number", std::vector{2, 0, 3});
  }

  int begun = 0;
  job::Job job{job::Description{.fromStandard = false, .threads = 2}, {.backend = job::BackendChoice::Cpu}};
};

std::vector<int> valuesOf(const job::Result& result) {
  const auto values = result.tables.at("multiples").column<int>("value");
  return {values.begin(), values.end()};
}

std::int64_t totalOf(const job::Result& result) {
  return std::get<std::int64_t>(result.summary.modules.at(0).figures.at(0).second);
}

TEST_CASE("A job runs again on other events without a new start and with fresh sums") {
  Multiplying numbers;
  job::Job& job = numbers.job;
  job.collect("multiples");
  const job::Result first = job.run();
  CHECK(valuesOf(first) == std::vector{2, 2, 3, 3, 3});
  CHECK(first.tables.at("multiples").events == std::vector<std::uint64_t>{1, 1, 3, 3, 3});
  CHECK(totalOf(first) == 13);
  CHECK_THROWS_WITH(first.tables.at("multiples").column<int>("valeu"), says("did you mean 'value'"));
  CHECK_THROWS_WITH(first.tables.at("multiples").column<float>("value"), says("another type"));

  job.give("number", std::vector{1});
  const job::Result second = job.run({.events = 2});
  CHECK(valuesOf(second) == std::vector{1, 1});
  CHECK(totalOf(second) == 2);
  CHECK(second.summary.events == 2);
  CHECK(numbers.begun == 1);

  job.set("times.factor", 7);
  CHECK(valuesOf(job.run()) == std::vector{7});
  job.unset("times.factor");
  CHECK(valuesOf(job.run()) == std::vector{1});
  job.give("number", std::vector<int>{});
  CHECK(valuesOf(job.run()).empty());
}

TEST_CASE("Events that a program gives can be chosen like any others") {
  Multiplying numbers;
  numbers.job.set("source.events", "3");
  CHECK(totalOf(numbers.job.run()) == 9);
}

TEST_CASE("The source's data directory outlasts the source") {
  job::Job job{job::Description{}, {.backend = job::BackendChoice::Cpu}};
  job.set("source.data", "elsewhere");
  job.give("raw", std::vector<pixel::RawEvent>{});
  CHECK(job.dataDirectory() == "elsewhere");
}

TEST_CASE("A job that has failed can be mended and run again") {
  Multiplying numbers;
  numbers.job.set("times.factor", "many");
  CHECK_THROWS_WITH(numbers.job.run(), says("times.factor: module 'times'"));
  numbers.job.set("times.factor", 2);
  bool fails = true;
  numbers.job.watch<int>("number", [&](const EventId& /*event*/, int /*number*/) {
    if (fails) throw InputError("not now");
  });
  CHECK_THROWS_WITH(numbers.job.run(), says("not now"));
  fails = false;
  CHECK(totalOf(numbers.job.run()) == 26);
}

TEST_CASE("Messages reach the sink with their levels") {
  std::vector<std::pair<LogLevel, std::string>> heard;
  const LogSink before = setLogSink([&](LogLevel level, std::string_view text) { heard.emplace_back(level, text); });
  Multiplying().job.run();
  setLogSink(before);
  CHECK(heard == decltype(heard){{LogLevel::Info, "Processing 3 events, with 2 concurrent events and 2 threads."},
                                 {LogLevel::Warning, "total 13"}});
}

TEST_CASE("No output is published if the place of another has been taken during the run") {
  const TemporaryDirectory directory;
  Multiplying numbers;
  for (const std::string label : {"a", "b"}) {
    numbers.job.set(label + ".type", "Marker");
    numbers.job.set(label + ".file", (directory / label).string());
  }
  numbers.job.watch<int>("number",
                         [&](const EventId& /*event*/, int /*number*/) { mkfifo((directory / "b").c_str(), 0600); });
  CHECK_THROWS_WITH(numbers.job.run(), says("b: it exists, and is not a regular file"));
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path()), {}) == 1);
}

TEST_CASE("Two shipped jobs run at once and give what each gives alone") {
  const pixel::RawFile sample(job::sharedDirectory() / "sample/raw.bin");
  const auto verticesOf = [&](const char* name) {
    job::Job job(name, {.backend = job::BackendChoice::Cpu});
    job.give("raw", std::vector(sample.events().begin(), sample.events().begin() + 2));
    std::vector<float> weights;
    job.watch<Arrived<pixel::Vertices>>("vertices", [&](const EventId& /*event*/, const auto& found) {
      for (const pixel::Vertex& vertex : found->vertices) weights.push_back(vertex.weight);
    });
    job.run();
    return weights;
  };
  auto other = std::async(std::launch::async, verticesOf, "best-physics");
  const std::vector<float> standard = verticesOf("default");
  CHECK(other.get() == verticesOf("best-physics"));
  CHECK(standard == verticesOf("default"));
  CHECK(standard != verticesOf("best-physics"));
}

}  // namespace
}  // namespace hitstream::test
