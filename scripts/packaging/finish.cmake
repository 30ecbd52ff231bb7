# Runs on the tree that CPack is about to pack.
set(tree ${CPACK_TEMPORARY_DIRECTORY})
if(CPACK_GENERATOR STREQUAL TGZ)
  execute_process(COMMAND ${tree}/libexec/shoal/shoal-bundle ${tree} ${tree} bin/shoal-sim
                  COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE_RECURSE ${tree}/share/systemd) # the unit names a path, and a tarball has none
  # The library needs the libraries of the system that built it, and a tarball is for any system.
  file(GLOB library ${tree}/lib/libshoal.*)
  file(REMOVE_RECURSE ${library} ${tree}/lib/pkgconfig ${tree}/include)
else()
  set(SHOAL /usr/bin/shoal)
  configure_file(${tree}/usr/libexec/shoal/shoal.service.in
                 ${tree}/usr/share/systemd/user/shoal.service @ONLY)
endif()
