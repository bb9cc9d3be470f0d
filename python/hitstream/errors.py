"""The exceptions of the package."""


class Error(Exception):
    """A failure of a job, with the message that the command line gives."""


class InputError(Error, ValueError):
    """A failure that the caller can mend: a bad table, file, parameter or job."""


class UnorderedError(InputError):
    """The rows of a table of hits are not sorted by event."""
