import hitstream
from places import BUILD

# The extension comes from the build, and the rest from the source.
hitstream.__path__.append(str(BUILD / "share/hitstream/python/hitstream"))
