foreach(plugin source conditions raw-to-cluster rechit ntuplet vertex transfer validation output)
  add_subdirectory(${plugin})
endforeach()
