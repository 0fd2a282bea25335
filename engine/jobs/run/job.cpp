#include "engine/jobs/run/job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/session/signer.h"

namespace pqsign {

Job::Timer::~Timer() {
  next(stage_);
  for (size_t stage = 0; stage < nanoseconds_.size(); ++stage) {
    if (nanoseconds_[stage] != 0) job_.stage_nanoseconds_[stage] += nanoseconds_[stage];
  }
}

void Job::Timer::next(Stage stage) {
  const auto now = std::chrono::steady_clock::now();
  nanoseconds_[static_cast<size_t>(stage_)] += std::chrono::nanoseconds(now - start_).count();
  stage_ = stage;
  start_ = now;
}

Job::Job(std::string_view operation, Session& session, const JobSettings& settings)
    : operation_(operation),
      session_(session),
      environment_(session.environment()),
      settings_(settings),
      plan_(environment_, settings.force),
      ledger_(settings.verdicts) {
  if (session.has_devices()) earlier_usage_ = devices().usage();
  startup_.emplace(*this, Stage::Startup);
}

Outcome Job::run(std::string_view operation, Session& session, const JobSettings& settings,
                 const std::function<void(Job&)>& body) {
  Job job(operation, session, settings);
  PlannedOutput* report = nullptr;
  job.attempt([&] {
    if (settings.report) report = &job.plan_.add_output(*settings.report, report_kind(*settings.report));
    if (settings.verdicts.printing() != VerdictReader::Printing::Nothing) job.plan_.add_standard_output("the results");
    body(job);
    // A job with nothing to do has not begun. Its report still needs approval, and no other output will be written.
    job.plan_.drop_unapproved_but(report);
    job.begin();
    if (job.records_ != nullptr && job.records_->is_open()) job.commit_records();
    job.ledger_.close();
  });
  job.startup_.reset();
  job.attempt([&] { job.ledger_.release_verdicts(false); });
  if (job.records_ != nullptr) job.attempt([&] { job.abandon_records(); });
  if (report != nullptr) job.attempt([&] { job.write_report(*report); });
  job.environment_.listener.work_ends();
  return job.outcome();
}

// A report that cannot be written is both why the job failed and why there is no report, and that is said once.
void Job::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& exception) {
    ledger_.note_unfinished();
    if (std::exchange(last_failure_, exception.what()) != exception.what()) environment_.listener.job_failed(exception);
  }
}

const Keyring& Job::open_keys(const SigningKeySources& sources, const Mode& mode, const Envelope& envelope,
                              Session::Helpers helpers) {
  session_.open_keys(sources, helpers);
  const Keyring& keys = session_.keys().ring();
  set_algorithms(keys.algorithms());
  check_mode(mode, keys.algorithms(), envelope.keys_taken());
  check_signers(mode, session_.keys());
  return keys;
}

const Keyring& Job::open_policy(const Trust& trust, const Mode& mode, const Envelope& envelope) {
  session_.use_policy(std::make_shared<const Policy>(environment_, trust, envelope.keys_taken()));
  session_.policy().check_attainable(envelope.noun, envelope.most_signers, envelope.holds_values);
  const Keyring& keys = session_.policy().trusted();
  set_algorithms(keys.algorithms());
  check_mode(mode, keys.algorithms(), envelope.keys_taken());
  return session_.policy().given();
}

const Keyring& Job::open_policy_with_own_keys(const Trust& others, const Mode& mode, const Envelope& envelope) {
  const Keyring& own = session_.keys().ring();
  session_.use_policy(std::make_shared<const Policy>(environment_, own, others, envelope.keys_taken()));
  const Policy& policy = session_.policy();
  for (const KnownKey& key : own.keys()) {
    if (policy.revocation(key.id)) throw KeyError(fmt::format("the signing key {} is revoked", key.id));
    if (!others.file || policy.signer_of(key) != nullptr) continue;
    environment_.listener.warning(fmt::format("the signing key {} is not in {}, so its signatures will not count there",
                                              key.id, policy.file_name()),
                                  "'pqsign trust add' gives it to a signer");
  }
  if (others.requirements.quorum == Requirements::Quorum::UnlessOwnKeys) {
    policy.check_attainable("an item that is signed anew", 1, envelope.holds_values);
    if (!envelope.signs_within()) policy.check_can_stand_alone(own);
  }
  check_mode(mode, policy.trusted().algorithms(), envelope.keys_taken());
  return policy.given();
}

size_t Job::batch_size(const Devices::Device& device) const { return device.batch_size_for(algorithms_); }

void Job::begin() {
  if (!startup_) return;
  plan_.approve();
  devices();
  startup_.reset();
  environment_.listener.work_begins();
}

void Job::write_records_to(PlannedOutput& output, Records records) {
  begin();
  if (!output.is_open()) output.open();
  records_hold_ = records;
  records_ = &output;
}

void Job::failed(Page& page, const Label& label, const Failure& failure) const {
  ledger_.failed(page, label, failure);
  if (records_ != nullptr) write_error_record(page.records, label, failure.reason);
}

void Job::deliver(Page& page, std::optional<double> fraction_done) {
  const Timer timer(*this, Stage::Write);
  if (records_ != nullptr) records_->write(page.records.view());
  page.records.truncate(0);
  ledger_.enter(page);
  environment_.listener.progress(ledger_.outcome().total(), fraction_done);
}

void Job::commit_records() {
  const Timer timer(*this, Stage::Write);
  const Outcome& so_far = ledger_.outcome();
  const bool any_ok = so_far.count(Status::Ok) > 0;
  const bool loses_nothing = (records_hold_ == Records::Everything && any_ok) || !records_->replaces_content();
  if (so_far.failures() == 0 || loses_nothing) return records_->commit();
  environment_.listener.warning(
      fmt::format("{} item failed, so the older output is left as it was", any_ok ? "an" : "every"), {});
  abandon_records();
}

// Nothing but errors is not worth a file, which would stand in the way of the next run.
void Job::abandon_records() {
  const Outcome& so_far = ledger_.outcome();
  so_far.failures() > 0 && so_far.count(Status::Ok) == 0 ? records_->discard() : records_->abandon();
}

void Job::write_report(PlannedOutput& output) {
  if (!plan_.approve_alone(output)) return;
  const Report report = outcome().report;
  environment_.listener.before_results();
  output.write_whole(report_text(output.path(), report));
}

std::vector<Report::Device> Job::device_usage() const {
  const std::vector<Devices::Usage> usage = session_.devices().usage();
  std::vector<Report::Device> devices(usage.size());
  for (size_t i = 0; i < usage.size(); ++i) {
    const size_t earlier = i < earlier_usage_.size() ? earlier_usage_[i].items : 0;
    devices[i] = {usage[i].info.name, usage[i].info.model, usage[i].items - earlier};
  }
  return devices;
}

Outcome Job::outcome() const {
  Outcome outcome = ledger_.outcome();
  std::vector<std::string_view> names;
  for (const Algorithm* algorithm : environment_.algorithms) {
    if (std::ranges::count(algorithms_, algorithm) > 0) names.push_back(algorithm->name);
  }
  Report& report = outcome.report;
  report = {.operation = std::string(operation_),
            .alg = fmt::format("{}", fmt::join(names, ",")),
            .status = static_cast<int>(outcome.exit_status()),
            .policy_met = outcome.policy_met,
            .ok = outcome.unwritten ? 0 : outcome.count(Status::Ok),
            .failed = outcome.unwritten ? outcome.total() : outcome.failures(),
            .not_checked = outcome.missing_files.count + outcome.extra_files.count + outcome.passed_over,
            .bytes = ledger_.bytes(),
            .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count()};
  const bool wants_devices =
      settings_.report || environment_.listener.wants_details();  // a CPU's model is slow to read
  if (wants_devices && session_.has_devices()) report.devices = device_usage();
  for (size_t i = 0; i < stage_names.size(); ++i) {
    report.stages[i] = std::chrono::duration<double>(std::chrono::nanoseconds(stage_nanoseconds_[i])).count();
  }
  return outcome;
}

}  // namespace pqsign
