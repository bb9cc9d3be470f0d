// What is refused before the first event: jobs that cannot be wired, and plugins that cannot be loaded.

#include "framework/Bench.h"
#include "framework/Kernels.h"
#include "support/Catch.h"
#include "support/Places.h"

namespace hitstream::test {
namespace {

struct Relay : Module {
  Reads<int> in = input("in");
  Writes<int> out = output("out");

  void produce(Step& step) const { step.put(out, step.get(in)); }
};

struct Careless : Module {
  Writes<int> out = output("out");
  int puts = parameter("puts", 0, {"", "", 0, 2});

  void produce(Step& step) const {
    for (int i = 0; i < puts; ++i) step.put(out, i);
  }
};

ModuleConfig relay(const std::string& label, const std::string& from) {
  return {"Relay", label, {}, {{"in", from}}, {{"out", label}}};
}

std::filesystem::path plugin(const std::string& name) {
  return buildDirectory() / "tests" / "odd-plugins" / (name + ".so");
}

TEST_CASE("A job that cannot run is refused by name before the first event") {
  Bench bench(Platform::Simulated, 1, 1);
  bench.registry.add<Relay>("Relay", "");
  bench.script.inSource = [](const std::string&, std::uint64_t) { throw Error("the source was used"); };
  std::string expected;
  SECTION("a missing input") {
    bench.config("twice").inputs["total"] = "totl";
    bench.config("twice").place = "job.toml:7";
    expected =
        "job.toml:7: module 'twice' takes the product unsigned long with the label 'totl', which no module gives; "
        "did you mean 'total'?";
  }
  SECTION("an input of another type") {
    bench.job.push_back(relay("a", "total"));
    expected = "module 'a' takes the product int with the label 'total', which no module gives";
  }
  SECTION("a missing condition") {
    std::erase_if(bench.job, [](const ModuleConfig& module) { return module.label == "weights"; });
    expected = "module 'total' takes the condition test::Weights, which no module gives";
  }
  SECTION("a cycle") {
    bench.job.insert(bench.job.end(), {relay("outside", "a"), relay("a", "c"), relay("b", "a"), relay("c", "b")});
    expected = "the modules form a cycle: 'a' takes from 'c' takes from 'b' takes from 'a'";
  }
  SECTION("a product that is given twice") {
    bench.job.push_back({"Doubler", "again"});
    expected = "modules 'twice' and 'again' both give";
  }
  SECTION("a label that is used twice") {
    bench.job.push_back({"Filter", "twice"});
    expected = "two modules have the label 'twice'";
  }
  SECTION("no source") {
    bench.job = {{"WeightTable", "weights"}};
    expected = "the job has no source";
  }
  SECTION("two sources") {
    bench.job.push_back({"Numbers", "other", {}, {}, {{"values", "others"}}});
    expected = "both 'source' and 'other' are sources";
  }
  SECTION("an unknown type") {
    bench.config("twice").type = "Dubler";
    expected = "module 'twice': no plugin has the type 'Dubler'; did you mean 'Doubler'?";
  }
  SECTION("an unknown parameter") {
    bench.set("repeat", "estimat", 1);
    expected = "module 'repeat': there is no parameter 'estimat'; did you mean 'estimate'?";
  }
  SECTION("a parameter out of range") {
    bench.set("repeat", "maxCopies", 0);
    expected = "module 'repeat': the parameter 'maxCopies' is 0, but must be from 1 to 1000";
  }
  SECTION("no threads") {
    bench.options.threads = 0;
    expected = "a job cannot run with 0 threads";
  }
  const Outcome outcome = bench.run(1);
  CHECK_THAT(outcome.error, says(expected));
  CHECK_THAT(outcome.description, !says("Stack trace"));
  CHECK(outcome.damage == "");
}

TEST_CASE("One type of module can run twice under different labels") {
  Bench bench(Platform::Simulated, 2, 2);
  bench.job.push_back({"Doubler", "again", {}, {}, {{"doubled", "other"}}});
  bench.config("collect").inputs["doubled"] = "other";
  CHECK(bench.run(6).flaws(6) == "");
}

TEST_CASE("A module must put each output once") {
  Bench bench(Platform::Cpu, 1, 1);
  bench.registry.add<Careless>("Careless", "");
  bench.job.push_back({"Careless", "careless"});
  const int puts = GENERATE(0, 2);
  bench.set("careless", "puts", puts);
  const std::string fault = puts == 0 ? "was not put" : "was put twice";
  CHECK(bench.run(1).error == "event 1, module 'careless': the output 'out' " + fault);
}

TEST_ON_EACH_PLATFORM("An empty or oversized launch is refused by name and never reaches the driver", badShape) {
  const std::uint32_t blocks = GENERATE(0U, 1U << 31);
  Bench bench(platform, 1, 1);
  bench.script.atStep = [&](const std::string&, Step& step) { step.launch(Blocks{blocks}, AddTwice{}); };
  const Outcome outcome = bench.run(1);
  CHECK_THAT(outcome.error, says("event 1, module 'source': kernel AddTwice cannot be launched with " +
                                 std::to_string(blocks) + " blocks"));
  CHECK(outcome.damage == "");
}

TEST_CASE("A plugin's module joins a job and a second load changes nothing") {
  Bench bench(Platform::Simulated, 2, 2);
  bench.registry.loadPlugin(plugin("sound"));
  bench.registry.loadPlugin(plugin("sound"));
  bench.insertBefore("twice", {"KeepEven", "even"});
  const Outcome outcome = bench.run(6);
  CHECK(outcome.flaws(6) == "");
  CHECK(outcome.collected == std::vector<std::uint64_t>{2, 4, 6});
}

TEST_CASE("A plugin that cannot be loaded is named with the cause") {
  Registry registry;
  const TemporaryDirectory directory;
  CHECK_THROWS_WITH(registry.loadDirectory(directory / "none"), says("cannot read the plugin directory"));
  CHECK_THROWS_WITH(registry.loadPlugin(directory / "none.so"), says("cannot load the plugin") && says("none.so"));
  writeText(directory / "page.so", "<html>Not found</html>");
  CHECK_THROWS_WITH(registry.loadDirectory(directory.path()), says("cannot load the plugin") && says("page.so"));
  CHECK_THROWS_WITH(registry.loadPlugin(buildDirectory() / "lib" / "libhitstream_base.so"),
                    says("libhitstream_base.so is not a Hitstream plugin"));
  CHECK_THROWS_WITH(registry.loadPlugin(plugin("outdated")), says("outdated.so was built for interface version 0"));
  CHECK(registry.entries().empty());

  registry.add<Relay>("KeepEven", "");
  CHECK_THROWS_WITH(registry.loadPlugin(plugin("sound")),
                    says("sound.so: the module type 'KeepEven' is already defined"));
}

}  // namespace
}  // namespace hitstream::test
