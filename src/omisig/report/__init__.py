"""From results to charts, one offline page, and files for other programs."""

from omisig.report.report import Report

__all__ = ["Report"]
