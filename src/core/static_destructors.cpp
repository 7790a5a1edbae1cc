// Keeps this library's static objects, LLVM's among them, from being destroyed at exit, when other
// threads may still be compiling or running kernels. An exit handler cannot prevent that: a static
// that is first used after the handler was registered is destroyed before the handler runs.
//
// The linker sends the library's own calls of __cxa_atexit and atexit here.

using ExitHandler = void (*)(void*);

extern void* this_library __asm__("__dso_handle") __attribute__((visibility("hidden")));

int register_with_libc(ExitHandler handler, void* argument,
                       void* library) __asm__("__real___cxa_atexit");
int skip_static_destructor(ExitHandler destructor, void* object,
                           void* library) __asm__("__wrap___cxa_atexit");
int register_exit_handler(void (*handler)()) __asm__("__wrap_atexit");

int skip_static_destructor(ExitHandler /*destructor*/, void* /*object*/, void* /*library*/) {
  return 0;
}

// Handlers that are asked for with std::atexit still run.
int register_exit_handler(void (*handler)()) {
  return register_with_libc([](void* function) { reinterpret_cast<void (*)()>(function)(); },
                            reinterpret_cast<void*>(handler), &this_library);
}
