// The Open MPI implementation of the process group. No other file depends on MPI.
#if FALCONET_MPI
#include <mpi.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <thread>

#include "falconet/core/base/error.h"
#include "falconet/train/distributed/team.h"

namespace falconet {
namespace {

#if FALCONET_MPI
/// MPI's default error handler aborts the job with a message, so return codes are not checked.
class MpiTeam final : public Team {
 public:
  MpiTeam() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    require(provided >= MPI_THREAD_SERIALIZED,
            "this Open MPI does not support MPI_THREAD_SERIALIZED");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size_);
    MPI_Comm local_communicator = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                        &local_communicator);
    MPI_Comm_size(local_communicator, &local_world_size_);
    MPI_Comm_free(&local_communicator);
  }

  /// A failing rank exits without waiting for the other ranks, which mpirun then terminates.
  ~MpiTeam() override {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  MpiTeam(const MpiTeam&) = delete;
  MpiTeam& operator=(const MpiTeam&) = delete;

  int rank() const override { return rank_; }
  int world_size() const override { return world_size_; }
  int local_world_size() const override { return local_world_size_; }

  void all_reduce_sum(std::span<float> values) override {
    for_each_chunk(values, [](float* chunk, int count) {
      MPI_Allreduce(MPI_IN_PLACE, chunk, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    });
  }

  void broadcast(std::span<std::byte> bytes) override {
    for_each_chunk(bytes, [](std::byte* chunk, int count) {
      MPI_Bcast(chunk, count, MPI_BYTE, 0, MPI_COMM_WORLD);
    });
  }

 private:
  /// MPI's collectives busy-wait, which would take a core from the backward pass or from rank 0's
  /// evaluation. So each collective is preceded by this barrier, which polls with a backoff.
  static void wait_at_barrier() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_complete = 0, backoff_microseconds = 0; is_complete == 0;
         MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE)) {
      std::this_thread::sleep_for(std::chrono::microseconds(backoff_microseconds));
      backoff_microseconds = std::min(backoff_microseconds + 10, 500);
    }
  }

  /// Splits `items` into chunks, because MPI's element counts are of type int.
  template <class T, class Collective>
  static void for_each_chunk(std::span<T> items, const Collective& collective) {
    constexpr size_t kMaxChunkSize = size_t{1} << 28;
    wait_at_barrier();
    for (size_t offset = 0; offset < items.size(); offset += kMaxChunkSize)
      collective(&items[offset], static_cast<int>(std::min(kMaxChunkSize, items.size() - offset)));
  }

  int rank_ = 0;
  int world_size_ = 1;
  int local_world_size_ = 1;
};
#endif

}  // namespace

std::unique_ptr<Team> join_team() {
  const char* world_size = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (world_size == nullptr || std::string_view(world_size) == "1") return std::make_unique<Team>();
#if FALCONET_MPI
  return std::make_unique<MpiTeam>();
#else
  fail("mpirun started {} processes, but this Falconet was built without Open MPI", world_size);
#endif
}

}  // namespace falconet
