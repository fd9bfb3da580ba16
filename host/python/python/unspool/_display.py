"""HTML for notebooks. All text is escaped."""

import json
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

MAX_COLUMNS = 40
MAX_CELL = 80


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        # The classes keep MathJax from what lies between two dollar signs.
        start = f'<{tag} class="tex2jax_ignore mathjax_ignore" style="text-align:left;white-space:pre">'
        return f"<tr>{''.join(f'{start}{escape(_cut(cell))}</{tag}>' for cell in cells)}</tr>"

    return (
        f"<table><thead>{line('th', header)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"
    )


def code(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""


def frame(description: str, records: list[Any] | None, note: str) -> str:
    rows = [record if isinstance(record, dict) else {"value": record} for record in records or []]
    names = list(dict.fromkeys(name for row in rows for name in row))
    shown, more = names[:MAX_COLUMNS], ["…"] * (len(names) > MAX_COLUMNS)
    cells = ([_spell(row[name]) if name in row else "" for name in shown] + more for row in rows)
    body = "" if records is None else table(shown + more, cells) if records else paragraph("No records")
    return code(description) + body + paragraph(note)


def _spell(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _cut(text: str) -> str:
    return (text if len(text) <= MAX_CELL else text[: MAX_CELL - 1] + "…").encode(errors="replace").decode()
