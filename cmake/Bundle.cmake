# A script, run by the target "bundle". It fills FOLDER with PROGRAMS and the libraries that they
# need, for a machine that has only glibc, libstdc++ and a Vulkan driver.
find_library(layer VkLayer_khronos_validation PATHS ${LIBRARY_FOLDERS} REQUIRED)
find_file(manifest VkLayer_khronos_validation.json REQUIRED
          PATHS /usr/share /usr/local/share PATH_SUFFIXES vulkan/explicit_layer.d)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${PROGRAMS} MODULES ${layer}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")

file(REMOVE_RECURSE ${FOLDER})
file(COPY ${libraries} ${layer} DESTINATION ${FOLDER}/lib FOLLOW_SYMLINK_CHAIN)
file(COPY ${manifest} ${LOCALES} DESTINATION ${FOLDER}/lib)
file(COPY ${PROGRAMS} DESTINATION ${FOLDER}/libexec)
foreach(program ${PROGRAMS})
  cmake_path(GET program FILENAME name)
  execute_process(COMMAND ${STRIP} ${FOLDER}/libexec/${name} COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE ${BENCH}/launcher ${FOLDER}/${name})
endforeach()
file(GLOB scripts ${BENCH}/*.py)
file(COPY ${scripts} DESTINATION ${FOLDER})
execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf ${FOLDER}.tar.gz ${FOLDER}
                WORKING_DIRECTORY ${FOLDER}/.. COMMAND_ERROR_IS_FATAL ANY)
