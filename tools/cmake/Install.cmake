include(CMakePackageConfigHelpers)

# Appends to `linked` the file of each imported library that these targets link, directly or not.
function(weft_collect_linked)
  list(TRANSFORM ARGN REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" OUTPUT_VARIABLE items)
  foreach(item IN LISTS items)
    if(item IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${item})
    if(TARGET ${item})
      get_target_property(imported ${item} IMPORTED)
      get_target_property(type ${item} TYPE)
      if(imported AND NOT type STREQUAL "INTERFACE_LIBRARY")
        get_target_property(file ${item} LOCATION)
        list(APPEND linked ${file})
      endif()
      get_target_property(further ${item} INTERFACE_LINK_LIBRARIES)
      weft_collect_linked(${further})
    elseif(IS_ABSOLUTE ${item})
      list(APPEND linked ${item})
    endif()
  endforeach()
  return(PROPAGATE linked seen)
endfunction()

# The layout is fixed, since the package and the command find everything relative to themselves.
set(package_folder lib/cmake/weft)

set_target_properties(weft_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS weft_command DESTINATION bin)
install(TARGETS weft_actors weft_dataflow weft_codecs weft_bundled DESTINATION lib)
install(TARGETS ${WEFT_EXAMPLE_PLUGINS} DESTINATION lib/weft/plugins)
install(DIRECTORY actors/include/ codecs/include/ plugins/include/ DESTINATION include)
install(DIRECTORY docs examples DESTINATION share/weft)
install(FILES README.md CHANGELOG.md DESTINATION share/weft)

# Users link the very files that the static libraries were compiled for. Searching again could find
# other versions, and would need the CMake packages and headers of them all.
weft_collect_linked(weft_actors)
list(JOIN linked "\"\n  \"" linked)
get_target_property(arrow_headers Arrow::arrow_shared INTERFACE_INCLUDE_DIRECTORIES)
file(CONFIGURE OUTPUT weftDependencies.cmake @ONLY CONTENT [[
set(weft_arrow_headers "@arrow_headers@")
set(weft_arrow_folder "@arrow_library_folder@")
set(weft_libraries
  "@linked@")
]])
write_basic_package_version_file(weftConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES tools/cmake/weftConfig.cmake tools/cmake/AddPlugin.cmake
              ${PROJECT_BINARY_DIR}/weftConfigVersion.cmake ${PROJECT_BINARY_DIR}/weftDependencies.cmake
        DESTINATION ${package_folder})
