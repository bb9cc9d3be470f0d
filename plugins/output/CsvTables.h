#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "hitstream/phase1/ExpectedCounts.h"
#include "hitstream/phase1/FileNames.h"
#include "hitstream/tracker/Tracks.h"
#include "hitstream/tracker/Vertices.h"

namespace hitstream::pixel::csv {

struct Table {
  const char* file;
  const char* header;
};

inline constexpr std::array<Table, kCsvFileNames.size()> kTables{{
    {kEventsTableName, "event,modules,digis,clusters,tracks,good_tracks,vertices,status\n"},
    {kHitsTableName, "event,hit,module,x_local,y_local,x_local_var,y_local_var,x,y,z,iphi,charge,size_x,size_y\n"},
    {kTracksTableName,
     "event,track,quality,n_hits,hit0,hit1,hit2,hit3,hit4,pt,eta,phi,tip,zip,charge,chi2,phi_var,tip_var,inv_pt_var,"
     "cot_theta_var,zip_var,vertex\n"},
    {kVerticesTableName, "event,vertex,z,weight,chi2,ndof,sum_pt2\n"},
}};

/// One event's part of each of kTables.
using Rows = std::array<std::string, kTables.size()>;

/// Floats get the fewest digits that read back exactly.
Rows rowsOf(std::uint64_t event, const EventCounts& counts, const Hits& hits, const Tracks& tracks,
            const Vertices& vertices);

Rows rowsOfRefused(std::uint64_t event);

}  // namespace hitstream::pixel::csv
