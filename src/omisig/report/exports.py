"""Figures, the workbook and the network, as files."""

import io
from pathlib import Path
from typing import Any

import networkx
import pandas as pd
import vl_convert
import xlsxwriter

_SHEET_ROWS = 1_048_575


def write_figure(spec: dict[str, Any], stem: Path) -> None:
    stem.parent.mkdir(exist_ok=True)
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    stem.with_suffix(".svg").write_text(svg, encoding="utf-8")
    stem.with_suffix(".pdf").write_bytes(vl_convert.svg_to_pdf(svg))


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).where(table.notna(), None)


def write_workbook(tables: dict[str, pd.DataFrame], path: Path) -> None:
    # In memory first, so that a full disk raises a plain OSError.
    content = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(content, options | {"constant_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, table in tables.items():
            rows = _cells(table).to_numpy().tolist()
            for part, start in enumerate(range(0, max(len(rows), 1), _SHEET_ROWS)):
                sheet = workbook.add_worksheet(f"{name[:28]} {part + 1}" if part else name[:31])
                # XlsxWriter takes "{=...}" for an array formula whatever the options say.
                sheet.add_write_handler(str, _write_text)
                sheet.freeze_panes(1, 0)
                sheet.set_column(0, len(table.columns), 18)
                sheet.write_row(0, 0, table.columns, bold)
                for number, row in enumerate(rows[start : start + _SHEET_ROWS], start=1):
                    sheet.write_row(number, 0, row)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.getvalue())


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    return sheet.write_string(row, column, text, *style) if text else 0


def write_graphml(nodes: pd.DataFrame, edges: pd.DataFrame, path: Path) -> None:
    def filled(record: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in record.items() if value is not None}

    graph = networkx.MultiGraph()
    for node in _cells(nodes).to_dict("records"):
        graph.add_node(node["feature"], name=node.pop("feature"), **filled(node))
    for number, edge in enumerate(_cells(edges).to_dict("records")):
        graph.add_edge(edge.pop("source"), edge.pop("target"), f"e{number}", **filled(edge))
    networkx.write_graphml(graph, path, named_key_ids=True)
