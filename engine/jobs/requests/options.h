// The one description of a request's options, and the one check of what was given for them. The command line's parser,
// its help and its completions are derived from it, and the library fills in the same options by name.
#pragma once

#include <charconv>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "engine/core/base/error.h"

namespace pqsign {

using Words = std::vector<std::string>;
using OptionalText = std::optional<std::string>;

struct OptionText {
  std::string_view names;        // "--force", "-k,--key", or for the operands "FILE"
  std::string_view placeholder;  // empty for a flag
  std::string description;
};

// Another option is referred to by its `name`.
class Option {
 public:
  struct Description {
    std::string name;  // "--key", or "FILE"
    char letter = '\0';
    std::string_view placeholder;
    std::string text;
    std::string_view group;
    Words choices;
    bool is_required = false;
    bool is_repeatable = false;
    bool takes_glob = false;
    bool may_be_key = false;

    bool is_flag() const { return placeholder.empty(); }
    bool is_operand() const { return !name.starts_with('-'); }
  };

  const Description& description() const { return description_; }

  Option& required();
  Option& repeatable();
  Option& needs(std::string other) { return needs_one_of({std::move(other)}); }
  Option& needs_one_of(Words others);
  Option& excludes(const Words& others);
  // Its value is one of these, in any letter case.
  Option& one_of(Words choices);
  // Completions offer these, and it may have other values.
  Option& suggests(Words choices);
  // Otherwise an empty value is an error, since that is what an unset shell variable leaves.
  Option& may_be_empty();
  Option& takes_glob();
  // For operands, some of which are sources of public keys.
  Option& may_be_key();

 private:
  friend class Options;

  std::string accepted(const std::string& value) const;

  Description description_;
  std::function<void(const std::string&)> take_;
  std::vector<Words> needs_;
  Words excludes_;
  bool only_choices_ = false;
  bool may_be_empty_ = false;
  bool is_given_ = false;
};

class Options {
 public:
  explicit Options(Spelling spelling) : spelling_(std::move(spelling)) {}
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;

  // Describing them. Each keeps a reference to the place of its value.

  // The heading under which help lists the options that follow.
  void group(std::string_view heading) { group_ = heading; }

  // `take` may throw an Error that says what the option takes.
  Option& value(const OptionText& text, std::function<void(const std::string&)> take);
  Option& flag(std::string_view names, bool& value, std::string description);
  Option& text(const OptionText& text, std::string& value);
  Option& text(const OptionText& text, OptionalText& value);
  Option& list(const OptionText& text, Words& values);

  template <class Number>
  Option& number(std::string_view names, Number& number, Number most, std::string description) {
    return value({names, "N", std::move(description)}, [&number, most](const std::string& text) {
      if (parse_number(text, number) && number > 0 && number <= most) return;
      refuse_number(text, static_cast<uint64_t>(most));
    });
  }

  // The names are in the order of the enumeration's values.
  template <class Choice>
  Option& choice(const OptionText& text, const Words& names, Choice& choice) {
    const auto take = [names, &choice](const std::string& name) { choice = Choice(index_of(names, name)); };
    return value(text, take).one_of(names);
  }

  void at_most_one_of(const Words& names);
  // For what the descriptions cannot express. It throws RequestError, and reads no file.
  void also_check(std::function<void()> check) { checks_.push_back(std::move(check)); }

  // Filling them in. These throw RequestError.

  const std::deque<Option>& all() const { return options_; }
  const Option* find(std::string_view name) const;
  // The same, but where there is none, the error suggests the nearest.
  const Option& named(std::string_view name) const;
  // A flag's value is ignored.
  void give(std::string_view name, const std::string& value = "");
  bool given(std::string_view name) const;
  void check() const;

  // The message refers to options as a hint does.
  [[noreturn]] void refuse(const Hint& message, Hint hint = {}) const;

  template <class Number>
  static bool parse_number(std::string_view text, Number& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
  }

 private:
  [[noreturn]] static void refuse_number(const std::string& text, uint64_t most);
  static size_t index_of(const Words& words, const std::string& word);
  Option& described(std::string_view name);
  void check(const Option& option) const;

  const Spelling spelling_;
  std::deque<Option> options_;
  std::string_view group_ = "Options";
  std::vector<std::function<void()>> checks_;
};

}  // namespace pqsign
