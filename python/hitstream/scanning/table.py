"""The table of medians."""

from collections.abc import Sequence

from hitstream.scanning.results import Results, Setting


def _cell(results: Results, setting: Setting, median: float | None) -> str:
    failed = sum(failure.setting == setting for failure in results.failures)
    throughputs = results.throughputs(setting)
    if median is None:
        return f"{failed} FAILED" if failed else "-"
    spread = f" +-{50 * (max(throughputs) - min(throughputs)) / median:.1f}%" if len(throughputs) > 1 else ""
    return f"{median:.1f}{spread}" + (f" ({failed} FAILED)" if failed else "")


def markdown(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table whose first row is its head."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (width - 1) + ":" for width in widths]
    return ["| " + " | ".join(map(str.rjust, row, widths)) + " |" for row in (rows[0], rule, *rows[1:])]


def format_table(scans: list[Results]) -> str:
    """A Markdown table with a column for each program, and below it each program's best setting."""
    medians = [(results, results.medians()) for results in scans]
    settings = {run.setting for results in scans for run in results.runs}
    settings |= {failure.setting for results in scans for failure in results.failures}
    rows = [["threads", "streams", "events a launch", *(results.label for results in scans)]]
    for setting in sorted(settings):
        cells = [_cell(results, setting, of.get(setting)) for results, of in medians]
        rows.append([*map(str, setting), *cells])
    lines = ["Median events/s, +- half the range of the repeats:", "", *markdown(rows), ""]
    for results, of in medians:
        if of:
            best = max(of, key=of.__getitem__)
            lines.append(f"Best of {results.label}: {of[best]:.1f} events/s with {best}")
    return "\n".join(lines)
