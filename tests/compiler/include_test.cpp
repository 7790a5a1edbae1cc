// Included files, and the cache of whole builds.
#include "base/disk_cache.hpp"
#include "base/files.hpp"
#include "compiler/building.hpp"
#include "compiler/program_binary.hpp"
#include "support/scratch_folder.hpp"

namespace plait::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class IncludeTest : public testing::Test {
 protected:
  void write(const fs::path& name, std::string_view text) const {
    fs::create_directories((folder / name).parent_path());
    replace_file(folder / name, text_bytes(text));
  }
  std::string search(const fs::path& name) const {
    return fmt::format(" -I \"{}\"", (folder / name).string());
  }

  ScratchFolder folder;
};

TEST_F(IncludeTest, FoldersMayHaveSpacesAndErrorsNameTheHeader) {
  write("my headers/a.h", "#include \"deep/b.h\"");
  write("my headers/deep/b.h", "#define VALUE 7");
  write("my headers/bad.h", "\nint = 1;");
  EXPECT_EQ(constant("VALUE", search("my headers"), "#include <a.h>"), 7U);
  EXPECT_THAT(build_errors("#include <bad.h>", search("my headers")),
              HasSubstr("my headers/bad.h:2:"));
  EXPECT_THAT(build_errors("#include <stdio.h>"), HasSubstr("'stdio.h' file not found"));
}

TEST_F(IncludeTest, HeadersAreFoundBesideTheSourceAndInTheWorkingDirectory) {
  write("a.h", "kernel void k() {}");
  EXPECT_EQ(
      compiler::build_opencl({folder / "main.cl", "#include \"a.h\""}, "").module->kernels.size(),
      1U);

  write("one/a.h", "#define VALUE 1");
  write("two/a.h", "#define VALUE 2");
  const fs::path before = fs::current_path();
  fs::current_path(folder / "one");
  EXPECT_EQ(constant("VALUE", "", "#include \"a.h\""), 1U);
  fs::current_path(folder / "two");
  EXPECT_EQ(constant("VALUE", "", "#include \"a.h\""), 2U);
  fs::remove_all(folder / "two");
  EXPECT_EQ(constant("33"), 33U);
  fs::current_path(before);
}

TEST_F(IncludeTest, TheCacheNoticesChangedAndNewHeaders) {
  const auto value = [&] {
    return constant("VALUE", search("first") + search("second"), "#include <a.h>");
  };
  write("second/a.h", "#define VALUE 1");
  EXPECT_EQ(value(), 1U);
  write("second/a.h", "#define VALUE 2");
  EXPECT_EQ(value(), 2U);
  write("first/other.h", "");
  EXPECT_EQ(value(), 2U);
  write("first/a.h", "#define VALUE 3");
  EXPECT_EQ(value(), 3U);
}

TEST_F(IncludeTest, ASecondBuildComesWholeFromTheCache) {
  write("a.h",
        "#warning careful\nkernel void k(global const int* p, short n) { printf(\"%d\", *p); }");
  const compiler::Built first = build("#include <a.h>", search(""));
  // A miss would store its entry again, as a new file.
  std::vector<fs::path> entries;
  for (const auto& entry : fs::recursive_directory_iterator(DiskCache::shared().folder())) {
    if (entry.is_regular_file()) entries.push_back(entry);
  }
  ASSERT_FALSE(entries.empty());
  for (const fs::path& entry : entries) fs::create_hard_link(entry, folder / entry.filename());

  const compiler::Built second = build("#include <a.h>", search(""));
  for (const fs::path& entry : entries) EXPECT_EQ(fs::hard_link_count(entry), 2U);
  EXPECT_THAT(second.log, HasSubstr("careful"));
  EXPECT_EQ(second.module->digest, first.module->digest);
  EXPECT_EQ(compiler::write_program_binary(*second.module),
            compiler::write_program_binary(*first.module));
  EXPECT_THAT(second.module->print_strings, testing::ElementsAre("%d"));
  EXPECT_EQ(second.module->kernels.at(0).parameters.at(1).type_name, "short");
  EXPECT_EQ(second.module->kernels.at(0).parameters.at(2).role, ParameterRole::PrintBuffer);
}

TEST_F(IncludeTest, EmbeddedHeadersComeBeforeFiles) {
  write("lib/a.h", "#error the file was used");
  const std::vector<compiler::SourceFile> headers{{"lib/a.h", "#include \"b.h\"\n#include <c.h>"},
                                                  {"lib/b.h", "#warning in b"},
                                                  {"c.h", ""},
                                                  {"c.h", "#error the second of two was used"}};
  EXPECT_THAT(
      compiler::compile_opencl({"main.cl", "#include \"lib/a.h\""}, search(""), headers).log,
      HasSubstr("lib/b.h:1:2: warning: in b"));
}

}  // namespace
}  // namespace plait::test
