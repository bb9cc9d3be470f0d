# All that scripts/run.sh and scripts/test.sh need, without root or apt. See docs/building.md.
name: hitstream
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - c-compiler
  - cmake >=3.25
  - ninja
  - catch2
  - cli11
  - fmt
  - hdf5 =1.14
  - icu
  - libboost-devel
  - libhwy
  - nlohmann_json
  - openmpi
  - python =3.12
  - tbb-devel
  - tomlplusplus
  - zlib
  - zstd
