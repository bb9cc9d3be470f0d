find_package(tomlplusplus REQUIRED)

set(description_file ${PROJECT_SOURCE_DIR}/data/phase1.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${description_file})
file(READ ${description_file} description)
configure_file(NominalDescription.cpp.in NominalDescription.cpp @ONLY)

hitstream_layer(generator
  SOURCES
    Collisions.cpp Conditions.cpp CountsTable.cpp Digitiser.cpp Generate.cpp Helix.cpp HitGenerator.cpp Interactions.cpp
    Navigator.cpp NominalDetector.cpp Packer.cpp Random.cpp Sensor.cpp Surfaces.cpp EventGenerator.cpp Tables.cpp
    Transport.cpp ${CMAKE_CURRENT_BINARY_DIR}/NominalDescription.cpp
  USES Hitstream::phase1
  PRIVATE_USES tomlplusplus::tomlplusplus)
