"""Figures, the workbook and the network, as files."""

import io
from typing import Any

import networkx
import pandas as pd
import vl_convert
import xlsxwriter

_SHEET_ROWS, _CELLS_IN_MEMORY = 1_048_575, 200_000


def as_figures(spec: dict[str, Any]) -> dict[str, bytes]:
    """By file ending."""
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return {"svg": svg.encode(), "pdf": vl_convert.svg_to_pdf(svg)}


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).where(table.notna(), None)


def as_workbook(tables: dict[str, pd.DataFrame]) -> bytes:
    content = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    # A large workbook is streamed through temporary files, which costs less memory.
    is_large = sum(table.size for table in tables.values()) > _CELLS_IN_MEMORY
    options["constant_memory" if is_large else "in_memory"] = True
    with xlsxwriter.Workbook(content, options) as workbook:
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
    return content.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    return sheet.write_string(row, column, text, *style) if text else 0


def as_graphml(nodes: pd.DataFrame, edges: pd.DataFrame) -> bytes:
    def filled(record: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in record.items() if value is not None}

    graph = networkx.MultiGraph()
    for node in _cells(nodes).to_dict("records"):
        graph.add_node(node["feature"], name=node.pop("feature"), **filled(node))
    for number, edge in enumerate(_cells(edges).to_dict("records")):
        graph.add_edge(edge.pop("source"), edge.pop("target"), f"e{number}", **filled(edge))
    networkx.write_graphml(graph, content := io.BytesIO(), named_key_ids=True)
    return content.getvalue()
