hitstream_plugin(transfer SOURCES Transfers.cpp)
