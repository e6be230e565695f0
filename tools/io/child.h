// Another program, whose output is read as it comes.

#ifndef WAVEKILN_TOOLS_IO_CHILD_H_
#define WAVEKILN_TOOLS_IO_CHILD_H_

#include "wavekiln/tools/io/byte_source.h"

namespace wavekiln {

class Child : public ByteSource {
 public:
  // The program is looked for in PATH, with no shell; kNotFound says that it is not there. With no
  // `input`, it reads nothing.
  static absl::StatusOr<std::shared_ptr<Child>> Start(const std::vector<std::string>& arguments,
                                                      const OpenFile* input = nullptr);
  Child(std::string name, int64_t id, std::shared_ptr<OpenFile> output,
        std::shared_ptr<OpenFile> messages)
      : name_(std::move(name)),
        id_(id),
        output_(std::move(output)),
        messages_(std::move(messages)) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Kills it, if it is still at work.
  ~Child() override;

  // At the end, a failure of the program is an error that quotes it.
  absl::StatusOr<int64_t> ReadSome(std::span<std::byte> bytes) override;
  int descriptor() const override { return output_.descriptor(); }
  std::vector<std::string> warnings() const override;

 private:
  std::string FirstMessage() const;

  std::string name_;
  int64_t id_;  // 0 once it has ended.
  FileBytes output_;
  std::shared_ptr<OpenFile> messages_;
  absl::Status outcome_;
};

// The end to read, and the end to write.
absl::StatusOr<std::array<std::shared_ptr<OpenFile>, 2>> MakePipe();

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_CHILD_H_
