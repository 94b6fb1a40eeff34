// What sacctmgr and sshare print.
#pragma once

#include "slurm/accounting.hpp"
#include "slurm/read/record.hpp"

namespace rq::slurm {

/// `sacctmgr dump`
void read_account_dump(const Input& input, Accounting& accounting);
/// `sacctmgr show qos`
void read_qos_table(const Input& input, Accounting& accounting, Warnings& warnings);
/// `sshare -a`. It comes after the dump, whose associations it adds to.
void read_shares(const Input& input, Accounting& accounting, Warnings& warnings);

}  // namespace rq::slurm
