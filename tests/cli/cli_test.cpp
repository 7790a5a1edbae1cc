#include <cstdlib>

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "base/files.hpp"
#include "compiler/program_binary.hpp"
#include "support/scratch_folder.hpp"

namespace plait::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Tool : public testing::Test {
 protected:
  Tool() {
    write("scale.cl",
          "kernel void scale(global float* x) { x[get_global_id(0)] *= FACTOR; }\n"
          "kernel void clear(global float* x) { x[get_global_id(0)] = 0; }\n");
    write("fill.comp",
          "#version 450\nlayout(constant_id = 3) const uint value = 1;\n"
          "layout(binding = 0) buffer Out { uint x[]; };\nvoid main() { x[AT] = value; }\n");
  }

  void write(const std::string& name, std::string_view text) {
    write_file(folder / name, text_bytes(text));
  }
  std::string read(const std::string& name) {
    return std::string(as_text(read_file(folder / name)));
  }

  // Runs a shell command in the scratch folder, with the built programs on the path.
  int run(const std::string& command) {
    setenv("FOLDER", folder.path().c_str(), 1);
    setenv("BIN", std::filesystem::canonical("/proc/self/exe").parent_path().c_str(), 1);
    const std::string line = R"(cd "$FOLDER" && PATH="$BIN:$PATH" && )" + command + " >out 2>err";
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
    out = read("out");
    err = read("err");
    return WEXITSTATUS(status);
  }

  ScratchFolder folder;
  std::string out;
  std::string err;
};

TEST_F(Tool, InfoListsDevicesAndAccountsForCuda) {
  ASSERT_EQ(run("PLAIT_DEVICES=cpu,cuda CUDA_VISIBLE_DEVICES= plait info"), 0) << err;
  EXPECT_THAT(out, HasSubstr("\ncpu: "));
  EXPECT_THAT(out, HasSubstr("\ncuda: no device. "));
}

TEST_F(Tool, ADeviceReportsNoMoreMemoryThanTheOptionAllows) {
  ASSERT_EQ(run("PLAIT_DEVICES=cpu PLAIT_MEMORY_MIB=300 plait info"), 0) << err;
  EXPECT_THAT(out, HasSubstr(" 300 MiB"));
}

TEST_F(Tool, InfoNamesAMistypedDevice) {
  EXPECT_EQ(run("PLAIT_DEVICES=cdua plait info"), 1);
  EXPECT_THAT(err, HasSubstr("cdua"));
}

TEST_F(Tool, CompileWritesAProgramBinaryThatItCanReadAgain) {
  ASSERT_EQ(run("plait compile -D 'FACTOR=(1 + 2)' scale.cl"), 0) << err;
  EXPECT_EQ(compiler::read_program_binary(read_file(folder / "scale.plait"))->kernels.size(), 2U);
  ASSERT_EQ(run("plait compile scale.plait --emit ir --kernel scale --processor x86-64-v3"), 0)
      << err;
  EXPECT_THAT(out, HasSubstr("fmul <8 x float>"));
  EXPECT_THAT(out, HasSubstr("3.000000e+00"));
  EXPECT_THAT(out, Not(HasSubstr("kernel clear")));
}

TEST_F(Tool, CompileAddsMachineCodeForEachTarget) {
  ASSERT_EQ(run("plait compile -D FACTOR=2 scale.cl --target native,x86-64-v3"), 0) << err;
  const auto module = compiler::read_program_binary(read_file(folder / "scale.plait"));
  EXPECT_EQ(module->shipped_code.size(), 4U);
  ASSERT_EQ(run("plait compile -D FACTOR=2 scale.cl --target sm_75,native,sm_90"), 0) << err;
  EXPECT_EQ(compiler::read_program_binary(read_file(folder / "scale.plait"))->shipped_code.size(),
            6U);
  EXPECT_EQ(run("plait compile -D FACTOR=2 scale.cl --target sm_x"), 1);
  EXPECT_THAT(err, HasSubstr("is not a GPU"));
  ASSERT_EQ(run("plait compile scale.plait --emit remarks"), 0) << err;
  EXPECT_THAT(out, testing::ContainsRegex("scale.cl:2:[0-9]+: remark: vector code"));
}

TEST_F(Tool, CompileShowsAssemblyAndPtx) {
  ASSERT_EQ(run("plait compile scale.cl -DFACTOR=3 --emit asm --processor x86-64-v4"), 0) << err;
  EXPECT_THAT(out, HasSubstr("vmulps"));
  ASSERT_EQ(run("plait compile scale.cl -DFACTOR=3 --emit ptx --processor sm_90 --local-size 8,4"),
            0)
      << err;
  EXPECT_THAT(out, HasSubstr(".target sm_90"));
}

TEST_F(Tool, CompileTakesGlslAndThenItsSpirv) {
  ASSERT_EQ(run("plait compile fill.comp -DAT=0"), 0) << err;
  ASSERT_EQ(run("plait compile fill.comp.spv --emit ptx --constant 3=12345"), 0) << err;
  EXPECT_THAT(out, HasSubstr("12345"));
}

TEST_F(Tool, CompileIgnoresTheCaseOfAnExtension) {
  write("FILL.COMP", read("fill.comp"));
  ASSERT_EQ(run("plait compile FILL.COMP -DAT=0 -o FILL.SPV"), 0) << err;
  EXPECT_EQ(run("plait compile FILL.SPV --emit ptx"), 0) << err;
}

TEST_F(Tool, CompileTakesSpirvWithGlslangsDebugInformation) {
  write("sized.comp", R"(#version 450
    #extension GL_EXT_buffer_reference : require
    layout(constant_id = 0) const uint size = 4;
    layout(buffer_reference) buffer Far { uint y; };
    layout(binding = 0) buffer Block { Far far; uint x[]; };
    shared uint table[size];
    void main() { table[x[0]] = far.y; x[1] = table[x[2]] * 12345; })");
  ASSERT_EQ(run("glslangValidator -V -gVS sized.comp -o sized.spv"), 0) << out << err;
  ASSERT_EQ(run("plait compile sized.spv --emit ptx"), 0) << err;
  EXPECT_THAT(out, HasSubstr("12345"));
}

TEST_F(Tool, CompileFindsAShadersIncludes) {
  std::filesystem::create_directory(folder / "library");
  write("library/outer.glsl", "#include \"inner.glsl\"\n");
  write("library/inner.glsl", "void main() {}");
  write("whole.comp", "#version 450\n#include <outer.glsl>\n");
  EXPECT_EQ(run("plait compile whole.comp -I library"), 0) << err;
  EXPECT_EQ(run("plait compile whole.comp"), 1);
  EXPECT_THAT(err, HasSubstr("outer.glsl"));
}

TEST_F(Tool, CompileWritesSpirvAsAHeader) {
  ASSERT_EQ(run("plait compile fill.comp -DAT=0"), 0) << err;
  ASSERT_EQ(run("plait compile fill.comp -DAT=0 --emit header --namespace my::shaders"), 0) << err;
  EXPECT_THAT(out, HasSubstr(fmt::format("namespace my {{\nnamespace shaders {{\n"
                                         "const std::array<uint32_t, {}> FILL_COMP_SPV = {{{{\n"
                                         "    0x07230203, ",
                                         read("fill.comp.spv").size() / 4)));
}

TEST_F(Tool, CompileKeepsQuotesAndSpacesInMacrosAndFolders) {
  std::filesystem::create_directory(folder / "my \"own\" folder");
  write("my \"own\" folder/size.h", "#define SIZE sizeof(TEXT)\n");
  write("text.cl", "#include <size.h>\nkernel void k() { char check[SIZE == 9 ? 1 : -1]; }\n");
  EXPECT_EQ(run(R"(plait compile text.cl -I 'my "own" folder' -D 'TEXT="a\" -w '"'"'b"')"), 0)
      << err;
}

TEST_F(Tool, CompileReportsErrorsByFileAndLineAndLeavesTheOutputAlone) {
  write("scale.plait", "earlier");
  EXPECT_EQ(run("plait compile scale.cl"), 1);
  EXPECT_THAT(err, HasSubstr("scale.cl:1:"));
  EXPECT_EQ(read("scale.plait"), "earlier");
}

TEST_F(Tool, CompileNamesWhatIsMistyped) {
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"scael.cl", "'scael.cl': No such file"},
           {"scale.cl -DFACTOR=1 --emit ir --kernel scael", "only: scale, clear"},
           {"scale.cl -DFACTOR=1 --emit asm --processor znver99", "'znver99'"},
           {"scale.cl -DFACTOR=1 --emit ptx --processor h100", "'h100' is not a GPU"},
           {"scale.cl -DFACTOR=1 -o ./scale.cl", "overwrite"},
           {"scale.cl --emit elf", "elf"},
           {"scale.cl --emit header", "need a shader"},
           {"fill.comp", "fill.comp:4: 'AT'"},
           {"fill.comp -DAT=0 --emit header --namespace 'a;b'", "'a;b' is not the name"},
           {"fill.comp -DAT=0 --emit ptx --constant 3", "'3' is not ID=NUMBER"},
           {"scale.cl --options=-cl-fsat", "-cl-fsat"}}) {
    EXPECT_NE(run("plait compile " + arguments), 0) << arguments;
    EXPECT_THAT(err, HasSubstr(cause));
  }
}

TEST_F(Tool, ExecRunsAnOpenClProgramOnPlait) {
  ASSERT_EQ(run("PLAIT_LOG=3 OCL_ICD_VENDORS=/nowhere plait exec -- example_saxpy"), 0) << err;
  EXPECT_THAT(out, HasSubstr("is correct"));
  EXPECT_THAT(err, HasSubstr("plait: saxpy"));
}

TEST_F(Tool, ExecShowsEachLoaderThePlatformOnce) {
  // What a loader finds under `name` in the library that `variable` names.
  const auto find = [&](const std::string& variable, const char* name) -> void* {
    EXPECT_EQ(run("plait exec -- printenv " + variable), 0);
    void* library = dlopen(out.substr(0, out.find('\n')).c_str(), RTLD_LAZY);
    if (library == nullptr) return nullptr;
    const auto ask =
        reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
    return ask(name) != nullptr ? ask(name) : dlsym(library, name);
  };
  void* list_platforms = find("OCL_ICD_VENDORS", "clIcdGetPlatformIDsKHR");
  EXPECT_NE(list_platforms, nullptr);
  EXPECT_EQ(find("OCL_ICD_FILENAMES", "clIcdGetPlatformIDsKHR"), list_platforms);
  // ocl-icd reads both variables since 2.3.5, and takes each library that has this function.
  EXPECT_NE(find("OCL_ICD_VENDORS", "clGetPlatformInfo"), nullptr);
  EXPECT_EQ(find("OCL_ICD_FILENAMES", "clGetPlatformInfo"), nullptr);
}

TEST_F(Tool, ExecPassesOnArgumentsAndStatus) {
  EXPECT_EQ(run(R"(plait exec -- sh -c 'printf "%s|" "$@"; exit 7' sh --help '' '[a,b]' -- 'c d')"),
            7);
  EXPECT_EQ(out, "--help||[a,b]|--|c d|");
  EXPECT_EQ(run("plait exec -- no-such-program"), 127);
  EXPECT_THAT(err, HasSubstr("'no-such-program'"));
}

TEST_F(Tool, TheManualHasTheCurrentOptions) {
  ASSERT_EQ(run("plait options"), 0);
  EXPECT_THAT(out, HasSubstr("PLAIT_DEVICES"));
  EXPECT_THAT(std::string(as_text(read_file(PLAIT_SOURCE_DIR "/docs/command-line.md"))),
              HasSubstr(out));
}

}  // namespace
}  // namespace plait::test
