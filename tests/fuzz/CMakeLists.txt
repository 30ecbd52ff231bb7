option(SHOAL_FUZZ "Build the libFuzzer targets; needs Clang and SHOAL_SANITIZE" OFF)

# Compiled in every build, so that they cannot fall behind the code that they fuzz.
add_library(shoal_fuzz STATIC mutator.c messages.c fuzz_fixture.c)
target_link_libraries(shoal_fuzz PUBLIC shoal_sim)
shoal_library(shoal_fuzz_readers readers shoal_client)
add_library(shoal_fuzz_readers_main OBJECT readers/main.c)
target_link_libraries(shoal_fuzz_readers_main PUBLIC shoal_fuzz_readers)

target_link_libraries(fuzz-seeded PRIVATE shoal_fuzz_readers)

if(SHOAL_FUZZ)
  if(NOT SHOAL_SANITIZE OR NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "SHOAL_FUZZ needs Clang and SHOAL_SANITIZE; scripts/fuzz sets both")
  endif()
  foreach(library shoal_core shoal_common shoal_client shoal_fuzz_readers)
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(fuzz-messages messages.c)
  target_link_libraries(fuzz-messages PRIVATE shoal_fuzz -fsanitize=fuzzer)
  add_executable(fuzz-readers)
  target_link_libraries(fuzz-readers PRIVATE shoal_fuzz_readers_main -fsanitize=fuzzer)
endif()
