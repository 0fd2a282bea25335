// Everything that goes to standard error. Any text is safe to pass: it is shown on one line, without control codes.
#pragma once

#include <exception>
#include <string>

#include "engine/core/base/hint.h"

namespace pqsign::log {

enum class Verbosity { Quiet, Normal, Verbose };

void set_verbosity(Verbosity verbosity);
bool is_verbose();

// How hints name options, for a front end that has other names than the command's. Call it before any thread starts.
void set_spelling(Spelling spelling);

void detail(const std::string& message);  // with -v only
void info(const std::string& message);
void warning(const std::string& message, const Hint& hint = {});
// A hint is shown once, however many errors share it.
void error(const std::string& message, const Hint& hint = {});
void error(const std::exception& exception);

// The progress line, which stands below the log on a terminal. An empty one takes it away.
bool shows_progress();
void progress(const std::string& line);

}  // namespace pqsign::log
