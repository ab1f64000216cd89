"""The cookbook's code, taken from its page, prints what the page says."""

import re
import shlex
import subprocess
import sys

import pytest
from support import CHECKOUT, LIFESTORE, Cli

PAGE = (CHECKOUT / "docs/cookbook.md").read_text()
JOB = re.compile(r"^## (.*?)\n.*?^```(python|sh)\n(.*?)^```\n\n```text\n(.*?)^```$", re.MULTILINE | re.DOTALL)
JOBS = {title: rest for title, *rest in JOB.findall(PAGE)}


def test_no_code_is_passed_over():
    assert len(JOBS) == PAGE.count("\n## ") == PAGE.count("\n```") / 4 == 5


@pytest.mark.parametrize("title", JOBS)
def test_a_job_prints_the_same_twice(tmp_path, title):
    language, code, printed = JOBS[title]
    function = f'lifestore() {{ {shlex.join(LIFESTORE)} "$@"; }}\n'
    command = [sys.executable, "-c", code] if language == "python" else ["sh", "-c", function + code]
    for _ in range(2):
        done = subprocess.run(command, cwd=tmp_path, env=Cli(tmp_path).env, capture_output=True, text=True)
        assert (done.stdout, done.stderr, done.returncode) == (printed, "", 0)
