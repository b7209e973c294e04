"""What a study has to tell the user besides its figures, as data.

A function returns its findings. Only `wording.py` puts them into words.
"""

from omisig.findings.finding import Finding, exclusion, note, warning
from omisig.findings.wording import sentences, words

__all__ = ["Finding", "exclusion", "note", "sentences", "warning", "words"]
