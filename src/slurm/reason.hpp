// Why a job waits or is refused, in Slurm's words and in ours.
#pragma once

#include "base/error.hpp"

namespace rq::slurm {

struct Reason {
  /// As squeue or sbatch has it.
  std::string slurm;
  std::string text;
};

/// Slurm would not take the job.
class Rejection : public Error {
 public:
  Rejection(std::string slurm, const std::string& text) : Error(text), slurm_(std::move(slurm)) {}

  Reason reason() const { return {slurm_, what()}; }

 private:
  std::string slurm_;
};

}  // namespace rq::slurm
