hitstream_test(io SOURCES InputStreamTest.cpp TextTableTest.cpp USES Hitstream::io ZLIB::ZLIB hitstream_zstd)
