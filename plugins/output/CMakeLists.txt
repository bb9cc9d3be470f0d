hitstream_plugin(output SOURCES CsvOutput.cpp ExpectedOutput.cpp Plugin.cpp SkimOutput.cpp PRIVATE_USES Hitstream::results)
