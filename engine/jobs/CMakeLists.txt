# Each job has a folder. run/ holds what they share, and requests/ the options by which a front end asks for one.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pqsign_layer(jobs ${sources})
target_link_libraries(jobs PUBLIC session)
set_target_properties(jobs PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
