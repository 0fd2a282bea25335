#include "cli/signature_list.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/drivers.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr uint64_t path_bit = uint64_t{1} << 63;

// Not std::hash: any number of names can be made to share one of those, and each would be read for all the others.
uint64_t key_of(const std::string& name) {
  return std::bit_cast<uint64_t>(keccak::shake256().absorb(as_bytes(name)).squeeze<8>()) | path_bit;
}

File scratch_file() {
  std::string path = std::filesystem::temp_directory_path() / "pqsign-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC), "a temporary copy of the signature list");
  if (!file || unlink(path.c_str()) != 0) throw system_error("cannot create " + file.name());
  return file;
}

// Entries are read again by their offsets, so a pipe, or UTF-16, is first copied.
File open_seekable(const std::string& path) {
  File file = File::open_input(path);
  std::array<char, 2> mark{};
  const bool seekable = path != "-" && pread(file.descriptor(), mark.data(), mark.size(), 0) >= 0;
  if (seekable && !has_utf16_mark({mark.data(), mark.size()})) return file;
  File copy = scratch_file();
  if (seekable) {
    SecretBytes text = file.read_all(largest_manifest);
    concerning(path, [&] { normalise_text(text); });
    copy.write(as_text(text));
  }
  Bytes buffer(size_t{1} << 20);
  for (size_t count = 0; (count = file.read_some(buffer)) > 0;) copy.write(as_text(buffer).substr(0, count));
  if (lseek(copy.descriptor(), 0, SEEK_SET) != 0) throw system_error("cannot read " + copy.name());
  return copy;
}

}  // namespace

class SignatureList::Indexer {
 public:
  Indexer(SignatureList& list, std::mutex& mutex) : list_(list), mutex_(mutex) {}

  void operator()(const Lines& chunk, const Devices::Device& /*device*/, Results& results) {
    const Job::Timer timer(list_.job_, Stage::Read);
    found_.clear();
    for (const Lines::Line& line : chunk) {
      try {
        const Record& entry = parser_.parse(chunk[line]);
        if (!entry.path && entry.line.value_or(0) - 1 >= path_bit - 1)
          throw RequestError("the entry has no 'path' or 'line'");
        const uint64_t key = entry.path ? key_of(list_.root_.stored_name(*entry.path)) : *entry.line;
        found_.push_back({key, chunk.offset_in_input(line), line.size, false});
      } catch (const Error& error) {
        list_.job_.failed(
            results, {input_name(*list_.job_.options().signatures), line.number},
            {Status::Error, error.what(), "--signatures takes the file that 'pqsign sign --signatures' wrote"});
      }
    }
    const std::lock_guard lock(mutex_);
    list_.entries_.insert(list_.entries_.end(), found_.begin(), found_.end());
  }

 private:
  SignatureList& list_;
  std::mutex& mutex_;
  RecordParser parser_{RecordParser::Use::Entry};
  std::vector<Entry> found_;
};

SignatureList::SignatureList(Job& job, const Root& root) : job_(job), root_(root) {
  const std::string& path = *job.options().signatures;
  if (path != "-" && !status_of(path) && errno == ENOENT) {
    job.fail_now({path}, {Status::Missing, "the signature list is missing"});
    return;
  }
  file_ = open_seekable(path);
  LineReader reader(File::duplicate(file_.descriptor(), file_.name()), LineReader::Content::Json,
                    LineReader::Reading::Parallel, {});
  reader.allow_for_signatures();
  std::mutex mutex;
  drive(job, reader, [&] { return Indexer(*this, mutex); });
  std::ranges::sort(entries_, {}, [](const Entry& entry) { return std::pair(entry.key, entry.offset); });
}

std::span<SignatureList::Entry> SignatureList::with_key(uint64_t key) {
  return {std::ranges::lower_bound(entries_, key, {}, &Entry::key),
          std::ranges::upper_bound(entries_, key, {}, &Entry::key)};
}

const Record& SignatureList::Finder::load(size_t index) {
  const Entry& entry = list_.entries_[index];
  line_.resize(entry.size + line_padding);
  list_.file_.read_at(ByteSpan(line_).first(entry.size), entry.offset);
  return parser_.parse(as_text(line_).substr(0, entry.size));
}

const Record* SignatureList::Finder::find_by(uint64_t key, const std::string& name) {
  const auto range = list_.with_key(key);
  const Record* record = nullptr;
  size_t matches = 0;
  size_t last_match = 0;
  for (Entry& entry : range) {
    const size_t index = &entry - list_.entries_.data();
    record = &load(index);
    if (record->path && list_.root_.stored_name(*record->path) != name) continue;  // another path with the same hash
    std::atomic_ref(entry.matched) = true;
    last_match = index;
    ++matches;
  }
  if (matches > 1) throw RequestError(fmt::format("the signature list has {} entries for it", matches));
  return matches == 0 ? nullptr : range.size() == 1 ? record : &load(last_match);
}

const Record* SignatureList::Finder::find(const Label& item) {
  const Record* entry = nullptr;
  if (!item.path.empty()) {
    const std::string name = list_.root_.stored_name(item.path);
    entry = find_by(key_of(name), name);
  }
  if (entry == nullptr && item.line != 0) entry = find_by(item.line, {});
  if (entry != nullptr && !entry->signature && !entry->error.empty()) throw signing_failed(*entry);
  return entry;
}

void SignatureList::set_aside(const std::string& path) {
  for (Entry& entry : with_key(key_of(path))) entry.matched = true;
}

Error signing_failed(const Record& record) {
  return RequestError(
      fmt::format("it was never signed: the signer reported the error {}", record.error.substr(0, 300)));
}

void SignatureList::report_unmatched(uint64_t last_line_elsewhere) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.matched || entry.key <= last_line_elsewhere; });
  std::ranges::sort(entries_, {}, &Entry::offset);
  Finder finder(*this);
  for (size_t index = 0; index < entries_.size(); ++index) {
    if (interrupted()) throw Interrupted();
    const Record& entry = finder.load(index);
    job_.fail_now({entry.path.value_or(""), entry.line.value_or(0), entry.id},
                  {Status::Missing, "it has a signature, but is missing from the input"});
  }
}

}  // namespace pqsign
