import ast
from pathlib import Path
from string import Formatter

import omisig
from omisig.findings.wording import SENTENCES


def made_findings():
    """The code and the names of the facts, for each finding that the source makes by name."""
    for path in Path(omisig.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            maker = isinstance(node, ast.Call) and getattr(node.func, "id", None)
            if maker in ("note", "warning", "exclusion") and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value, {keyword.arg for keyword in node.keywords}


def test_every_finding_has_a_sentence_and_the_facts_that_it_needs():
    findings = list(made_findings())
    assert len(findings) > 30
    for code, facts in findings:
        needed = {name.split("[")[0] for _, name, *_ in Formatter().parse(SENTENCES[code]) if name}
        is_unpacked = None in facts
        assert is_unpacked or needed <= {*facts, "option", "metric", "kind", "names"}, code
