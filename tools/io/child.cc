#include "wavekiln/tools/io/child.h"

#include "absl/strings/ascii.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

namespace wavekiln {

absl::StatusOr<std::array<std::shared_ptr<OpenFile>, 2>> MakePipe() {
  std::array<int, 2> ends = {};
  if (!os::MakePipe(ends)) return absl::ErrnoToStatus(errno, "cannot make a pipe");
  return std::array{std::make_shared<OpenFile>(ends[0], "a pipe"),
                    std::make_shared<OpenFile>(ends[1], "a pipe")};
}

absl::StatusOr<std::shared_ptr<Child>> Child::Start(const std::vector<std::string>& arguments,
                                                    const OpenFile* input) {
  const std::string& name = arguments[0];
  WK_ASSIGN_OR_RETURN(const auto output, MakePipe());
  // A pipe for its messages could fill while we wait for its output.
  const auto messages = std::make_shared<OpenFile>(os::CreateInMemory(), name);
  if (messages->descriptor() < 0) return absl::ErrnoToStatus(errno, "cannot run " + name);

  const int64_t id = os::Spawn(arguments, {input != nullptr ? input->descriptor() : -1,
                                           output[1]->descriptor(), messages->descriptor()});
  if (id < 0) return absl::ErrnoToStatus(errno, "cannot run " + name);
  return std::make_shared<Child>(name, id, output[0], messages);
}

Child::~Child() {
  if (id_ != 0) os::Kill(id_);
}

absl::StatusOr<int64_t> Child::ReadSome(std::span<std::byte> bytes) {
  WK_ASSIGN_OR_RETURN(const int64_t count, output_.ReadSome(bytes));
  if (count == 0 && id_ != 0 && !os::Succeeds(std::exchange(id_, 0)))
    outcome_ = Invalid(name_, " failed: ", FirstMessage());
  WK_RETURN_IF_ERROR(outcome_);
  return count;
}

std::vector<std::string> Child::warnings() const {
  if (messages_->size() == 0) return {};
  return {absl::StrCat("it may be damaged or cut off; ", name_, " says: ", FirstMessage())};
}

std::string Child::FirstMessage() const {
  std::string text = messages_->Peek(0, 300);
  text.erase(std::ranges::find_if(text, absl::ascii_iscntrl), text.end());
  return text;
}

}  // namespace wavekiln
