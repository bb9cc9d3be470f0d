hitstream_plugin(output SOURCES CsvOutput.cpp ExpectedOutput.cpp Plugin.cpp PRIVATE_USES Hitstream::results)
