"""Lays a report out as one HTML page, which needs no other file and runs no script."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from hitstream.reporting.charts import COLOURS, Picture, draw
from hitstream.reporting.display import KEY
from hitstream.reporting.figures import Figure
from hitstream.reporting.occupancy import OCCUPANCY_KEY, Occupancy, draw_occupancy
from hitstream.reporting.sections import Section
from hitstream.reporting.trigger import EXPLANATION, Trigger, trigger_section

Groups = dict[str, list[Figure]]

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: #fff; margin: 0; overflow-wrap: anywhere }
header { position: sticky; top: 0; display: flex; flex-wrap: wrap; gap: 4px 22px; align-items: baseline;
         padding: 10px 24px; background: #f4f6f8; border-bottom: 1px solid #d5dae0 }
h1 { font-size: 19px; margin: 0 }
h2 { font-size: 18px; margin: 26px 0 2px; scroll-margin-top: 90px }
nav { margin-left: auto; display: flex; flex-wrap: wrap; gap: 0 14px; font-size: 13px }
a { color: #34495e }
main { max-width: 1320px; margin: auto; padding: 0 24px 40px }
p { margin: 2px 0 10px; color: #555 }
.swatch { display: inline-block; width: 11px; height: 11px; margin-right: 6px; border-radius: 50% }
.grid { display: grid; gap: 14px 28px; align-items: start;
        grid-template-columns: repeat(auto-fill, minmax(min(100%, 340px), 1fr)) }
.tables { display: flex; flex-wrap: wrap; gap: 14px 40px; align-items: start }
.tables div { flex: 1 1 520px; overflow-x: auto }
figure { margin: 0 }
figcaption { font-weight: 600; font-size: 14px }
img { width: 100% }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: 3px 8px; text-align: right; border-bottom: 1px solid #e8e8e8 }
td { white-space: nowrap }
th:first-child { text-align: left; min-width: 10em }
tbody th { font-weight: normal }
thead th { border-bottom: 2px solid #999 }
small { color: #777 }
.ratio { display: inline-block; min-width: 3.8em; color: #555; font-style: italic }
pre { font-size: 13px; white-space: pre-wrap }
"""


@dataclass
class Summary:
    """One column of the report."""

    label: str
    path: Path
    job: str
    notes: list[str]
    figures: Groups = field(default_factory=dict)
    sections: dict[str, Section] = field(default_factory=dict)
    occupancy: Occupancy = field(default_factory=Occupancy)
    display: Picture | None = None

    def add(self, figures: Groups, sections: list[Section]) -> None:
        for heading, rows in figures.items():
            earlier = self.figures.get(heading)
            self.figures[heading] = [a + b for a, b in zip(earlier, rows, strict=True)] if earlier else rows
        for section in sections:
            known = self.sections.get(section.title)
            self.sections[section.title] = known + section if known else section


def _name(index: int, sample: Summary) -> str:
    return f'<span><span class="swatch" style="background: {COLOURS[index]}"></span>{escape(sample.label)}</span>'


def _cell(figure: Figure | None, reference: Figure) -> str:
    if figure is None or not math.isfinite(figure.value):
        return "<td>–</td>"
    error = "" if figure.error is None else f" <small>± {figure.error:.{figure.digits}f}</small>"
    has_ratio = figure is not reference and reference.value > 0
    ratio = f' <span class="ratio">×{figure.value / reference.value:.3f}</span>' if has_ratio else ""
    return f"<td>{figure.value:.{figure.digits}f}{error}{ratio}</td>"


def _tables(samples: list[Summary]) -> str:
    figures = [sample.figures for sample in samples]
    names = "".join(f"<th>{_name(i, sample)}</th>" for i, sample in enumerate(samples))
    tables = []
    for heading, rows in max(figures, key=len, default={}).items():
        body = "".join(
            f"<tr><th>{escape(row.title)}</th>"
            + "".join(_cell(groups[heading][i] if heading in groups else None, row) for groups in figures)
            + "</tr>\n"
            for i, row in enumerate(rows)
        )
        head = f"<tr><th>{escape(heading)}</th>{names}</tr>"
        tables.append(f"<div><table><thead>{head}</thead>\n<tbody>{body}</tbody></table></div>")
    notes = [f"<p>{_name(i, sample)}: {escape(note)}</p>" for i, sample in enumerate(samples) for note in sample.notes]
    if len(samples) > 1:
        notes.append("<p>Ratios, after × and under the charts, are to the first job that has the figure.</p>")
    return f'{"".join(notes)}<div class="tables">{"".join(tables)}</div>'


def _picture(picture: Picture) -> str:
    source = f"data:{picture.media_type};base64,{base64.b64encode(picture.content).decode()}"
    title = escape(picture.title)
    return f'<figure><figcaption>{title}</figcaption><img alt="{title}" src="{source}"></figure>\n'


def _pictures(explanation: str, pictures: Sequence[Picture | None], wide: bool = False) -> str:
    layout, shown = "" if wide else ' class="grid"', "".join(map(_picture, filter(None, pictures)))
    return shown and f"<p>{escape(explanation)}</p><div{layout}>{shown}</div>"


def _section(section: Section, samples: list[Summary]) -> str:
    own = [sample.sections.get(section.title) for sample in samples]
    charts = ([each.curves[i] if each else None for each in own] for i in range(len(section.curves)))
    return _pictures(section.explanation, [draw(curves) for curves in charts])


def _plain_table(rows: list[list[str]]) -> str:
    def line(cells: list[str], tag: str) -> str:
        others = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells[1:])
        return f"<tr><th>{escape(cells[0])}</th>{others}</tr>\n"

    body = "".join(line(row, "td") for row in rows[1:])
    return f"<div><table><thead>{line(rows[0], 'th')}</thead><tbody>{body}</tbody></table></div>"


def _triggers(triggers: dict[str, Trigger]) -> str:
    pictures, tables = trigger_section(triggers)
    return f'{_pictures(EXPLANATION, pictures)}<div class="tables">{"".join(map(_plain_table, tables))}</div>'


def _job(index: int, sample: Summary) -> str:
    summary = f"{_name(index, sample)}: {escape(str(sample.path))}"
    return f"<details><summary>{summary}</summary><pre>{escape(sample.job)}</pre></details>"


def render(samples: list[Summary], triggers: dict[str, Trigger]) -> str:
    sections = max((sample.sections for sample in samples), key=len, default={})
    parts = {
        "Figures": _tables(samples),
        "Trigger": _triggers(triggers) if triggers else "",
        "Event display": _pictures(KEY, [sample.display for sample in samples], wide=True),
        **{title: _section(section, samples) for title, section in sections.items()},
        "Modules": _pictures(
            OCCUPANCY_KEY, [draw_occupancy(each.label, each.occupancy) for each in samples], wide=True
        ),
        "Jobs": "".join(_job(i, sample) for i, sample in enumerate(samples)),
    }
    parts = {title: content for title, content in parts.items() if content}
    anchors = {title: title.split()[0].rstrip(",").lower() for title in parts}
    legend = "".join(_name(i, sample) for i, sample in enumerate(samples))
    links = "".join(f'<a href="#{anchor}">{anchor.capitalize()}</a>' for anchor in anchors.values())
    body = "\n".join(f'<h2 id="{anchors[title]}">{title}</h2>\n{content}' for title, content in parts.items())
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Hitstream report: {escape(", ".join(sample.label for sample in samples))}</title>
<style>{STYLE}</style>
</head>
<body>
<header><h1>Hitstream report</h1>{legend}<nav>{links}</nav></header>
<main>
{body}
</main>
</body>
</html>
"""
