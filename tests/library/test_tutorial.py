"""The tutorial, followed step by step in an empty folder."""

import re
import shlex
import subprocess
import sys

from support import ROOT
from support.operators import cli

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def output_of(command, status):
    program, *arguments = shlex.split(command)
    if program == "dslc":
        return cli(*arguments, status=status).output
    done = subprocess.run(
        [sys.executable, "-m", program, *arguments], capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def shows(output, quoted):
    """`...` stands for any text; alone on a line, for any lines or none."""
    lines = (
        (
            r"(?:.*\n)*?"
            if line.strip() == "..."
            else ".*".join(map(re.escape, line.split("..."))) + "\n"
        )
        for line in quoted.splitlines()
    )
    return re.match("".join(lines), output) is not None


def test_each_command_prints_what_the_page_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    statuses = []
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```$", PAGE, re.M | re.S):
        if language == "python":
            name = re.match(r"# (\w+\.py)\n", text)[1]
            (tmp_path / name).write_text(text, encoding="utf-8")
            continue
        assert language == "console"
        for command, quoted in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
            statuses.append(int(bool(re.search("^(FAILED|error:)", quoted, re.M))))
            output = output_of(command, statuses[-1])
            assert shows(output, quoted), f"$ {command}\n{output}"
    assert len(statuses) == PAGE.count("\n$ ") and set(statuses) == {0, 1}
    assert (tmp_path / "submission/op_kernel/softplus.cpp").exists()
