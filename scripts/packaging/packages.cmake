# What is installed besides the programs, and the two packages that `cpack` makes.
set(here ${CMAKE_CURRENT_LIST_DIR})

install(FILES ${here}/completion.bash DESTINATION share/bash-completion/completions RENAME shoal)
install(FILES ${here}/completion.zsh DESTINATION share/zsh/vendor-completions RENAME _shoal)
install(DIRECTORY docs/ DESTINATION share/doc/shoal)

# These two are made at installation: the pages need the programs, and the unit needs the prefix.
install(CODE "set(build \"${PROJECT_BINARY_DIR}\")\nset(source \"${PROJECT_SOURCE_DIR}\")")
install(CODE [[
  foreach(program shoal shoal-sim)
    execute_process(COMMAND ${source}/scripts/packaging/manual ${build}/bin/${program} ${build}/man1
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  set(SHOAL ${CMAKE_INSTALL_PREFIX}/bin/shoal)
  configure_file(${source}/agent/bundle/shoal.service.in ${build}/shoal.service @ONLY)
]])
install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 DESTINATION share/man)
install(FILES ${PROJECT_BINARY_DIR}/shoal.service DESTINATION share/systemd/user)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Shoal project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Run commands across a lab's machines, with no server")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Each machine runs one agent, and the agents share the work.")
set(CPACK_PACKAGE_FILE_NAME shoal-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${here}/finish.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
include(CPack)
