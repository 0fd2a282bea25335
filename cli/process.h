// What concerns the whole process: its set-up, its stacks, signals and core dumps.
#pragma once

#include <functional>

#include "engine/io/cancellation.h"

namespace pqsign {

// Tunes the libraries, makes a closed pipe or a file size limit an error of write(), and keeps files off the standard
// descriptors.
void prepare_process();

// The kernels keep large arrays on the stack. Whatever `ulimit -s` says, `work` and every new thread get room for them.
void run_with_full_stacks(const std::function<void()>& work);

// From here on no core dump is written, and only a privileged process can read this one's memory.
void forbid_core_dumps();

// From here on SIGINT, SIGTERM and SIGHUP do not kill. They request interruption(), and wake any call that is blocked.
void catch_interrupts();
const Cancellation& interruption();

// For a job that a signal has ended in the ordinary way, and whose own exit status matters more.
void forget_interrupt();

// Dies of the signal that was caught, if one was, so that the parent sees it.
void die_if_interrupted();

}  // namespace pqsign
