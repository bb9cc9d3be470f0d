#include "hitstream/phase1/HitsFile.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "hitstream/base/Error.h"
#include "support/Catch.h"

namespace hitstream::pixel {
namespace {

/// Every module lies in the plane x = 3, with its local x along the global y.
HitsFile parse(std::string_view text) {
  static const Geometry kGeometry{std::vector<ModuleGeometry>(kModules, {.x = {0.01F, 0, 0, 0, 0.001F, 0, 0},
                                                                         .y = {0.015F, 0, 0, 0, 0.002F, 0, 0},
                                                                         .axisX = {0, 1, 0},
                                                                         .axisY = {0, 0, 1},
                                                                         .axisZ = {1, 0, 0},
                                                                         .centre = {3, 0, 0},
                                                                         .thickness = 0,
                                                                         .originZ = -3,
                                                                         .detectorId = 0})};
  const auto beam = [](std::uint64_t /*event*/) { return Vector3{0, 0, 1}; };
  return HitsFile::parse("my.csv", std::as_bytes(std::span(text)), {kGeometry, beam, 0.5F});
}

std::string describe(const HitsFile& file) {
  std::string text;
  for (const auto& [number, hits] : file.events) {
    for (const HitsFile::Hit& hit : hits) {
      text += fmt::format("{} {} {} {} {} {}; ", number, hit.shape.module, hit.position.x, hit.position.y,
                          hit.position.z, hit.charge);
    }
  }
  return text;
}

std::string errorOf(std::string_view text) {
  try {
    return "no error: " + describe(parse(text));
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string utf16(std::string_view text, bool bigEndian) {
  std::string bytes = bigEndian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : text) bytes += bigEndian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

std::vector<std::string> formsOfOneTable() {
  const std::string plain = "event,module,x,y,z,charge\n1,1200,3,-0.5,1.25,12345\n2,7,3.125,0,-2,0\n";
  return {
      plain,
      utf16(plain, false),
      utf16(plain, true),
      "event;module;x;y;z;charge\n-;;cm;[cm];(CM);e\n1;1200;3;-0,5;1.25e0;12345\n2;7;3,125;0;-2;0\n",
      "Z,Y,X,CHARGE,Module,Event\r\n-2,0,3.125,,7,2\r\n1.25,-0.5,3,12345,1200,1",
      "\xef\xbb\xbf\"event\";module;x;y;z;charge\r1;1.200;3;-0,5;1,25;12.345\r2;7;3,125;-0;-2;0\r",
      "event,module,x,y,z,charge\n1,1200,\"3\",\"-0,5\",\"1,25\",\"12.345,00\"\n2,7,\"3,125\",0,-2,0\n",
      "event,module,x,y,z,charge\n1.000,\"1,200\",+3,\u22120.5,125E-2,1.2345e4\n2.0,007,3.125,1e-60,-2.,0\n",
      "event\tmodule\tX (cm)\tY [cm]\tz\tcharge (e)\t\n1\t1200\t3\t-.5\t1.25\t12\u202f345\t\n2\t7\t3.125\t0\t-2\t0\n",
      "# event module x y z charge\n 1  1200 3 -0.5 1.25 12345 \n# a note\n2 7 3.125 0 -2 0\n\x1a",
      "sep=|\nA \"title, of x\n\nevent | module|x|y|z|charge\n1 | 1200 |3|-0.5|1.25|12 345\n|||\n2|7|3.125|0|-2|0\n\n",
      ",event,module,x,y,z,charge,note\n0,1,1200,3,-0.5,1.25,12345,\"a, \"\"b\"\"\nc\"\n1,2,7,3.125,0,-2,0,\n",
      "event,module,x,y,z,charge\n1,1200,3,-0.5,1.25,12345\n\ufeffevent,module,x,y,z,charge\n2,7,3.125,0,-2,0\n",
  };
}

TEST_CASE("A table gives the same hits however it was saved") {
  for (const std::string& text : formsOfOneTable()) {
    INFO(text);
    CHECK(describe(parse(text)) == "1 1200 3 -0.5 1.25 12345; 2 7 3.125 0 -2 0; ");
  }
}

TEST_CASE("What a table of hits leaves out is filled in") {
  const HitsFile file = parse("event,module,x,y,z,x_local_var,Size Y\n1,0,3,0.5,2,,\n1,1,3,0.5,2,1e-4,-16\n");
  const HitsFile::Hit& bare = file.events.at(0).hits.at(0);
  CHECK(bare.local.x == 0.5F);
  CHECK(bare.local.y == 3);
  CHECK(bare.local.varianceX == 0.001F * 0.001F);
  CHECK(bare.local.varianceY == 0.002F * 0.002F);
  CHECK(bare.shape.phi == integerAzimuth(3, 0.5F));
  CHECK(bare.shape.sizeY == 0);
  CHECK(file.events[0].hits.at(1).local.varianceX == 1e-4F);
  CHECK(file.events[0].hits[1].shape.sizeY == -16);
}

TEST_CASE("Hits are ordered by module, then by their numbers or else their positions") {
  const std::string rows = ",event,module,x,y,z\n0,1,5,3,0,2\n1,1,5,3,0,1\n2,1,4,3,0,0\n";
  CHECK(describe(parse("hit" + rows)) == "1 4 3 0 0 0; 1 5 3 0 2 0; 1 5 3 0 1 0; ");
  CHECK(parse("hit" + rows).renumbered);
  CHECK(describe(parse("id" + rows)) == "1 4 3 0 0 0; 1 5 3 0 1 0; 1 5 3 0 2 0; ");
  CHECK_FALSE(parse("id" + rows).renumbered);
  CHECK(parse("id" + rows).ignoredColumns == std::vector<std::string>{"id"});
}

TEST_CASE("A bad table of hits gets its line and its cause") {
  const std::string head = "event,module,x,y,z\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", " is empty"},
      {"\x1f\x8b\x08", ", line 1: the compressed file was cut short"},
      {std::string("a\n\0", 3), ", line 2: a zero byte"},
      {head, ", line 1: the table ends without a hit"},
      {"Title\nevent,module,x,y\n", ", line 2: expected a header, but it lacks the column z"},
      {"event,module,x,y,z,X\n", ", line 1: columns 3 and 6 are both x"},
      {"event,module,x (mm),y,z\n", ", line 1: the unit of x is given as 'mm', but must be cm"},
      {head + "-,-,cm,mm,cm\n", ", line 2: the unit of y is given as 'mm'"},
      {"1,0,3,0,0\n" + head, ", line 1: a row of numbers above the header"},
      {head + "1,0,3,0\n", ", line 2: 4 fields, where the header has 5"},
      {head + "1,0,3,0,5,1,5\n", ", line 2: 7 fields, where the header has 5; decimal commas"},
      {head + "\r\n1,0,3,\"0,0\n", ", line 3: a quote is not closed"},
      {head + "1,0,3,,0\n", ", line 2: y is empty"},
      {head + "1,0,3,0,1cm\n", ", line 2: z is '1cm', which is not a number"},
      {head + "1,0,3,0,nan\n", ", line 2: z is 'nan', which is not a finite number"},
      {head + "1,0,3,0,1e99\n", ", line 2: z is '1e99', which is not a finite number"},
      {head + "1,0,3,0,0.5\n1,0,3,0,\"1,500\"\n", ", line 3: z is '1,500', which is ambiguous: line 2"},
      {head + "1,1.000,3,\"0,5\",0.5\n", ", line 2: module is '1.000', which is ambiguous"},
      {head + "1,1.000,3,0,0\n", ", line 2: module is '1.000', which is ambiguous"},
      {head + "1,1.200,3,0,0.5\n", ", line 2: module is '1.200', which is not a whole number"},
      {head + "1,1856,3,0,0\n", ", line 2: module is '1856', which is not from 0 to 1855"},
      {head + "-1,0,3,0,0\n", ", line 2: event is '-1', which is not from 0"},
      {head + "1.23457E+11,0,3,0,0\n", ", line 2: event is '1.23457E+11', which has been rounded"},
      {head + "1e+05,0,3,0,0\n1.2345670e6,0,3,0,0\n1.23457e+06,0,3,0,0\n", ", line 4: event is '1.23457e+06', which"},
      {"Run," + head + "7,1,0,3,0,0\n8,2,0,3,0,0\n8,1,0,3,0,0\n",
       ", line 4: event 1 is in run 8, but line 2 has it in run 7"},
      {head + "1,0,30,0,0\n", ", line 2: the hit lies 27 cm from module 0"},
      {head + "1,0,3,0,3.24\n", ", line 2: the hit lies 1 cm from module 0"},
      {"y_local_var," + head + "0,1,0,3,0,0\n", ", line 2: y_local_var is 0, which is not from"},
      {"iphi," + head + "100,1,0,3,0,0\n", ", line 2: iphi is 100, but x and y give"},
      {"hit," + head + ",1,0,3,0,0\n", ", line 2: hit is empty"},
      {"hit,note," + head + "4,\"a\nb\",1,0,3,0,0\n4,,1,9,3,0,0\n", ", line 4: event 1 already has a hit 4, in line 2"},
  };
  for (const auto& [text, message] : cases) {
    const std::string expected = "my.csv" + message;
    CHECK(errorOf(text).substr(0, expected.size()) == expected);
  }
}

bool isSound(const HitsFile::Event& event) {
  const auto module = [](const HitsFile::Hit& hit) { return hit.shape.module; };
  return !event.hits.empty() && std::ranges::is_sorted(event.hits, {}, module) &&
         std::ranges::all_of(event.hits, [](const HitsFile::Hit& hit) {
           return hit.shape.module < kModules && std::abs(hit.position.x - 3) <= 0.5F && hit.local.varianceX > 0;
         });
}

TEST_CASE("A damaged table of hits gives sound hits or an input error") {
  constexpr std::string_view kBytes = "0123456789,;.\"\n\r\t -+e#(\xe2\xff";
  const auto forms = formsOfOneTable();
  std::mt19937 random(4);
  int accepted = 0;
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = forms[random() % forms.size()];
    for (auto edits = 1 + random() % 3; edits != 0; --edits) {
      const std::size_t place = random() % text.size();
      const std::size_t removed = random() % 3;
      const std::size_t added = random() % 2;
      text.replace(place, removed, added, kBytes[random() % kBytes.size()]);
    }
    try {
      accepted += std::ranges::all_of(parse(text).events, isSound) ? 1 : 0;
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(accepted + refused == 3000);
  CHECK(accepted > 100);
  CHECK(refused > 100);
}

}  // namespace
}  // namespace hitstream::pixel
