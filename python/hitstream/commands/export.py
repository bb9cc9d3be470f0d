"""Converts an HDF5 result file to ROOT, with a tree for each table, or to Parquet, with a file for each."""

from pathlib import Path

from hitstream.commands.arguments import Parser, status_of
from hitstream.exporting import export


def run() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("file", type=Path, help="a file that --output wrote")
    parser.add_argument("--root", type=Path, metavar="FILE", help="the ROOT file to write")
    parser.add_argument("--parquet", type=Path, metavar="DIR", help="the directory for TABLE.parquet")
    parser.add_argument("--byEvent", action="store_true", help="in ROOT, one tree with an entry for each event")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier exports")
    options = parser.parse_args()
    changes = export(options.file, options.root, options.parquet, by_event=options.byEvent, overwrite=options.overwrite)
    for path in changes:
        print(f"{'Wrote' if path.exists() else 'Removed'} {path}")


def main() -> int:
    return status_of(run)
