#include "engine/jobs/files/signature_list.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "engine/core/base/parallel_sort.h"
#include "engine/core/hashes/keccak/sponge.h"
#include "engine/io/line_reader.h"
#include "engine/jobs/run/items.h"
#include "formats/envelopes/recognition.h"
#include "formats/lists/manifest.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// Set in the key of a path, and in no line's number.
constexpr uint64_t path_bit = uint64_t{1} << 63;

bool is_line_number(std::optional<uint64_t> line) { return line && *line >= 1 && *line < path_bit; }

// Entries are read again by their offsets, so a pipe, or UTF-16, is first copied.
File open_seekable(const std::string& path, const Cancellation& cancellation) {
  File file = File::open_input(path, &cancellation);
  std::array<char, 2> mark{};
  const bool seekable =
      (path != "-" || file.offset_to_return_to() == 0) && pread(file.descriptor(), mark.data(), mark.size(), 0) >= 0;
  if (seekable && !has_utf16_mark({mark.data(), mark.size()})) return file;
  File copy = File::scratch("a temporary copy of the signature list", &cancellation);
  if (seekable) {
    SecretBytes text = file.read_all(largest_manifest);
    concerning(path, [&] { text = decode_text(std::move(text)); });
    copy.write(as_text(text));
  }
  file.copy_rest_to(copy);
  copy.seek(0);
  return copy;
}

}  // namespace

class SignatureList::Indexer {
 public:
  Indexer(SignatureList& list, std::mutex& mutex) : list_(list), mutex_(mutex), namer_(list.root_) {}

  void operator()(Lines& chunk, const Devices::Device& /*device*/, Page& page) {
    const Job::Timer timer(list_.job_, Stage::Read);
    found_.clear();
    chunk.for_each_piece([&] { index(chunk, page); });
    const std::lock_guard lock(mutex_);
    list_.entries_.insert(list_.entries_.end(), found_.begin(), found_.end());
  }

 private:
  void index(const Lines& chunk, Page& page) {
    for (const Lines::Line& line : chunk) {
      try {
        found_.push_back({key_of(parser_.parse(chunk[line])), chunk.offset_in_input(line),
                          static_cast<uint32_t>(chunk[line].size()), false});
      } catch (const Error& error) {
        list_.job_.failed(page, {list_.name_, chunk.lines_before() + line.number}, failure_of(chunk, line, error));
      }
    }
  }

  Failure failure_of(const Lines& chunk, const Lines::Line& line, const Error& error) const {
    if (!line.too_long) {
      if (const auto near_miss = line_of_another_format(list_.job_.environment(), chunk[line]))
        return Failure::of(*near_miss);
    }
    return {Status::Error, error.what(), "{--signatures} takes the file that 'pqsign sign --signatures' wrote"};
  }

  uint64_t key_of(const Record& entry) {
    if (entry.path) return key_of_path(namer_, *entry.path);
    if (is_line_number(entry.line)) return *entry.line;
    throw InputError("the entry has no 'path' or 'line'");
  }

  SignatureList& list_;
  std::mutex& mutex_;
  Root::Namer namer_;
  RecordParser parser_{RecordParser::Use::Entry};
  std::vector<Entry> found_;
};

SignatureList::SignatureList(Job& job, const Root& root, const std::string& path)
    : job_(job), root_(root), name_(input_name(path)) {
  job.begin();
  if (is_absent(path)) {
    job.ledger().fail_now({path}, {Status::Missing, "the signature list is missing"});
    return;
  }
  file_ = open_seekable(path, job.cancellation());
  stamp_ = stamp_of(file_.status());
  LineReader reader(File::duplicate(file_.descriptor(), file_.name(), &job.cancellation()), LineReader::Content::Text,
                    LineReader::Reading::InPieces, {});
  reader.allow_for_signatures();
  std::mutex mutex;
  drive_items(job, reader, [&] { return Indexer(*this, mutex); }, {.parts_are_items = false});
  parallel_sort(std::span(entries_), job.devices().threads(),
                [](const Entry& entry) { return std::pair(entry.key, entry.offset); });
}

// Not std::hash: any number of names can be made to share one of those, and each would be read for all the others.
uint64_t SignatureList::key_of_path(Root::Namer& namer, std::string_view path) {
  const auto hash = keccak::shake256().absorb(as_bytes(namer.canonical_name(path))).squeeze<sizeof(uint64_t)>();
  return std::bit_cast<uint64_t>(hash) | path_bit;
}

std::pair<size_t, size_t> SignatureList::range_of(uint64_t key) const {
  const auto first = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  const auto end = std::find_if(first, entries_.end(), [&](const Entry& entry) { return entry.key != key; });
  return {first - entries_.begin(), end - entries_.begin()};
}

// A list is usually in the order of its items. The longer that holds, the more lines are read at once.
std::string_view SignatureList::Finder::read_line(uint64_t offset, size_t size) {
  constexpr size_t longest_line_end = 2;
  constexpr size_t most_read_ahead = size_t{64} << 10;
  lines_in_order_ = offset - std::exchange(last_end_, offset + size) <= longest_line_end ? lines_in_order_ + 1 : 0;

  if (offset < window_offset_ || offset + size > window_offset_ + window_size_) {
    const uint64_t after = list_.stamp_.size - std::min(list_.stamp_.size, offset + size);
    const size_t wanted = size + std::min<uint64_t>({lines_in_order_ * size, most_read_ahead, after});
    window_size_ = 0;
    window_.resize(std::max(window_.size(), wanted + line_padding));
    list_.file_.read_at(ByteSpan(window_).first(wanted), offset);
    window_offset_ = offset;
    window_size_ = wanted;
  }
  return as_text(window_).substr(offset - window_offset_, size);
}

const Record& SignatureList::Finder::load(size_t index) {
  if (std::exchange(loaded_, std::nullopt) != index) {
    const Entry& entry = list_.entries_[index];
    record_ = &parser_.parse(read_line(entry.offset, entry.size));
  }
  loaded_ = index;
  return *record_;
}

// An entry may spell the path another way, through a linked directory. One that spells it alike is preferred.
void SignatureList::Finder::match_path(std::string_view path) {
  const Root& root = list_.root_;
  const std::string name = root.stored_name(path);
  std::optional<size_t> other_spelling;
  for (auto [index, end] = list_.range_of(key_of_path(namer_, path)); index < end; ++index) {
    const std::string_view listed = load(index).path.value_or("");
    if (root.stored_name(listed) == name) {
      matches_.push_back(index);
    } else if (!other_spelling && root.canonical_name(listed) == root.canonical_name(path)) {
      other_spelling = index;
    }
  }
  if (matches_.empty() && other_spelling) matches_.push_back(*other_spelling);
}

void SignatureList::Finder::match(const Label& item) {
  matches_.clear();
  if (!item.path.empty()) match_path(item.path);
  if (matches_.empty() && item.line != 0) {
    for (auto [index, end] = list_.range_of(item.line); index < end; ++index) matches_.push_back(index);
  }
  for (const size_t index : matches_) std::atomic_ref(list_.entries_[index].matched) = true;
}

const Record* SignatureList::Finder::find(const Label& item) {
  match(item);
  if (matches_.empty()) return nullptr;
  if (matches_.size() > 1) throw InputError(fmt::format("the signature list has {} entries for it", matches_.size()));
  const Record& entry = load(matches_.front());
  if (!entry.signature && !entry.error.empty()) throw never_signed(entry);
  return &entry;
}

void SignatureList::Finder::set_aside(const Label& item) { match(item); }

void SignatureList::Finder::copy(size_t index, TextBuffer& out) {
  loaded_.reset();  // its record may point into the window
  (out += read_line(list_.entries_[index].offset, list_.entries_[index].size)) += "\n";
}

void SignatureList::Finder::copy_entries(const Label& item, TextBuffer& out) {
  match(item);
  for (const size_t index : matches_) copy(index, out);
}

void SignatureList::copy_unmatched(PlannedOutput& output) {
  constexpr size_t written_at_once = size_t{1} << 20;
  std::vector<size_t> unmatched;
  for (size_t index = 0; index < entries_.size(); ++index) {
    if (!entries_[index].matched) unmatched.push_back(index);
  }
  std::ranges::sort(unmatched, {}, [this](size_t index) { return entries_[index].offset; });

  Finder finder(*this);
  TextBuffer text;
  for (const size_t index : unmatched) {
    finder.copy(index, text);
    if (text.size() < written_at_once) continue;
    output.write(text.view());
    text.truncate(0);
  }
  output.write(text.view());
}

std::unique_ptr<SignatureList> open_list_to_rewrite(Job& job, const Root& root, PlannedOutput& output) {
  if (Output::is_live(output.path()))
    throw RequestError("a list is signed anew in place, so it must be a regular file");
  job.begin();
  output.open();  // it holds a lock, so that no shard loses another's entries
  auto list = std::make_unique<SignatureList>(job, root, output.path());
  if (job.ledger().outcome().failures() > 0) {
    throw InputError(fmt::format("nothing was signed, because {} cannot be read whole", output.path()));
  }
  job.write_records_to(output, Job::Records::Everything);
  return list;
}

void SignatureList::report_unmatched() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.matched; });
  const auto same_item = [](const Entry& a, const Entry& b) { return a.key == b.key; };
  entries_.erase(std::unique(entries_.begin(), entries_.end(), same_item), entries_.end());  // one verdict for an item
  std::ranges::sort(entries_, {}, &Entry::offset);
  Finder finder(*this);
  for (size_t index = 0; index < entries_.size(); ++index) {
    job_.cancellation().throw_if_requested();
    const Record& entry = finder.load(index);
    job_.ledger().fail_now({entry.path.value_or(""), entry.line.value_or(0), entry.id},
                           {Status::Missing, "it has a signature, but is missing from the input"});
  }
}

void SignatureList::confirm_unchanged() const {
  if (stamp_of(file_.status()) != stamp_) throw changed_while_read(name_);
}

}  // namespace pqsign
