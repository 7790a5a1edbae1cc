#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/error.hpp"
#include "cli/commands.hpp"

namespace plait::cli {
namespace {

void add_compile(CLI::App& app, CompileRequest& request) {
  CLI::App& command =
      *app.add_subcommand("compile", "Compile OpenCL C, GLSL or SPIR-V. No device is needed.");
  command
      .add_option("file", request.input,
                  "OpenCL C, a program binary (.plait), GLSL (.comp, .glsl) or SPIR-V (.spv).")
      ->required();
  command.add_option(
      "-o,--output", request.output,
      "Where to write; - is standard output. Default: NAME.plait, FILE.spv, or - for text.");
  static const std::map<std::string, Emit> forms{
      {"binary", Emit::Binary}, {"spirv", Emit::Spirv}, {"header", Emit::Header},  {"ir", Emit::Ir},
      {"asm", Emit::Assembly},  {"ptx", Emit::Ptx},     {"remarks", Emit::Remarks}};
  command
      .add_option_function<std::string>(
          "--emit", [&](const std::string& form) { request.emit = forms.at(form); },
          "A program binary (the default for OpenCL C), SPIR-V (for shaders), SPIR-V in a C++ "
          "header, the code of each kernel, or remarks on how a CPU runs it.")
      ->check(CLI::IsMember(forms));
  command
      .add_option("--target", request.targets,
                  "Add code to a binary, for these processors: native, x86-64-v3, znver3, sm_90.")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--namespace", request.header_namespace, "The namespace of a header's array.");
  command.add_option("-D", request.defines, "Define a macro: NAME or NAME=VALUE.")
      ->allow_extra_args(false);
  command.add_option("-I", request.include_folders, "Look for includes in a folder.")
      ->allow_extra_args(false);
  command.add_option("--options", request.options, "Build options, as clBuildProgram takes them.");
  command
      .add_option("--constant", request.constants,
                  "Show a shader with this specialization constant: 0=64, or 1=0.5 for a float.")
      ->allow_extra_args(false);
  command.add_option("--kernel", request.kernel, "Show only this kernel.");
  command.add_option("--processor", request.processor,
                     "Show code for this one: znver3, x86-64-v4, sm_90.");
  command
      .add_option("--local-size", request.local_size, "Show the variant for this size: X[,Y[,Z]].")
      ->delimiter(',')
      ->expected(1, 3)
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 4096));
  command.footer("Example: plait compile blur.cl -D RADIUS=3 --emit asm --local-size 16,16");
  command.callback([&] { compile(request); });
}

int run(int argc, char** argv) {
  CLI::App app("Plait runs compute kernels on CPUs and GPUs.", "plait");
  app.set_version_flag("--version", PLAIT_VERSION);
  app.require_subcommand(0, 1);
  app.add_subcommand("info", "List the devices, and say why a back end has none.")
      ->footer("Example: PLAIT_DEVICES=cuda plait info")
      ->callback(print_info);
  app.add_subcommand("options", "List the PLAIT_* environment variables.")->callback(print_options);
  CompileRequest request;
  add_compile(app, request);

  int status = 0;
  // The program's words go to it as they are, so the parser never sees them.
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  const bool is_exec = argc > 1 && argv[1] == std::string_view("exec");
  app.add_subcommand("exec", "Run the program after -- with Plait as its only OpenCL driver.")
      ->footer("Example: plait exec -- clpeak --compute-sp")
      ->callback([&] {
        if (end - dashes < 2) throw CLI::RequiredError("-- PROGRAM");
        status = exec({dashes + 1, end});
      });

  CLI11_PARSE(app, is_exec ? static_cast<int>(dashes - argv) : argc, argv);
  if (!app.get_subcommands().empty()) return status;
  fmt::print(stderr, "{}", app.help());
  return 2;
}

}  // namespace
}  // namespace plait::cli

int main(int argc, char** argv) {
  try {
    return plait::cli::run(argc, argv);
  } catch (const std::exception& error) {
    const auto* known = dynamic_cast<const plait::Error*>(&error);
    const bool is_log = known != nullptr && known->kind() == plait::ErrorKind::BuildFailed;
    std::fprintf(stderr, is_log ? "%s" : "plait: %s\n", error.what());
    return 1;
  }
}
