// Every call to MPI. A failed one ends all ranks, by MPI's default.

#include <mpi.h>

#include <list>
#include <memory>

#include "hitstream/ranges/Network.h"

namespace hitstream {
namespace {

constexpr int kTag = 0;

NodePlace placeIn(MPI_Comm group) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(group, &rank);
  MPI_Comm_size(group, &ranks);
  return {static_cast<unsigned>(rank), static_cast<unsigned>(ranks)};
}

class MpiNetwork final : public Network {
 public:
  MpiNetwork() : world_(placeIn(MPI_COMM_WORLD)), node_(MpiNetwork::placeAmongAlike(0)) {}

  ~MpiNetwork() override {
    for (Outgoing& letter : outgoing_) MPI_Wait(&letter.request, MPI_STATUS_IGNORE);
    MPI_Finalize();
  }

  unsigned rank() const override { return world_.rank; }
  unsigned ranks() const override { return world_.ranks; }
  NodePlace nodePlace() const override { return node_; }

  NodePlace placeAmongAlike(std::uint32_t key) override {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm alike = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_split(node, static_cast<int>(key >> 1), 0, &alike);
    const NodePlace place = placeIn(alike);
    MPI_Comm_free(&alike);
    MPI_Comm_free(&node);
    return place;
  }

  void send(unsigned to, std::string bytes) override {
    Outgoing& letter = outgoing_.emplace_back(Outgoing{std::move(bytes)});
    MPI_Isend(letter.bytes.data(), static_cast<int>(letter.bytes.size()), MPI_BYTE, static_cast<int>(to), kTag,
              MPI_COMM_WORLD, &letter.request);
  }

  std::optional<Letter> receive() override {
    outgoing_.remove_if([](Outgoing& letter) {
      int gone = 0;
      MPI_Test(&letter.request, &gone, MPI_STATUS_IGNORE);
      return gone != 0;
    });
    MPI_Status status;
    int found = 0;
    // Open MPI looks at the wire only after a probe has failed.
    for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
      MPI_Iprobe(MPI_ANY_SOURCE, kTag, MPI_COMM_WORLD, &found, &status);
    }
    if (found == 0) return std::nullopt;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Letter letter{static_cast<unsigned>(status.MPI_SOURCE), std::string(static_cast<std::size_t>(size), '\0')};
    MPI_Recv(letter.bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, kTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return letter;
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  struct Outgoing {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  NodePlace world_;
  NodePlace node_;
  std::list<Outgoing> outgoing_;
};

}  // namespace
}  // namespace hitstream

hitstream::Network* hitstreamJoinMpi() {
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
  if (granted >= MPI_THREAD_SERIALIZED) return std::make_unique<hitstream::MpiNetwork>().release();
  MPI_Finalize();
  return nullptr;
}
