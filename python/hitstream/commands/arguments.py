"""What the command lines share."""

import argparse
from collections.abc import Callable
from typing import NoReturn

from hitstream.errors import Error, InputError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def count(text: str, least: int = 1) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of at least {least}")
    return int(text)


def status_of(run: Callable[[], None]) -> int:
    try:
        run()
    except (Error, OSError) as error:
        print(f"Error: {error}")
        return 1
    return 0
