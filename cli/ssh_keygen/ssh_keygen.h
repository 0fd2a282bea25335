// What pqsign does under the name pqsign-ssh-keygen: the -Y commands of ssh-keygen, as git gives them.
#pragma once

#include "engine/jobs/requests/options.h"

namespace pqsign {

bool is_called_as_ssh_keygen(std::string_view program_path);

// Gives the exit status, or throws Error.
int run_as_ssh_keygen(const Words& words);

}  // namespace pqsign
