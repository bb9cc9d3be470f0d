"""Python's values as the programs take them."""

import json
import os
from collections.abc import Mapping
from typing import Any

from hitstream.errors import InputError


def as_toml(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{as_toml(key)} = {as_toml(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    raise TypeError(f"a parameter cannot be a {type(value).__name__}")


def flags_of(**options: Any) -> list[str]:
    """`skip_events=3` is --skipEvents=3. None and False give nothing, and a list gives its items with commas."""
    flags = []
    for name, value in options.items():
        first, *rest = name.split("_")
        flag = "--" + first + "".join(word.capitalize() for word in rest)
        if value is True:
            flags.append(flag)
        elif value is not None and value is not False:
            is_list = not isinstance(value, str) and hasattr(value, "__len__")
            if not (text := ",".join(map(str, value)) if is_list else str(value)):
                raise InputError(f"{name} is empty")
            flags.append(f"{flag}={text}")
    return flags
