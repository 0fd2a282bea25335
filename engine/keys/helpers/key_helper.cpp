#include "engine/keys/helpers/key_helper.h"

#include <fmt/core.h>

#include "engine/core/base/threads.h"

namespace pqsign {
namespace {

using namespace std::chrono_literals;

constexpr auto between_checks = 100ms;  // of the clock, and for an interruption
constexpr auto after_interruption = 1s;
constexpr auto to_exit_when_done = 5s;
constexpr auto to_exit_after_fault = 500ms;

// Requests are encoded only as the helper reads them.
constexpr size_t most_bytes_unsent = size_t{64} << 10;

const char* const see_protocol = "pqsign-keys(7) gives the protocol; a helper's own messages belong on standard error";

}  // namespace

KeyHelper::KeyHelper(const Environment& environment, Launch launch)
    : environment_(environment),
      launch_(std::move(launch)),
      name_(last_part(launch_.program)),
      child_(launch_.program, launch_.withheld),
      channel_(child_, helper::longest_answer) {
  helper::write(channel_.outgoing(), launch_.greeting);
  try {
    await_introduction();
    talker_ = start_thread("to talk to " + name_, [this] { converse(); });
  } catch (const Error&) {
    child_.end(to_exit_after_fault);
    throw;
  }
}

KeyHelper::~KeyHelper() { join(); }

// The next line, if one has come.
template <class Parse>
auto KeyHelper::next(Parse parse) {
  try {
    const std::optional<std::string_view> line = channel_.take_line();
    return line ? std::optional((reader_.*parse)(*line)) : std::nullopt;
  } catch (const Error& error) {
    fail(fmt::format("wrote a line that is no answer: {}", error.what()), see_protocol);
  }
}

void KeyHelper::await_introduction() {
  const Clock::time_point deadline = Clock::now() + launch_.timeout;
  std::optional<helper::Introduction> introduction;
  while (!(introduction = next(&helper::Reader::introduction))) {
    environment_.cancellation.throw_if_requested();
    if (channel_.ended()) fail_for_ending();
    if (Clock::now() > deadline) fail_for_silence();
    channel_.pump(between_checks);
  }
  if (introduction->error) fail("cannot use the key: " + without_pin(*introduction->error));
  introduction_ = std::move(*introduction);
}

std::optional<Error> KeyHelper::exchange(std::span<Exchange> exchanges) {
  size_t unanswered = exchanges.size();
  std::unique_lock lock(mutex_);
  if (finishing_) throw std::logic_error("a key helper was used after finish()");
  if (failure_) return failure_;
  for (Exchange& each : exchanges) queue_.push_back({&each, &unanswered});
  channel_.wake();
  answered_.wait(lock, [&] { return unanswered == 0 || failure_; });
  return unanswered == 0 ? std::nullopt : failure_;
}

void KeyHelper::abandon(const Error& fault) {
  const std::lock_guard lock(mutex_);
  if (!abandoned_) abandoned_ = fault;
  channel_.wake();
}

void KeyHelper::finish() {
  join();
  if (failure_) throw Error(*failure_);
}

void KeyHelper::join() {
  if (!talker_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  channel_.wake();
  talker_.join();
}

void KeyHelper::converse() {
  const auto give_up = [this](const Error& error) {
    {
      const std::lock_guard lock(mutex_);
      failure_ = error;
    }
    answered_.notify_all();
    child_.end(to_exit_after_fault);
  };
  try {
    receive_answers();  // any that came with the introduction, and so before a request
    while (send_requests()) {
      channel_.pump(between_checks);
      receive_answers();
      check_time();
    }
    part();
  } catch (const Error& error) {
    give_up(error);
  } catch (const std::exception& exception) {
    give_up(SystemError(fmt::format("cannot talk to {}: {}", name_, exception.what())));
  }
}

// False if there will be no more.
bool KeyHelper::send_requests() {
  while (in_flight_.size() < introduction_.max_in_flight && channel_.outgoing().size() < most_bytes_unsent) {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) break;
    if (in_flight_.empty()) silent_since_ = Clock::now();
    const Pending& pending = in_flight_.emplace(++last_id_, queue_.front()).first->second;
    queue_.pop_front();
    lock.unlock();
    pending.exchange->request.id = last_id_;
    helper::write(channel_.outgoing(), pending.exchange->request);
  }
  if (channel_.ended() && !in_flight_.empty()) fail_for_ending();
  if (in_flight_.empty() && channel_.outgoing().size() >= most_bytes_unsent) {
    fail("answered requests that it had not read", see_protocol);  // no deadline would end the wait for it to read them
  }
  const std::lock_guard lock(mutex_);
  if (abandoned_) throw Error(*abandoned_);
  return !finishing_;
}

void KeyHelper::receive_answers() {
  while (std::optional<helper::Answer> answer = next(&helper::Reader::answer)) accept(std::move(*answer));
}

void KeyHelper::accept(helper::Answer answer) {
  if (answer.error) answer.error = without_pin(std::move(*answer.error));
  if (!answer.id) fail("gave up: " + *answer.error);
  const uint64_t id = *answer.id;
  const auto node = in_flight_.extract(id);
  if (node.empty()) {
    fail(id != 0 && id <= last_id_ ? fmt::format("answered request {} twice", id)
                                   : fmt::format("answered request {}, which it was not sent", id),
         see_protocol);
  }
  silent_since_ = Clock::now();
  node.mapped().exchange->answer = std::move(answer);
  const std::lock_guard lock(mutex_);
  if (--*node.mapped().unanswered == 0) answered_.notify_all();
}

// A request may wait long behind others. One that is never answered holds the job up, and the helper then falls silent.
void KeyHelper::check_time() {
  const Clock::time_point now = Clock::now();
  if (!in_flight_.empty() && now > silent_since_ + launch_.timeout) fail_for_silence();
  if (!environment_.cancellation.requested()) return;
  if (!interrupted_at_) interrupted_at_ = now;
  if (now > *interrupted_at_ + after_interruption && !in_flight_.empty()) throw KeyError(Interrupted().what());
}

// Whatever the helper still says is an answer too many.
void KeyHelper::part() {
  child_.close_input();
  const Clock::time_point deadline = Clock::now() + std::min<std::chrono::seconds>(to_exit_when_done, launch_.timeout);
  while (!channel_.ended() && Clock::now() < deadline) {
    channel_.pump(between_checks);
    receive_answers();
  }
  if (child_.end(std::chrono::duration_cast<std::chrono::milliseconds>(deadline - Clock::now()))) return;
  environment_.listener.warning(name_ + " did not exit at the end of its input, and was stopped", {});
}

// As much of a helper's own words as a message repeats.
std::string KeyHelper::without_pin(std::string text) const {
  constexpr std::string_view mask = "[PIN]";
  constexpr size_t longest = 1000;
  const std::string_view pin = as_text(launch_.greeting.pin);
  for (size_t at = 0; !pin.empty() && (at = text.find(pin, at)) < longest; at += mask.size()) {
    text.replace(at, pin.size(), mask);
  }
  return text.substr(0, longest);
}

void KeyHelper::fail(const std::string& what_it_did, const Hint& hint) const {
  throw KeyError(name_ + " " + what_it_did, hint);
}

void KeyHelper::fail_for_ending() {
  fail(child_.end(to_exit_after_fault).value_or("closed its output") + " before it had answered");
}

void KeyHelper::fail_for_silence() const {
  fail(fmt::format("gave no answer within {} s", launch_.timeout.count()),
       "check the device or the service, or raise {--key-timeout}");
}

}  // namespace pqsign
