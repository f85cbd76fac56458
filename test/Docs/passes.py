# Each pass in the reference shows a before and an after that are true, and has a FileCheck file.
#
# The before is a whole input, which is put in a gpu.module unless it has a module or a launch.
# Its first line may be `// options: a=b`. The lines of the after must appear in the output, in
# order. SSA names and white space do not count, and `...` stands for any text. A line `// no X`
# says that X is gone.
#
# REQUIRES: build-tree
# RUN: %python %s %source

import re
import subprocess
import sys
from pathlib import Path

root = Path(sys.argv[1])
EXAMPLE = re.compile(r"```mlir\n(.*?)```\s+becomes[^`]*```mlir\n(.*?)```", re.S)


def normalize(text):
    """Returns the tokens of `text` with a space on each side, and `%` for each SSA name."""
    tokens = re.findall(r"\w+|\S", re.sub(r"%[\w#-]+", "%", text))
    return "".join(f" {token} " for token in tokens)


def find_missing(after, output):
    """Returns the first piece of `after` that `output` lacks, or None."""
    rest = normalize(output)
    for piece in re.split(r"\n|\.\.\.", after):
        if piece.startswith("// no "):
            if piece.removeprefix("// no ") in output:
                return piece
        elif piece.strip():
            _, found, rest = rest.partition(normalize(piece))
            if not found:
                return piece.strip()
    return None


def run(source, *flags):
    command = ["gmem-opt", *flags]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True).stdout


def check_example(name, entry):
    example = EXAMPLE.search(entry)
    if not example:
        return "the entry has no before and after"
    before, after = example.groups()
    options = re.match(r"// options: (.*)", before)
    if not re.search(r"\b(module|gpu\.launch)\b", before):
        before = f"gpu.module @m {{\n{before}}}"
    output = run(before, f"--{name}={options[1]}" if options else f"--{name}")
    if missing := find_missing(after, output):
        return f"the output lacks `{missing}`:\n{output}"
    if not find_missing(after, run(before)):
        return "the after also matches the unchanged input"
    return None


def check_test_file(name):
    file = re.sub(r"^(gmem|warp)-", "", name) + ".mlir"
    runs_pass = re.compile(rf"RUN[:] .*-{name}(?![\w-]).*\| *FileCheck")
    if not any(runs_pass.search(path.read_text()) for path in (root / "test").rglob(file)):
        return f"no {file} under test/ runs the pass into FileCheck"
    return None


page = (root / "docs/reference/passes.md").read_text()
entries = re.findall(r"^### `-([\w-]+)`(.*?)(?=^### |\Z)", page, re.M | re.S)
assert entries, "the reference lists no pass"
problems = [
    f"-{name}: {problem}"
    for name, entry in entries
    for problem in (check_example(name, entry), check_test_file(name))
    if problem
]
assert not problems, "\n".join(problems)
