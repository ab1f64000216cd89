"""The benchmarks and the checks outside CI are seldom run, so a moved name could break one unnoticed."""

import ast
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


@pytest.mark.parametrize("folder", ["bench", "support"])
def test_what_the_scripts_import_from_the_library_is_there(folder):
    statements = {
        ast.unparse(node)
        for script in (TESTS / folder).glob("*.py")
        for node in ast.walk(ast.parse(script.read_text()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("lifestore")
    }
    assert statements
    for statement in statements:
        exec(statement, {})
