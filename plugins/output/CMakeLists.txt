hitstream_plugin(output SOURCES CsvOutput.cpp CsvTables.cpp ExpectedOutput.cpp Plugin.cpp)
