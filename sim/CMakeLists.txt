shoal_library(shoal_sim . shoal_core shoal_common shoal_draw)

add_executable(shoal-sim main.c)
target_link_libraries(shoal-sim PRIVATE shoal_sim)
install(TARGETS shoal-sim)
