// A cluster at one moment: its configuration, and what its commands printed then.
#pragma once

#include "io/input.hpp"
#include "ledger/timetable.hpp"
#include "slurm/accounting.hpp"
#include "slurm/reservation.hpp"
#include "slurm/select/room.hpp"

namespace rq::slurm {

/// A job that runs or waits, as scontrol lists it.
struct ListedJob {
  JobId id = 0;
  std::string user = {};
  /// For an array that waits, `array` has the tasks that are left.
  JobOptions options = {};
  JobId array = 0;
  Amount task = -1;
  Amount throttle = 0;
  Amount priority = 0;
  Time submit = 0;
  Time begin = 0;
  /// Since when it has aged; kForever if it does not yet.
  Time accrue = kForever;
  /// These are of one that runs.
  Time start = 0;
  Time end = 0;
  Allocation allocation = {};
  bool is_running = false;
};

struct Cluster {
  Config config;
  Accounting accounting = {};
  std::vector<Reservation> reservations = {};
  bool lists_reservations = false;
  std::vector<ListedJob> jobs = {};
  /// The highest, also of the jobs that have ended.
  JobId last_id = 0;
  /// The latest moment that the files show to have come, or 0.
  Time latest = 0;

  /// Of the configuration, the partitions, the reservations and the limits.
  Doubts all_doubts() const;
};

/// Whether the text is a slurm.conf, or a listing of nodes.
bool describes_a_cluster(const Input& input);

/// Each state file is told from its content, and their order does not matter. The warnings name
/// each setting that is not followed.
Cluster read_cluster(const Input& machine, std::span<const Input> state, Warnings& warnings);

}  // namespace rq::slurm
