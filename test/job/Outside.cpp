#include <fstream>
#include <ranges>

#include "hitstream/base/Files.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/framework/state/OrderedOutput.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::test {
namespace {

/// Each line of its file is an event.
struct NumberSource : Source {
  Writes<int> number = output("number");
  std::filesystem::path file = inputFile("file", "", {"the numbers"});
  std::vector<int> numbers;

  void begin() override {
    std::ifstream lines(file);
    for (int value = 0; lines >> value;) numbers.push_back(value);
  }
  std::optional<std::uint64_t> size() const override { return numbers.size(); }
  EventId identify(std::uint64_t position) const override { return {position + 1, position % numbers.size()}; }
  void produce(Step& step) const { step.put(number, numbers[step.event().entry]); }
};

struct Polynomial : Module {
  Reads<int> number = input("number");
  Writes<int> value = output("value");
  std::vector<int> terms = parameter("terms", std::vector{0, 1}, {"from the constant up", "", -9, 9});
  std::map<std::string, int> extras = parameter("extras", std::map<std::string, int>(), {"all are added"});
  std::filesystem::path offsetFile = inputFile("offset", "", {"its size is added"});
  int effort = parameter("effort", 1, incidental({"changes nothing"}));
  int constant = 0;

  void begin() override {
    if (!offsetFile.empty()) constant = static_cast<int>(readFile(offsetFile).size());
    for (const auto& extra : extras) constant += extra.second;
  }
  void produce(Step& step) const {
    int sum = 0;
    for (const auto term : std::views::reverse(terms)) sum = sum * step.get(number) + term;
    step.put(value, sum + constant);
  }
};

struct SizeFilter : Module {
  std::filesystem::path file = inputFile("file", "", {"events pass unless it is empty"});
  bool produce(Step& /*step*/) const { return std::filesystem::file_size(file) != 0; }
};

struct LineFile : OutputFile {
  using OutputFile::OutputFile;
  void append(const std::string& line) { write(line); }
};

struct LineOutput : OrderedOutput<std::string, LineFile> {
  Reads<int> value = input("value");
  std::filesystem::path file = outputFile("file", "lines.txt", {"a line for each event, then the job"});
  JobRecord record = jobRecord();
  /// A way to end a job at a known place.
  std::uint64_t failAt = parameter<std::uint64_t>("failAt", 0, incidental({"the event that fails"}));

  LineOutput() : OrderedOutput(8) {}
  void produce(Step& step) const {
    if (step.event().number == failAt) throw InputError("failing as asked");
    submit(step.event(), fmt::format("{} {}\n", step.event().number, step.get(value)));
  }
  void finish(const JobEnd& /*end*/) override {
    filled().write("---\n" + record.job + "---\n" + record.inputs);
    filled().commit();
  }

 protected:
  std::unique_ptr<LineFile> open() const override { return std::make_unique<LineFile>(file); }
};

}  // namespace
}  // namespace hitstream::test

HITSTREAM_PLUGIN(registry) {
  using namespace hitstream::test;
  registry.add<NumberSource>("NumberSource", "delivers numbers");
  registry.add<Polynomial>("Polynomial", "evaluates a polynomial");
  registry.add<SizeFilter>("SizeFilter", "passes all events or none");
  registry.add<LineOutput>("LineOutput", "writes the values");
}
