#include "cli/job.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <filesystem>

#include "cli/hints.h"
#include "cli/log.h"
#include "cli/process.h"
#include "cli/sources.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// How reports and messages speak of each kind of job.
struct Wording {
  std::string_view operation;
  std::string_view done;
  std::string_view unit;  // of a device's work
  std::string_view products;
};

const Wording& wording_of(Job::Kind kind) {
  static constexpr std::array<Wording, 4> all = {{{"sign", "signed", "signature", "the signatures"},
                                                  {"verify", "verified", "signature", "the results"},
                                                  {"encaps", "encapsulated", "secret", "the secrets"},
                                                  {"decaps", "decapsulated", "secret", "the secrets"}}};
  return all[static_cast<size_t>(kind)];
}

// "NAME: REASON", as verify prints it and as sign logs it.
std::string describe(const Label& label, const Failure& failure) {
  if (label.path.empty() && label.line == 0) return failure.reason;
  if (label.path.empty()) {
    const std::string id = label.id.empty() ? "" : fmt::format(" (id {})", label.id.substr(0, 200));
    return fmt::format("line {}: {}{}", label.line, failure.reason, id);
  }
  const bool listed = label.line != 0 && failure.status == Status::Error;
  return fmt::format("{}: {}{}", label.path, failure.reason, listed ? fmt::format(" (line {})", label.line) : "");
}

}  // namespace

void Job::Timer::next(Stage stage) {
  const auto now = std::chrono::steady_clock::now();
  job_.stage_nanoseconds_[static_cast<size_t>(stage_)] += std::chrono::nanoseconds(now - start_).count();
  stage_ = stage;
  start_ = now;
}

Job::Job(Kind kind, const JobOptions& options) : kind_(kind), options_(options) {
  startup_.emplace(*this, Stage::Startup);
}

ExitStatus Job::run(Kind kind, const JobOptions& options, const std::function<void(Job&)>& body) {
  Job job(kind, options);
  job.guard_named_files();
  if (options.report) job.check_report_can_be_written();
  job.attempt([&] {
    job.guard_.enforce();
    job.devices_.emplace(options.devices, log::warning);
    body(job);
    if (job.records_) job.commit_records();
  });
  job.progress_ = {};
  job.startup_.reset();
  if (job.records_) job.attempt([&] { job.records_->keep_partial(); });
  job.records_.reset();

  const Report report = job.report();
  if (options.report && job.guard_.may_write(*options.report)) {
    job.attempt([&] {
      Output::write_whole(*options.report, options.report->ends_with(".md") ? to_markdown(report) : to_json(report));
    });
  }
  job.summarise(report);
  return job.status();
}

void Job::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& exception) {
    progress_ = {};
    log::error(exception);
    in_trouble_ = true;
  }
}

void Job::guard_named_files() {
  const JobOptions& o = options_;
  if (o.report) guard_.add_output(*o.report, "the report");
  const std::string products(wording_of(kind_).products);
  if (!verifying()) {
    const bool records = o.stream() || kind_ == Kind::Encaps;
    const OptionalText& named = o.signatures ? o.signatures : o.bundle ? o.bundle : o.output;
    if (named) guard_.add_output(*named, o.bundle ? "the bundle" : products);
    if (named && *named != "-" && (o.signatures || records)) guard_.add_output(*named + ".partial", "unfinished work");
    if (!named && (records || o.files == std::vector<std::string>{"-"})) guard_.add_output("-", products);
  }
  if (o.json || verifying()) guard_.add_output("-", "the results");

  if (verifying() && o.signatures) guard_.add_input(*o.signatures, "the signature list");
  if (verifying() && o.bundle) guard_.add_input(*o.bundle, "the bundle");
  if (verifying() && o.output) guard_.add_input(*o.output, "the signature");
  if (o.batch) guard_.add_input(*o.batch, "the manifest");
  if (o.stream()) guard_.add_input(*o.stream(), "the input");
  if (o.sums) guard_.add_input(*o.sums, "the checksum list");
  if (o.sums && !o.output) guard_.add_input(*o.sums + ".sig", "the signature");
  for (const std::string& file : o.files) {
    guard_.add_input(file == "-" ? file : (std::filesystem::path(o.root.value_or("")) / file).native(), "an item");
  }
  guard_sources(guard_, o.keys.sources, signing() || kind_ == Kind::Decaps ? ".key" : ".pub");
  guard_sources(guard_, o.required_keys, ".pub");
  if (o.expect_key) guard_sources(guard_, {*o.expect_key}, ".pub");
  guard_passphrase(guard_, o.keys.passphrase);
}

// Found out now, not after an hour's work.
void Job::check_report_can_be_written() const {
  const std::string& path = *options_.report;
  if (const auto status = status_of(path); status && S_ISDIR(status->st_mode)) {
    throw RequestError(fmt::format("cannot write the report to {}: it is a directory", path));
  }
  if (!Output::is_live(path) && access(std::filesystem::path(resolved_path(path)).parent_path().c_str(), W_OK) != 0) {
    throw system_error("cannot write the report to " + path);
  }
}

void Job::begin() {
  if (!startup_) return;
  guard_.enforce();
  startup_.reset();
  catch_interrupts();
  if (log::shows_progress()) progress_ = std::jthread([this](const std::stop_token& stop) { show_progress(stop); });
}

void Job::write_records_to(const std::string& path, Output::Readers readers) {
  begin();
  records_.emplace(path, readers);
}

void Job::commit_records() {
  const Timer timer(*this, Stage::Write);
  if (count(Status::Ok) > 0 || !records_->replaces_a_file()) {
    records_->commit();
  } else {
    log::warning(fmt::format("nothing was {}, so the older output is left as it was", wording_of(kind_).done));
  }
  records_.reset();
}

void Job::passed(Results& results, const Label& label, std::string_view key_id) const {
  ++results.counts[static_cast<size_t>(Status::Ok)];
  if (options_.json) RecordWriter(results.verdicts, label).word("status", "ok").word("key_id", key_id).end();
}

void Job::failed(Results& results, const Label& label, const Failure& failure) const {
  const bool lacks_file_to_sign = signing() && !options_.add && failure.status == Status::Missing;
  const Status status = lacks_file_to_sign ? Status::Error : failure.status;
  ++results.counts[static_cast<size_t>(status)];
  if (records_) RecordWriter(results.signatures, label).text("error", failure.reason).end();
  if (options_.json) {
    const std::string_view name = status_names[static_cast<size_t>(status)];
    RecordWriter(results.verdicts, label).word("status", name).text("reason", failure.reason).end();
  } else if (verifying()) {
    results.verdicts += printable(describe(label, failure)) + '\n';
  }
  if (!verifying()) {
    const OptionalText& list = options_.batch ? options_.batch : options_.stream();
    const std::string source = label.path.empty() && list ? input_name(*list) + ": " : "";
    results.complaints.push_back({status, source + describe(label, {status, failure.reason}), failure.hint});
  } else if (!in_words(failure.hint).empty()) {
    results.complaints.push_back({status, "", failure.hint});
  }
}

void Job::deliver(Results& results, std::optional<double> fraction_done) {
  const Timer timer(*this, Stage::Write);
  if (records_) records_->write(results.signatures.view());
  for (size_t status = 0; status < counts_.size(); ++status) {
    counts_[status] += results.counts[status];
    total_ += std::exchange(results.counts[status], 0);
  }
  bytes_ += std::exchange(results.bytes, 0);
  if (fraction_done) fraction_done_ = *fraction_done;
  print(results.verdicts.view());
  for (const Failure& complaint : results.complaints) log::error(complaint.reason, in_words(complaint.hint));
  results.signatures.truncate(0);
  results.verdicts.truncate(0);
  results.complaints.clear();
}

void Job::fail_now(const Label& label, const Failure& failure) {
  Results results;
  failed(results, label, failure);
  deliver(results);
}

void Job::sign(Batcher& batcher, const Devices::Device& device, SignOptions options) {
  devices_->run(device, batcher.algorithms(), batcher.size(),
                [&](Backend& backend) { batcher.sign(backend, options); });
}

void Job::verify(Batcher& batcher, const Devices::Device& device) {
  devices_->run(device, batcher.algorithms(), batcher.size(), [&](Backend& backend) { batcher.verify(backend); });
}

double Job::seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

std::string_view Job::noun() const {
  if (kind_ == Kind::Encaps) return "secret";
  return options_.jsonl ? "record" : options_.lines ? "line" : "file";
}

void Job::show_progress(const std::stop_token& stop) const {
  constexpr int bar_width = 24;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any tick;
  while (!tick.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); })) {
    const double fraction = fraction_done_;
    const std::string bar =
        fraction < 0 ? ""
                     : fmt::format("[{:-<{}}] {:3.0f}%  ", std::string(static_cast<size_t>(fraction * bar_width), '#'),
                                   bar_width, 100 * fraction);
    log::progress(
        fmt::format("{}{}, {:.0f} a second", bar, counted(total_, noun()), static_cast<double>(total_) / seconds()));
  }
  log::progress("");
}

Report Job::report() const {
  Report report{std::string(wording_of(kind_).operation), algorithm_, count(Status::Ok), failures(), bytes_, seconds()};
  const bool shown = devices_ && (options_.report || log::is_verbose());  // the CPU's model is slow to read
  for (const Devices::Usage& usage : shown ? devices_->usage() : std::vector<Devices::Usage>()) {
    report.devices.push_back({usage.info.name, usage.info.model, usage.items});
  }
  for (size_t i = 0; i < stage_names.size(); ++i) report.stages[i] = static_cast<double>(stage_nanoseconds_[i]) / 1e9;
  return report;
}

void Job::summarise(const Report& report) const {
  if (total_ == 0 && in_trouble_) return;
  if (total_ == 0 && !may_be_empty_)
    return log::error(signing() ? "there is no file to sign" : "there is nothing to verify");
  for (const Report::Device& device : report.devices) {
    log::detail(fmt::format("{} ({}): {}", device.name, device.model, counted(device.items, wording_of(kind_).unit)));
  }
  for (size_t i = 0; i < stage_names.size(); ++i)
    log::detail(fmt::format("{}: {:.3f} s", stage_names[i], report.stages[i]));

  std::string text = signing() && options_.bundle ? "hashed " : std::string(wording_of(kind_).done) + " ";
  if (report.failed > 0) text += fmt::format("{} of ", report.ok);
  text += fmt::format("{} in {:.2f} s", counted(total_, noun()), report.seconds);
  for (size_t status = 1; status < counts_.size(); ++status) {
    if (counts_[status] == 0) continue;
    const bool errors = static_cast<Status>(status) == Status::Error;
    text += ", " +
            (errors ? counted(counts_[status], "error") : fmt::format("{} {}", counts_[status], status_names[status]));
  }
  log::info(text + summary_ + (in_trouble_ ? "; the job did not finish" : ""));
}

ExitStatus Job::status() const {
  if (count(Status::Invalid) > 0) return Mismatch;
  if (in_trouble_ || count(Status::Error) > 0) return Trouble;
  return failures() > 0 || (total_ == 0 && !may_be_empty_) ? Incomplete : Success;
}

}  // namespace pqsign
