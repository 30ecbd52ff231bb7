option(SHOAL_FUZZ "Build the libFuzzer target; needs Clang and SHOAL_SANITIZE" OFF)

# Compiled in every build, so that it cannot fall behind the core.
shoal_library(shoal_fuzz . shoal_sim)

if(SHOAL_FUZZ)
  if(NOT SHOAL_SANITIZE OR NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "SHOAL_FUZZ needs Clang and SHOAL_SANITIZE; scripts/fuzz sets both")
  endif()
  target_compile_options(shoal_core PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzz-messages messages.c)
  target_link_libraries(fuzz-messages PRIVATE shoal_fuzz -fsanitize=fuzzer)
endif()
