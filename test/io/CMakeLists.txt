hitstream_test(io SOURCES TextTableTest.cpp USES Hitstream::io ZLIB::ZLIB hitstream_zstd)
