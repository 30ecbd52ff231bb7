find_program(PROTOC_C protoc-c REQUIRED)

file(GLOB schemas CONFIGURE_DEPENDS *.proto)
foreach(schema ${schemas})
  get_filename_component(name ${schema} NAME_WE)
  add_custom_command(
    OUTPUT ${name}.pb-c.c ${name}.pb-c.h
    COMMAND ${PROTOC_C} --c_out=. -I${CMAKE_CURRENT_SOURCE_DIR} ${schema}
    DEPENDS ${schemas})
  list(APPEND generated ${name}.pb-c.c)
endforeach()

add_library(shoal_proto STATIC ${generated})
target_include_directories(shoal_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(shoal_proto PUBLIC PkgConfig::PROTOBUF_C)
