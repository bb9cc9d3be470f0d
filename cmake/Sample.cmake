# The built-in sample, in share/hitstream/sample. Its expected counts are committed ones, so that validating on it
# checks the reconstruction.

set(sample_directory ${PROJECT_BINARY_DIR}/share/hitstream/sample)
set(sample_counts ${PROJECT_SOURCE_DIR}/data/sample-counts.csv)
add_custom_command(
  OUTPUT ${sample_directory}/raw.bin
  COMMAND program_hitstream generate --out ${sample_directory} --events 20 --pileup 50 --seed 1
    --expectedFrom ${sample_counts} --overwrite
  DEPENDS program_hitstream hitstream_generator ${sample_counts}
  COMMENT "Generating the built-in sample"
  VERBATIM)
add_custom_target(sample ALL DEPENDS ${sample_directory}/raw.bin)
