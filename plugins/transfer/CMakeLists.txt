hitstream_plugin(transfer SOURCES Transfers.cpp PRIVATE_USES Hitstream::results)
