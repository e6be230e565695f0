#include "wavekiln/graph/files.h"

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

TEST(PendingFileTest, WithoutACommitNothingChanges) {
  const ScratchFolder folder;
  const fs::path path = folder.path() / "result";
  RequireOk(WriteFile(path, "earlier"));
  RequireOk(Must(PendingFile::Create(path)).Append("half"));
  EXPECT_EQ(Must(ReadFile(path, 100)), "earlier");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(PendingFileTest, KeepsLinksAndPermissions) {
  const ScratchFolder folder;
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  RequireOk(WriteFile(folder.path() / "real", "earlier"));
  fs::permissions(folder.path() / "real", private_file);
  fs::create_symlink("real", folder.path() / "link");
  RequireOk(WriteFile(folder.path() / "link", "later"));
  EXPECT_EQ(Must(ReadFile(folder.path() / "real", 100)), "later");
  EXPECT_EQ(fs::status(folder.path() / "real").permissions(), private_file);
}

TEST(NpyTest, EveryDTypeRoundTripsAndEveryCutIsRefused) {
  const ScratchFolder folder;
  const fs::path path = folder.path() / "x.npy";
  for (int i = 0; i < kDTypeCount; ++i) {
    const Tensor tensor = Noise({static_cast<DType>(i), {2, 3}});
    RequireOk(WriteNpy(path, tensor));
    EXPECT_TRUE(PairsAs(tensor.dtype(), Must(ReadNpy(path))) == tensor) << Name(tensor.dtype());
  }
  for (std::string bytes = Must(ReadFile(path, 1000)); !bytes.empty();) {
    bytes.pop_back();
    RequireOk(WriteFile(path, bytes));
    EXPECT_THAT(ErrorOf(ReadNpy(path)), testing::HasSubstr("x.npy: it is")) << bytes.size();
  }
}

}  // namespace
}  // namespace wavekiln
