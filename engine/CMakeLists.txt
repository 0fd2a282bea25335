add_subdirectory(core)
add_subdirectory(schemes)
add_subdirectory(device)

# All that runs a batch of the built-in algorithms.
add_library(engine INTERFACE)
target_link_libraries(engine INTERFACE schemes device)
