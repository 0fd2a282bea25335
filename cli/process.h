// What concerns the whole process: its set-up, signals and core dumps.
#pragma once

#include "engine/core/error.h"

namespace pqsign {

// Tunes the libraries, makes a closed pipe or a file size limit an error of write(), and keeps files off the standard
// descriptors.
void prepare_process();

// From here on no core dump is written, and only a privileged process can read this one's memory.
void forbid_core_dumps();

// From here on the first SIGINT, SIGTERM or SIGHUP asks the job to stop, and a second one kills it.
void catch_interrupts();

bool interrupted();

// Not an Error, which could be taken for the failure of one item.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

// Dies of the signal that was caught, if one was, so that the parent sees it.
void die_if_interrupted();

}  // namespace pqsign
