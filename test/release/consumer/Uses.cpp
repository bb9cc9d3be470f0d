// A section for each header that release 0.1 calls public, with a use of what it declared. Each section is compiled
// alone, with USE defined as a name of its own, and then linked. None is run.

template <class... T>
void use(const T&...) {}

#ifdef base_ByteReader_h
#include "base/ByteReader.h"
using namespace hitstream;
void USE(std::span<const std::byte> bytes) {
  ByteReader r("name", bytes);
  use(loadUnaligned<int>(bytes.data()), r.offset(), r.remaining(), r.take(1, ""), r.read<int>(""),
      r.readArray<int>(1, ""));
  r.fail("");
}
#endif

#ifdef base_Checksum_h
#include "base/Checksum.h"
using namespace hitstream;
void USE() { use(checksumOf({}), checksumOf({}, 1)); }
#endif

#ifdef base_Coverage_h
#include "base/Coverage.h"
using namespace hitstream;
void USE() {
  Coverage c("1-3");
  c.add(1);
  c.add(1, 2);
  c.visit([](Coverage::Runs&) {});
  use(c += Coverage(), c.commonWith(c), c.gaps(1, 2), c.contains(1), c.empty(), c.size(), c.runs(), c.text(),
      c.brief());
}
#endif

#ifdef base_Error_h
#include "base/Error.h"
using namespace hitstream;
void USE() {
  Error e("{}", 1);
  e.addContext("");
  e.addNote("");
  use(e.what(), e.stackTrace(), InputError("text"), describe(std::current_exception()));
  rethrowWithContext("");
}
#endif

#ifdef base_EventList_h
#include "base/EventList.h"
using namespace hitstream;
void USE() {
  const EventList list("1");
  use(list.size(), list[0]);
}
#endif

#ifdef base_EventSelection_h
#include "base/EventSelection.h"
using namespace hitstream;
void USE() {
  EventSelection s("1", 0, "0/2", -1);
  const InputExtent input{.events = 1, .cut = false};
  s.split(input);
  use(EventSelection(), s.list()->size(), s.skipped(), s.sharded(), s.endsJob(), s.size(input), s.place(0), s.number(0),
      s.goesBeyond(1), s.skipsAll(input));
}
#endif

#ifdef base_Figures_h
#include "base/Figures.h"
using namespace hitstream;
void USE() {
  struct Counting : HasFigures {
    Figures figures() const override { return {{"count", figure(1U)}}; }
  };
  use(Counting().figures());
}
#endif

#ifdef base_Files_h
#include "base/Files.h"
using namespace hitstream;
void USE(std::span<const std::byte> bytes) {
  makeDirectory(programDirectory());
  OutputFile file("name");
  file.write("text");
  file.write(bytes);
  file.commit();
  use(readFile("name").size());
}
#endif

#ifdef base_Histogram_h
#include "base/Histogram.h"
using namespace hitstream;
void USE() {
  Histogram h("name", 1, 0, 1);
  h.fill(1);
  h.visit([](std::vector<std::uint64_t>&) {});
  use(h += h, h.name(), h.counts(), h.line());
}
#endif

#ifdef base_InputIdentity_h
#include "base/InputIdentity.h"
using namespace hitstream;
void USE() {
  struct Knowing : IdentifiesInput {
    InputIdentity inputIdentity() const override { return {.events = 1, .checksum = 2, .sizes = 3}; }
    std::optional<std::uint64_t> entries() const { return 1; }
  };
  SizeDigest digest;
  digest.add(1);
  digest.append(digest);
  use(digest.value(), digest.events(), inputIdentityOf(Knowing()));
}
#endif

#ifdef base_Log_h
#include "base/Log.h"
using namespace hitstream;
void USE() {
  printLine("text");
  report("{}", 1);
}
#endif

#ifdef base_LogVoice_h
#include "base/LogVoice.h"
using namespace hitstream;
void USE() {
  muteLines(true);
  prefixLines("text");
}
#endif

#ifdef base_Parameters_h
#include "base/Parameters.h"
using namespace hitstream;
void USE() {
  Parameters p{{"flag", true}, {"text", "a"}};
  p.set("real", Parameters::Value(1.0));
  use(p.contains(""), p.names(), p.get("", true), p.get("", 1U), p.get("", 1.F), p.get<std::string>("", ""),
      SettingError("name", "message").name());
}
#endif

#ifdef base_StatusLine_h
#include "base/StatusLine.h"
using namespace hitstream;
void USE() { showStatus("text"); }
#endif

#ifdef base_TextTable_h
#include "base/TextTable.h"
using namespace hitstream;
void USE(std::span<const std::byte> bytes) {
  const TextTable::Column columns[]{{.name = "x", .required = true, .unit = "cm"}};
  TextTable t("name", bytes, columns);
  use(t.hasColumn(0), t.otherHeadings().size(), t.next(), t.line(), t.hasValue(0), t.real(0), t.integer(0, 1, 2));
  t.next() ? t.fail("") : t.failAt(1, "");
}
#endif

#ifdef base_Version_h
#include "base/Version.h"
using namespace hitstream;
void USE() { use(version()); }
#endif

#ifdef device_Gpus_h
#include "device/Gpus.h"
using namespace hitstream;
void USE() { use(surveyGpus().count, makeCudaDriver(0)); }
#endif

#ifdef device_HostDriver_h
#include "device/HostDriver.h"
using namespace hitstream;
void USE() { use(makeHostDriver()); }
#endif

#ifdef framework_Accumulator_h
#include "framework/Accumulator.h"
using namespace hitstream;
struct Sum {
  void operator+=(const Sum&) {}
  template <class F>
  void visit(F&&) {}
};
void USE() { use(sizeof(Accumulator<Sum>)); }
#endif

#ifdef framework_Divisible_h
#include "framework/Divisible.h"
using namespace hitstream;
void USE() { use(sizeof(Divisible)); }
#endif

#ifdef framework_EventProcessor_h
#include "framework/EventProcessor.h"
using namespace hitstream;
void USE() { use(sizeof(EventProcessor), sizeof(Registry), sizeof(Job), sizeof(Device)); }
#endif

#ifdef framework_Monitor_h
#include "framework/Monitor.h"
using namespace hitstream;
void USE() { use(sizeof(Monitor)); }
#endif

#ifdef framework_OrderedOutput_h
#include "framework/OrderedOutput.h"
using namespace hitstream;
template <class Item, class File>
using Output = OrderedOutput<Item, File>;
#endif

#ifdef framework_OrderedSink_h
#include "framework/OrderedSink.h"
using namespace hitstream;
void USE() { use(sizeof(OrderedSink<int>)); }
#endif

#ifdef framework_Part_h
#include "framework/Part.h"
using namespace hitstream;
void USE() { use(sizeof(PartWriter), sizeof(PartReader)); }
#endif

#ifdef framework_Plugin_h
#include "framework/Plugin.h"
using namespace hitstream;
void USE() { use(sizeof(Module), sizeof(Source), sizeof(Step), sizeof(Registry), HITSTREAM_INTERFACE_VERSION); }
#endif

#ifdef kernel_Atomic_h
#include "kernel/Atomic.h"
using namespace hitstream;
void USE(std::uint32_t a, atomic::Key64 key) {
  atomic::unite(&a, 0, 0);
  use(atomic::exchange(a, a), atomic::add(a, a), atomic::min(key, key), atomic::max(a, a), atomic::claim(a, a, a),
      atomic::load(a));
}
#endif

#ifdef kernel_Kernel_h
#include "kernel/Kernel.h"
using namespace hitstream;
struct Idle {
  static constexpr const char* kName = "Idle";
  void onHost(const hitstream::KernelContext&) const {}
};
void USE(EventStatus status) {
  const KernelContext context{.status = &status, .launchNumber = 1};
  context.overflow(Room{.size = 1, .id = 0}, 2);
  const KernelInfo& info = kernelInfo<Idle>();
  static_assert(HostKernel<Idle> && !DeviceKernel<Idle>);
  use(context.abandoned(), status.overflowed, status.needed[kMaxCapacities - 1], KernelCall<Idle>{context, {}},
      info.name, info.callSize, info.threads, info.hostEntry, info.deviceEntry, info.givesWay);
}
#endif

#ifdef kernel_Math_h
#include "kernel/Math.h"
using namespace hitstream;
void USE(double x) {
  use(math::kPi, math::kSmallestNormal, math::kNotANumber, math::atan2(x, x), math::log(x), math::asinh(x),
      math::oddReciprocalSeries<2>(x));
}
#endif

#ifdef kernel_Portable_h
#include "kernel/Portable.h"
HS_INLINE int both() { return 0; }
HS_DEVICE int onDevice() { return 0; }
HS_DEVICE_INLINE int inlined() { return 0; }
void USE() {
  HS_UNROLL
  for (int i = 0; i < 2; ++i) use(both(), onDevice(), inlined());
}
#endif

#ifdef kernel_Scalar_h
#include "kernel/Scalar.h"
using namespace hitstream;
void USE(float f, double d) {
  use(math::bitCast<int>(f), math::abs(f), math::abs(d), math::abs(1), math::sqrt(f), math::sqrt(d),
      math::select(true, d, d), math::isFinite(f), math::lowestBit(1), math::countBits(1), math::choose(true, f, f),
      math::min(f, f), math::max(f, f), math::truncate(f), math::kFractionMask, math::kBitsOfOne, math::mantissa(d),
      math::exponent(d));
}
#endif

#ifdef kernel_Scratch_h
#include "kernel/Scratch.h"
using namespace hitstream;
void USE() { use(threadScratch<int>()); }
#endif

#ifdef kernel_Team_h
#include "kernel/Team.h"
using namespace hitstream;
void USE(std::uint32_t* starts) {
  const HostTeam team;
  const auto any = [](auto...) { return true; };
  team.forEach(1, any);
  use(team.select<2>(1, any, any), team.starts<1>(starts, any), team.leads());
}
#endif

#ifdef kernel_Views_h
#include "kernel/Views.h"
using namespace hitstream;
void USE(std::uint32_t* p) {
  Span<std::uint32_t> s(p, 1);
  List<Span<std::uint32_t>::Element> l(p, p, 1);
  l.resize(1);
  s.visit([](auto&) {});
  l.visit([](auto&) {});
  use(Span<const std::uint32_t>(s), s.data(), s.size(), s[0], s.begin(), s.end(), viewOf(std::vector<int>()), l.data(),
      l.counter(), l.capacity(), l.size(), l[0], l.begin(), l.end());
}
#endif

#ifdef pixel_BeamSpot_h
#include "pixel/BeamSpot.h"
using namespace hitstream::pixel;
void USE() {
  const BeamSpot b = BeamSpot::read(BeamSpot::kFileName);
  use(Vector3(b.position).z, b.sigmaZ, b.widthX, b.widthY);
}
#endif

#ifdef pixel_CablingMap_h
#include "pixel/CablingMap.h"
using namespace hitstream::pixel;
void USE() {
  const Channel c = CablingMap::read(CablingMap::kFileName).channels[0];
  use(Channel::kUnconnected, c.detectorId, c.module, c.rocPosition, c.masked, c.skipped, c.connected());
}
#endif

#ifdef pixel_Clusters_h
#include "pixel/Clusters.h"
using namespace hitstream::pixel;
void USE(Clusters all) {
  const Cluster c = all.clusters[0];
  const ClusterCounts n = all.counts[0];
  all.visit([](auto&) {});
  use(c.module, c.firstRow, c.lastRow, c.firstColumn, c.lastColumn, c.charge, c.firstDigi, c.firstRowCharge,
      c.lastRowCharge, c.firstColumnCharge, c.lastColumnCharge, n.modules, n.digis, n.clusters, all.moduleStart);
}
#endif

#ifdef pixel_Digis_h
#include "pixel/Digis.h"
using namespace hitstream::pixel;
void USE(Digis all) {
  const Digi d = all.digis[0];
  const WordError e = all.errors[0];
  all.visit([](auto&) {});
  use(Digi::kNoModule, d.module, d.row, d.column, d.charge, d.valid(), WordError::kNoDetector, e.position, e.word,
      e.detectorId, e.fedId, e.type);
}
#endif

#ifdef pixel_ExpectedCounts_h
#include "pixel/ExpectedCounts.h"
using namespace hitstream::pixel;
void USE() {
  const std::vector<EventCounts> all = readExpectedCounts("directory", 1);
  writeExpectedCounts("directory", all);
  use(all[0] == EventCounts{.modules = 1, .digis = 2, .clusters = 3, .tracks = 4, .vertices = 5},
      EventStatusCode::Reconstructed, EventStatusCode::Refused);
}
#endif

#ifdef pixel_FedFormat_h
#include "pixel/FedFormat.h"
using namespace hitstream::pixel;
void USE() {
  const FedHeader h{FedHeader::kMarker};
  const FedTrailer t{FedTrailer::kMarker};
  const PayloadWord w{PayloadWord::kFirstErrorCode};
  const RocPixel p = w.pixel(true);
  use(kFirstFed, kFeds, kMaxFedId, kLinksPerFed, kRocsPerLink, kChannelsPerFed, channelIndex(0, 1, 1), h.hasMarker(),
      h.fedId(), h.continues(), t.hasMarker(), t.length(), t.continues(), t.crcError(), w.link(), w.roc(), w.adc(),
      p.row, p.column, p.valid(), kErrorTypes, describe(ErrorType::InvalidRoc));
}
#endif

#ifdef pixel_FedList_h
#include "pixel/FedList.h"
using namespace hitstream::pixel;
void USE() { use(FedList::read(FedList::kFileName).ids); }
#endif

#ifdef pixel_FileNames_h
#include "pixel/FileNames.h"
using namespace hitstream::pixel;
void USE() {
  use(kClusterCountsFileName, kTrackCountsFileName, kVertexCountsFileName, kCountFileNames, kEventsTableName,
      kHitsTableName, kTracksTableName, kVerticesTableName, kCsvFileNames);
}
#endif

#ifdef pixel_Fragment_h
#include "pixel/Fragment.h"
using namespace hitstream::pixel;
void USE() {
  FragmentErrors errors;
  use(payloadOf(1200, {}, errors), errors[0] == FragmentError{.fedId = 1200, .type = ErrorType::CrcFlag});
}
#endif

#ifdef pixel_Gains_h
#include "pixel/Gains.h"
using namespace hitstream::pixel;
void USE() {
  const Gains g = Gains::read(Gains::kFileName);
  const GainCodes c = g.at(0, 0, 0);
  const GainScale s = g.scale;
  const GainRange r = g.modules[0];
  use(g.codes, c.gain, c.pedestal, s.usable(c), s.gain(c), s.pedestal(c), s.rowsPerCode, r.first, r.perColumn);
}
#endif

#ifdef pixel_Geometry_h
#include "pixel/Geometry.h"
using namespace hitstream::pixel;
void USE() {
  const Geometry g = Geometry::read(Geometry::kFileName);
  Geometry::View v = g.view();
  const ModuleGeometry m = g.modules[0];
  const AxisResponse a = m.x;
  const Ladder l = g.ladders[kLadders - 1];
  v.visit([](auto&) {});
  use(Vector3{.x = 1, .y = 2, .z = 3}, g.layerStart, g.positiveDiskZ, g.negativeDiskZ, v.modules, v.layerStart,
      v.ladders, m.y, m.axisX, m.axisY, m.axisZ, m.centre, m.thickness, m.originZ, m.detectorId, a.pitch,
      a.lorentzShift, a.lorentzWidth, a.origin, a.errorLong, a.errorSingle, a.errorBig, l.centre, l.lowestZ,
      l.highestZ);
}
#endif

#ifdef pixel_Hits_h
#include "pixel/Hits.h"
using namespace hitstream::pixel;
void USE(Hits hits) {
  const HitPosition p = hits.positions[0] = hitPosition(1, 2, 3);
  const HitShape s = hits.shapes[0];
  const HitLocal l = hits.locals[0];
  hits.visit([](auto&) {});
  use(kHitBits, kMaxHits, kAzimuthTurn, integerAzimuth(p.x, p.y), p.z, p.r, s.module, s.phi, s.sizeX, s.sizeY, l.x, l.y,
      l.varianceX, l.varianceY, hits.charges, hits.layerStart, hits.id, hits.size(), hits.capacity());
}
#endif

#ifdef pixel_HitsFile_h
#include "pixel/HitsFile.h"
using namespace hitstream::pixel;
void USE(const Geometry& geometry) {
  const HitsFile::Detector detector{geometry, [](std::uint64_t) { return Vector3{}; }, 1};
  const HitsFile file = HitsFile::parse("name", {}, detector);
  const HitsFile::Event& event = file.events[0];
  const HitsFile::Hit hit = event.hits[0];
  use(file.ignoredColumns, file.renumbered, event.number, hit.position, hit.local, hit.shape, hit.charge);
}
#endif

#ifdef pixel_InputStream_h
#include "pixel/InputStream.h"
using namespace hitstream::pixel;
void USE(const std::atomic<bool>& cancel) {
  InputStream s(std::string(kStandardInput), &cancel);
  std::vector<FrameStart> frames{{.stored = 0, .plain = 0}};
  s.readStored(0, {});
  s.restart(frames[0]);
  s.listFrames(frames);
  use(ReadCancelled(), InputStream::isPipe(""), s.compressed(), s.isPlainFile(), s.storedSize(), s.read({}),
      s.vouchesFor(0), s.endedInFrame());
}
#endif

#ifdef pixel_Lineage_h
#include "pixel/Lineage.h"
using namespace hitstream::pixel;
void USE() {
  checkLineage(Tracks{}, Hits{});
  checkLineage(Vertices{}, Tracks{});
  use(vertexOfEachTrack(Vertices{}, Tracks{}));
}
#endif

#ifdef pixel_Nominal_h
#include "pixel/Nominal.h"
using namespace hitstream::pixel;
void USE() { use(kNominalField, ChargeScale(kLayer1ChargeScale).electronsPerUnit, kOuterChargeScale.offset); }
#endif

#ifdef pixel_Prefetcher_h
#include "pixel/Prefetcher.h"
using namespace hitstream::pixel;
void USE(const InputStream& file) {
  const Block block = BlockPool().take(BlockPool::kBlockBytes);
  Prefetcher p(file, BlockPool(), 1);
  p.seek(0);
  p.setHorizon(0);
  const Prefetcher::Chunk chunk = p.next();
  use(kChunkBytes, kHeadroomBytes, block.memory, block.size, chunk.block, chunk.bytes);
}
#endif

#ifdef pixel_RawFile_h
#include "pixel/RawFile.h"
using namespace hitstream::pixel;
void USE(hitstream::ByteReader& reader) {
  const RawEvent event = RawEvent::read(reader, 1);
  event.forEachFragment([](unsigned, std::span<const std::byte>) {});
  use(framingFault(1, 2), event.bytes(), event.hasFragments(), RawFile(kRawFileName).events());
}
#endif

#ifdef pixel_RawIndex_h
#include "pixel/RawIndex.h"
using namespace hitstream::pixel;
void USE() {
  const RawIndex i = RawIndex::build("name", ReaderOptions{});
  i.save();
  use(RawIndex::sidecarOf(""), RawIndex::isSidecar(""), RawIndex::load(""), i.events(), i.offset(0), i.frames(),
      FrameStart(i.frameOf(0)), i.fault());
}
#endif

#ifdef pixel_RawReader_h
#include "pixel/RawReader.h"
using namespace hitstream::pixel;
void USE() {
  RawReader r("name", ReaderOptions{.threads = 1, .cancel = nullptr, .pool = BlockPool()});
  const HeldEvent held = *r.next();
  r.seek(0, FrameStart{});
  r.setHorizon(0);
  use(kMaxStreamedEventBytes, held.event, held.memory, r.atEnd(), r.offset(), r.suspects(), r.stream());
}
#endif

#ifdef pixel_Topology_h
#include "pixel/Topology.h"
using namespace hitstream::pixel;
void USE() {
  const DetectorId id{0};
  const RocPlacement p = placeRoc(id, 0);
  use(kModules, kLayers, kBarrelLayers, kLayer1Modules, kBarrelModules, kRocRows, kRocColumns, kRocsPerSide,
      kRocsPerModule, kRows, kColumns, RowAxis::kLast, RowAxis::kCentre, RowAxis::edge(0), ColumnAxis::kLast,
      ColumnAxis::kCentre, ColumnAxis::edge(0), id.isBarrel(), id.isLayer1(), id.isFlipped(), p.firstRow, p.rowStep,
      p.firstColumn, p.columnStep);
}
#endif

#ifdef pixel_Tracks_h
#include "pixel/Tracks.h"
using namespace hitstream::pixel;
void USE(Tracks t) {
  Ntuplet n = t.ntuplets[0];
  n.append(1);
  const TrackStatus s = t.statuses[0] = TrackStatus(Quality::Loose, TrackStatus::kNotFitted);
  const TrackFit f = t.fit(0);
  t.visit([](auto&) {});
  use(kMaxHitsPerTrack, n.size(), n[0], Quality::Bad, Quality::Duplicate, s.quality(), s.fit(), s.fitted(), f.phi,
      f.tip, f.signedPt, f.cotTheta, f.zip, f.eta, f.chi2, f.phiVariance, f.phiTip, f.phiInvPt, f.tipVariance,
      f.tipInvPt, f.invPtVariance, f.cotThetaVariance, f.cotThetaZip, f.zipVariance, f.pt(), f.charge(),
      SearchCounts{.connections = 1, .doublets = 2, .killed = 3}, t.fits, t.id, t.hitsId, t.size(), t.capacity(),
      t.quality(0), t.passes(0, 3, 1));
}
#endif

#ifdef pixel_Vertices_h
#include "pixel/Vertices.h"
using namespace hitstream::pixel;
void USE(Vertices all) {
  const Vertex v = all.vertices[0];
  const VertexTrack t = all.tracks[0];
  all.rank(0, 1);
  all.visit([](auto&) {});
  use(v.z, v.weight, v.chi2, v.ndof, v.sumPt2, VertexTrack::kNoise, VertexTrack::kOutlier, t.track, t.vertex,
      all.bySumPt2, all.tracksId, all.size());
}
#endif

#ifdef kernel_Elementary_inc
#include "kernel/Math.h"
namespace own {
using namespace hitstream::math;
#include "kernel/Elementary.inc"
}  // namespace own
void USE(double x) { use(own::atan2(x, x), own::log(x)); }
#endif

#ifdef kernel_Lanes_inc
#include <hwy/highway.h>
#include "kernel/Lanes.inc"
void USE() {
  forLanes(0, [](std::size_t) { keepScalar(); });
  use(kLanes, Floats(), bitsOf(Ints(), hn::FirstN(Ints(), 1)), maskOf(true));
}
#endif
