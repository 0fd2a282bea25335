#include "engine/io/line_channel.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/io/broken_pipes.h"

namespace pqsign {
namespace {

ssize_t write_without_signal(int descriptor, std::string_view text) {
  const BrokenPipesIgnored ignored;
  return write(descriptor, text.data(), text.size());
}

bool may_try_again() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

LineChannel::LineChannel(const ChildProcess& child, size_t longest_received)
    : child_(child),
      longest_received_(longest_received),
      alarm_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "an event"),
      incoming_(longest_received + 1) {
  if (!alarm_) throw system_error("cannot make " + alarm_.name());
}

void LineChannel::wake() const { eventfd_write(alarm_.descriptor(), 1); }

void LineChannel::pump(std::chrono::milliseconds time) {
  constexpr int unwatched = -1;
  std::array<pollfd, 3> watched = {{{outgoing_.size() > 0 ? child_.input().descriptor() : unwatched, POLLOUT},
                                    {ended_ ? unwatched : child_.output().descriptor(), POLLIN},
                                    {alarm_.descriptor(), POLLIN}}};
  if (poll(watched.data(), watched.size(), static_cast<int>(time.count())) < 0 && !may_try_again()) {
    throw system_error("cannot wait for " + child_.output().name());
  }
  if (watched[0].revents != 0) send();
  if (watched[1].revents != 0) receive();
  if (eventfd_t count = 0; watched[2].revents != 0) eventfd_read(alarm_.descriptor(), &count);
}

void LineChannel::send() {
  const ssize_t count = write_without_signal(child_.input().descriptor(), outgoing_.view().substr(sent_));
  if (count < 0 && may_try_again()) return;
  if (count < 0 && errno != EPIPE) throw system_error("cannot write to " + child_.input().name());
  sent_ = count < 0 ? outgoing_.size() : sent_ + count;
  if (sent_ < outgoing_.size()) return;
  outgoing_.truncate(0);
  sent_ = 0;
}

void LineChannel::receive() {
  std::memmove(incoming_.data(), incoming_.data() + taken_, received_ - taken_);
  received_ -= std::exchange(taken_, 0);
  const ssize_t count = read(child_.output().descriptor(), incoming_.data() + received_, incoming_.size() - received_);
  if (count < 0 && may_try_again()) return;
  if (count < 0) throw system_error("cannot read from " + child_.output().name());
  received_ += count;
  ended_ = count == 0;
}

std::optional<std::string_view> LineChannel::take_line() {
  const std::string_view rest = as_text(incoming_).substr(taken_, received_ - taken_);
  const std::string_view line = rest.substr(0, rest.find('\n'));
  if (line.size() > longest_received_) {
    throw InputError(fmt::format("it is longer than the limit of {} KiB", longest_received_ >> 10));
  }
  if (line.size() == rest.size()) return std::nullopt;
  taken_ += line.size() + 1;
  return line;
}

}  // namespace pqsign
