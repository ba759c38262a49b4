#include "transfer/model/json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <optional>
#include <tuple>

#include "transfer/model/decimal.h"

namespace dbsync::inline model {
namespace {

using Json = nlohmann::json;

/// Builds the text from the leaves up, since a parsed document would have lost its numbers' digits.
class Normaliser final : public nlohmann::json_sax<Json> {
 public:
  explicit Normaliser(JsonNumbers numbers) : numbers_(numbers) {}

  bool null() override { return Put("null"); }
  bool boolean(bool value) override { return Put(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return Put(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return Put(std::to_string(value)); }
  bool string(string_t& value) override { return Put(Json(value).dump()); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

  bool number_float(number_float_t value, const string_t& text) override {
    Buffer plain;
    if (!AppendWithoutExponent(text, plain)) return false;
    if (numbers_ == JsonNumbers::kExact) return Put(std::string(plain.view()));
    Buffer shortest;
    AppendPlainFloat(value, false, shortest);
    if (Decimal::Parse(plain.view())->Trimmed() != Decimal::Parse(shortest.view())) return false;
    const std::string digits = fmt::format("{}", value);  // The JSON library's digits are not always the fewest.
    return Put(digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits);
  }

  bool start_object(std::size_t /*size*/) override { return Open(); }
  bool start_array(std::size_t /*size*/) override { return Open(); }
  bool key(string_t& name) override {
    open_.back().key = std::move(name);
    return true;
  }

  bool end_object() override {
    std::vector<Member>& members = open_.back().members;
    std::ranges::reverse(members);
    std::ranges::stable_sort(members, [](const Member& a, const Member& b) {
      return std::forward_as_tuple(a.key.size(), a.key) < std::forward_as_tuple(b.key.size(), b.key);
    });
    const auto same_key = [](const Member& a, const Member& b) { return a.key == b.key; };
    members.erase(std::unique(members.begin(), members.end(), same_key), members.end());
    for (Member& member : members) member.text = Json(member.key).dump() + ": " + member.text;
    return Close('{', '}');
  }
  bool end_array() override { return Close('[', ']'); }

  const std::string& text() const { return open_.front().members.front().text; }

 private:
  struct Member {
    std::string key;
    std::string text;
  };
  struct Container {
    std::string key;  ///< Of the member being read.
    std::vector<Member> members;
  };

  bool Put(std::string text) {
    open_.back().members.push_back({std::exchange(open_.back().key, {}), std::move(text)});
    return true;
  }

  bool Open() {
    constexpr std::size_t kDeepest = 10'000;
    open_.emplace_back();
    return open_.size() <= kDeepest;
  }

  bool Close(char first, char last) {
    std::string text(1, first);
    for (const Member& member : open_.back().members) text.append(text.size() > 1 ? ", " : "").append(member.text);
    open_.pop_back();
    return Put(std::move(text) + last);
  }

  JsonNumbers numbers_;
  std::vector<Container> open_{1};
};

class PatchFinder final : public nlohmann::json_sax<Json> {
 public:
  /// Either may be null.
  PatchFinder(const JsonPatcher* fractions, const JsonStringPatcher* strings)
      : fractions_(fractions), strings_(strings) {}

  bool null() override { return Pass(); }
  bool boolean(bool /*value*/) override { return Pass(); }
  bool number_integer(number_integer_t /*value*/) override { return Pass(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return Pass(); }
  bool string(string_t& value) override { return Patch(strings_ == nullptr ? "" : (*strings_)(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

  bool number_float(number_float_t value, const string_t& text) override {
    return Patch(fractions_ == nullptr ? "" : (*fractions_)(text, value));
  }

  bool start_object(std::size_t /*size*/) override { return Open(); }
  bool start_array(std::size_t /*size*/) override { return Open(); }
  bool key(string_t& name) override {
    steps_.back().key = std::move(name);
    return true;
  }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  std::vector<JsonPatch> patches;

 private:
  struct Step {
    std::optional<std::string> key;  ///< In an object.
    std::size_t index = 0;
  };

  bool Patch(std::string value) {
    if (!value.empty()) patches.push_back({Path(), std::move(value)});
    return Pass();
  }

  bool Pass() {
    if (!steps_.empty()) ++steps_.back().index;
    return true;
  }

  bool Open() {
    steps_.emplace_back();
    return true;
  }

  bool Close() {
    steps_.pop_back();
    return Pass();
  }

  std::string Path() const {
    std::string path = "$";
    for (const Step& step : steps_) path += step.key ? "." + Json(*step.key).dump() : fmt::format("[{}]", step.index);
    return path;
  }

  const JsonPatcher* fractions_;
  const JsonStringPatcher* strings_;
  std::vector<Step> steps_;
};

/// Spares most documents a parse.
bool MayHaveFractions(std::string_view text) {
  constexpr int kAlwaysWhole = 18;
  int digits = 0;
  for (const char letter : text) {
    if (digits > kAlwaysWhole || (digits > 0 && (letter == '.' || letter == 'e' || letter == 'E'))) return true;
    digits = letter >= '0' && letter <= '9' ? digits + 1 : 0;
  }
  return digits > kAlwaysWhole;
}

/// The parser would stop at a NUL and skip a byte order mark, where servers refuse both.
bool HasStrayBytes(std::string_view text) {
  return text.find('\0') != std::string_view::npos || text.starts_with('\xEF');
}

}  // namespace

bool IsJson(std::string_view text) { return !HasStrayBytes(text) && Json::accept(text); }

bool AppendNormalJson(std::string_view text, JsonNumbers numbers, Buffer& out) {
  Normaliser normaliser(numbers);
  if (HasStrayBytes(text) || !Json::sax_parse(text, &normaliser)) return false;
  out.Append(normaliser.text());
  return true;
}

std::vector<JsonPatch> PatchJsonFractions(std::string_view text, const JsonPatcher& patcher) {
  PatchFinder finder(&patcher, nullptr);
  if (MayHaveFractions(text)) Json::sax_parse(text, &finder);
  return std::move(finder.patches);
}

std::vector<JsonPatch> PatchJsonStrings(std::string_view text, const JsonStringPatcher& patcher) {
  PatchFinder finder(nullptr, &patcher);
  Json::sax_parse(text, &finder);
  return std::move(finder.patches);
}

}  // namespace dbsync::inline model
