#include "core/parser/document.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <system_error>

#include "core/endpoint/misplaced_password.h"
#include "core/parser/syntax_errors.h"
#include "core/parser/yaml_text.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

constexpr std::size_t kMostBytes = std::size_t{2} << 20U;
constexpr std::size_t kMostExpandedBytes = std::size_t{32} << 20U;
constexpr std::size_t kDeepest = 32;
constexpr std::ptrdiff_t kMostBrackets = 100'000;
constexpr std::ptrdiff_t kMostMarks = 200'000;

/// yaml-cpp may hold all that is in brackets, at some 400 bytes a value, before it reports the first of them. Each of
/// its tokens takes one of these marks.
void LimitTokens(std::string_view yaml, const Node& start) {
  const auto count = [yaml](std::string_view marks) {
    return std::ranges::count_if(yaml, [marks](char c) { return marks.find(c) != std::string_view::npos; });
  };
  if (count("[{") > kMostBrackets)
    start.Fail(fmt::format("the contract has more than {} nested or listed brackets", kMostBrackets));
  if (count("[{,:?&*!#") + count("\"'") / 2 > kMostMarks) {
    start.Fail(fmt::format("the contract has more than {} commas, colons, quoted texts and other marks", kMostMarks),
               "Use patterns for tables and a subquery for a long list of values, or split the contract.");
  }
}

/// Pairs the alternating keys and values of a map, and resolves `<<`.
std::vector<Node> PairEntries(std::vector<Node> flat) {
  std::vector<Node> entries;
  std::vector<Node> merged;  // Maps.
  std::set<std::string> keys;
  for (std::size_t i = 0; i + 1 < flat.size(); i += 2) {
    const Node& key = flat[i];
    Node& value = flat[i + 1];
    if (key.kind != Node::Kind::kScalar) key.Fail("expected a key", "Look for a stray comma, colon or bracket.");
    value.key = key.text;
    value.line = key.line;
    if (key.text == "<<" && !key.quoted) {
      for (const Node* map : value.Items()) merged.push_back(*map);
      continue;
    }
    keys.insert(key.text);
    if (value.kind == Node::Kind::kList) {
      // A long key is not repeated in full, as each item would hold a copy.
      for (Node& item : value.children) item.key = key.text.substr(0, 32);
    }
    entries.push_back(std::move(value));
  }
  for (const Node& map : merged) {
    std::copy_if(map.Entries().begin(), map.Entries().end(), std::back_inserter(entries),
                 [&keys](const Node& entry) { return !keys.contains(entry.key); });
    for (const Node& entry : map.children) keys.insert(entry.key);
  }
  return entries;
}

/// Builds nodes from yaml-cpp's events. Its own tree would hide duplicate keys and allow cycles.
class Builder : public YAML::EventHandler {
 public:
  explicit Builder(std::string_view file) : file_(file) {}

  Node TakeRoot() { return std::exchange(root_, {}); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    AddLeaf(Make(Node::Kind::kNull, mark), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Make(Node::Kind::kNull, mark).Fail("an alias refers to a value that holds it");
    Add(Copy(found->second), YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = Make(Node::Kind::kScalar, mark);
    node.text = RestoreScalar(value);
    node.quoted = tag != "?";
    if (tag.starts_with('!') && tag != "!") node.Fail("YAML tags are not supported", "Quote text that starts with !.");
    if (!text::IsUtf8(node.text) || node.text.find('\0') != std::string::npos) {
      node.Fail("the text is not UTF-8, or holds a NUL", "Save the file with the encoding UTF-8.");
    }
    AddLeaf(std::move(node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Make(Node::Kind::kList, mark), anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Make(Node::Kind::kMap, mark), anchor);
  }

  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  Node Make(Node::Kind kind, const YAML::Mark& mark) const {
    return {.kind = kind, .file = file_, .line = mark.line + 1};
  }

  void Open(Node node, YAML::anchor_t anchor) {
    Charge(node, open_.size());
    open_.emplace_back(std::move(node), anchor);
  }

  void Close() {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    if (node.kind == Node::Kind::kMap) node.children = PairEntries(std::move(node.children));
    Add(std::move(node), anchor);
  }

  void AddLeaf(Node node, YAML::anchor_t anchor) {
    Charge(node, 0);
    Add(std::move(node), anchor);
  }

  void Add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = Copy(node);
    if (open_.empty()) {
      root_ = std::move(node);
    } else {
      open_.back().first.children.push_back(std::move(node));
    }
  }

  Node Copy(const Node& node) {
    Charge(node, open_.size());
    return node;
  }

  /// Counts `node` and all below it against the limits.
  void Charge(const Node& node, std::size_t depth) {
    expanded_bytes_ += sizeof(Node) + node.key.size() + node.text.size();
    if (depth > kDeepest) node.Fail(fmt::format("values are nested more than {} deep", kDeepest));
    if (expanded_bytes_ > kMostExpandedBytes) {
      node.Fail(fmt::format("its values and aliases expand the contract past {} MiB", kMostExpandedBytes >> 20U));
    }
    for (const Node& child : node.children) Charge(child, depth + 1);
  }

  std::string_view file_;
  std::vector<std::pair<Node, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t expanded_bytes_ = 0;
  Node root_;
};

Node ReadOnlyDocument(const std::string& yaml, std::string_view file) {
  std::istringstream stream(yaml);
  YAML::Parser parser(stream);
  Builder builder(file);
  Node root;
  // Stray "---" lines make empty documents. After a stray comma yaml-cpp yields them without end.
  constexpr int kMostDocuments = 8;
  for (int count = 1; parser.HandleNextDocument(builder); ++count) {
    Node next = builder.TakeRoot();
    if (count == kMostDocuments || (!next.IsNull() && !root.IsNull())) {
      next.Fail("more follows the end of the contract", "Keep one contract in each file.");
    }
    if (!next.IsNull()) root = std::move(next);
  }
  return root;
}

}  // namespace

Node ParseDocument(std::string_view text, std::string_view file, Repeats repeats) {
  const Node start{.file = file};
  if (text.size() > kMostBytes) start.Fail(fmt::format("the contract is larger than {} MiB", kMostBytes >> 20U));
  const std::string yaml = start.WithPlace([text] { return PrepareYaml(text); });
  LimitTokens(yaml, start);
  if (yaml.find_first_of(std::string_view("\0\x04", 2)) != std::string::npos) {  // yaml-cpp stops at the second.
    start.Fail("the contract holds control characters", "Save it as UTF-8 text.");
  }
  Node root;
  try {
    root = ReadOnlyDocument(yaml, file);
  } catch (const YAML::Exception& error) {
    RefuseSyntax(yaml, error.msg, {.file = file, .line = error.mark.line + 1});
  }
  RefuseLeadingTabs(yaml, file);
  if (root.IsNull()) start.Fail("the contract is empty", "It needs at least source and dest.");
  if (root.kind != Node::Kind::kMap) RefuseSyntax(yaml, "expected a map of keys, such as 'source: URL'", root);
  if (repeats == Repeats::kRefuse) RefuseRepeats(root);
  return root;
}

void RefuseRepeats(const Node& node) {
  std::set<std::string_view> keys;
  for (const Node& child : node.children) {
    if (node.kind == Node::Kind::kMap && !keys.insert(child.key).second)
      child.Fail("duplicate key: it is given twice", "Remove one of them.");
    RefuseRepeats(child);
  }
}

std::string ReadDocumentFile(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string bytes;
  for (std::string block(BUFSIZ, '\0'); file && bytes.size() <= kMostBytes;) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (count == 0) break;
    bytes.append(block, 0, count);
  }
  if (!file || std::ferror(file.get()) != 0) {
    const std::string cause = std::generic_category().message(errno);
    const std::string name =
        endpoint::MayHoldPassword(path.native()) ? "a file whose name looks like a URL" : path.string();
    throw Error(ErrorKind::kContract, fmt::format("cannot read {}: {}", name, cause));
  }
  return bytes;
}

}  // namespace dbsync::parser
