shoal_library(shoal_core core shoal_proto PkgConfig::GLIB m)
shoal_library(shoal_common common shoal_core csv)
shoal_library(shoal_draw draw PkgConfig::GLIB PkgConfig::JANSSON m)
shoal_library(shoal_daemon daemon shoal_common shoal_draw PkgConfig::ZEROMQ PkgConfig::SQLITE)
shoal_library(shoal_cli cli shoal_common shoal_draw)

add_executable(shoal cli/main.c)
target_link_libraries(shoal PRIVATE shoal_cli)
install(TARGETS shoal)

# shoal finds these two relative to itself, in the build tree as in an installed one.
add_executable(shoal-agent daemon/main.c)
add_executable(shoal-warden daemon/warden/main.c)
foreach(helper shoal-agent shoal-warden)
  target_link_libraries(${helper} PRIVATE shoal_daemon)
  set_target_properties(${helper} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/shoal)
  install(TARGETS ${helper} DESTINATION libexec/shoal)
endforeach()

add_subdirectory(bundle)
