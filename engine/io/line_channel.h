// Lines to and from a child process, both ways at once, so that neither side waits for the other to read.
#pragma once

#include "engine/io/child_process.h"
#include "formats/text/text_buffer.h"

namespace pqsign {

// For one thread, but for wake().
class LineChannel {
 public:
  LineChannel(const ChildProcess& child, size_t longest_received);

  // Append to it what is to be sent. What the child can no longer read is dropped.
  TextBuffer& outgoing() { return outgoing_; }

  // Waits at most so long for the child or for wake(), and then sends and receives what it can. Throws Error.
  void pump(std::chrono::milliseconds time);
  void wake() const;

  // The next line received, without its LF. It lasts until pump(). Throws Error if it is too long.
  std::optional<std::string_view> take_line();

  // Whether the child has closed its output. There may still be lines to take.
  bool ended() const { return ended_; }

 private:
  void send();
  void receive();

  const ChildProcess& child_;
  const size_t longest_received_;
  const File alarm_;
  TextBuffer outgoing_;
  size_t sent_ = 0;
  Bytes incoming_;
  size_t taken_ = 0;
  size_t received_ = 0;
  bool ended_ = false;
};

}  // namespace pqsign
