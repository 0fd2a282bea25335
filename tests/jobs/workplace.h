// A directory in which a test runs whole jobs, with a catalogue of its own and no command line.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "engine/jobs/run/job.h"

namespace pqsign {

class Workplace : public testing::Test, private Listener {
 protected:
  explicit Workplace(const Catalogue& catalogue) : environment_{catalogue, *this, cancellation_} {}

  void SetUp() override { ASSERT_NE(mkdtemp(directory_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  std::string path(const std::string& name) const { return directory_ + "/" + name; }
  void write(const std::string& name, const std::string& text) const { std::ofstream(path(name)) << text; }

  Session& session() { return session_; }

  // Runs `job(verdicts)`, and keeps what went wrong for heard().
  Outcome hear(const std::function<Outcome(VerdictReader&)>& job) {
    FailureList verdicts;
    heard_.clear();
    Outcome outcome = job(verdicts);
    for (const Failure& failure : verdicts.failures()) heard_ += failure.reason + '\n';
    return outcome;
  }

  const std::string& heard() const { return heard_; }

 private:
  void job_failed(const std::exception& cause) override { heard_ += std::string(cause.what()) + '\n'; }

  std::string directory_ = std::filesystem::temp_directory_path() / "pqsign-test-XXXXXX";
  std::string heard_;
  Cancellation cancellation_;
  Environment environment_;
  Session session_{environment_, {.names = "cpu"}};
};

}  // namespace pqsign
