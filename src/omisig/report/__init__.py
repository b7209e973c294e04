"""From results to charts and one offline page."""

from omisig.report.page import write_report

__all__ = ["write_report"]
