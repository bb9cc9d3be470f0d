// A plugin with products of its own, of which no output or tool has heard.

#include <limits>

#include "hitstream/base/Log.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::test {
namespace {

/// A row for each vertex, with a column of each type.
struct Stubs {
  std::vector<pixel::Vertex> vertices;

  std::uint32_t size() const { return static_cast<std::uint32_t>(vertices.size()); }

  static void columns(Columns<Stubs>& columns) {
    columns.addNumber("stub");
    columns.add("z", "cm", "of the vertex", [](const Stubs& stubs, auto row) { return stubs.vertices[row].z; });
    columns.add("third", "cm", "of that", [](const Stubs& stubs, auto row) { return stubs.vertices[row].z / 3.0; });
    columns.add("id", "", "beyond a double",
                [](const Stubs& /*stubs*/, auto row) { return std::numeric_limits<std::int64_t>::max() - row; });
  }
};

/// Some edges of a float's text, and of a checksum.
struct Edges {
  static std::uint32_t size() { return 300; }

  static void columns(Columns<Edges>& columns) {
    columns.add("zeros", "", "no bit", [](const Edges& /*edges*/, auto /*row*/) { return 0; });
    columns.add("ones", "", "every bit", [](const Edges& /*edges*/, auto /*row*/) { return -1; });
    columns.add("longest", "", "in text",
                [](const Edges& /*edges*/, auto /*row*/) { return -2.2250738585072014e-308; });
  }
};

struct Clashing {
  static std::uint32_t size() { return 1; }
  static void columns(Columns<Clashing>& columns) { columns.addNumber("event"); }
};

struct StubMaker : Module {
  Reads<Arrived<pixel::Vertices>> vertices = input("vertices");
  Writes<Stubs> stubs = output("stubs");
  Writes<Edges> edges = output("edges");
  Writes<Clashing> clashing = output("clashing");

  void produce(Step& step) const {
    const auto& found = step.get(vertices)->vertices;
    step.put(stubs, {{found.begin(), found.end()}});
    step.put(edges, {});
    step.put(clashing, {});
  }
};

/// Prints the rows of whatever table it is given.
struct RowCounter : Module {
  Reads<Table> table = input("table");

  void produce(Step& step) const {
    report("{} rows, up to the column {}", step.get(table).rows, table.port().layout->back().name);
  }
};

}  // namespace
}  // namespace hitstream::test

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::test::StubMaker>("StubMaker", "makes tables of its own");
  registry.add<hitstream::test::RowCounter>("RowCounter", "prints the size of a table");
}
