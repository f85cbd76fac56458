"""The command line of tools/dev."""

import argparse
import json
import re
import subprocess
from pathlib import Path

from . import BUILD, ROOT, VENV, run, say
from .bundle import make_bundle
from .lint import lint
from .pytorch import check_pytorch
from .reference import write_references
from .setup import build, find_filecheck, install_with_apt
from .versions import VERSIONS, check_version
from .wheel import check_wheel, make_wheel

COMMANDS = {
    "demo": "build, show what an example's accesses become, and run it",
    "test": "build and run every test; further options go to lit",
    "quick": "build and run the IR and unit tests, in under a minute; options go to lit",
    "build": "install what is missing, and build every part",
    "wheel": "build the Python wheel in build/wheel, and test it in a fresh environment",
    "versions": "run the tests of the Python language on Python 3.10 to 3.13",
    "pytorch": "install PyTorch for the CPU in build/pythons, and run the tests that need it",
    "bundle": "pack the tests and benchmarks for a GPU host; --seed N picks the cases",
    "lint": "run the formatters' checks and the linters",
    "format": "format all code",
    "docs": "rewrite the generated references",
    "sanitize": "build with ASan and UBSan in build/sanitize, and run the tests",
}
#: Picks the tests that run no kernel.
QUICK = [r"--filter=\.mlir$|:: (Unit|Docs)/", "--filter-out=^gmem-gpu|:: Integration/"]


def demo() -> None:
    example = "docs/examples/copy.mlir"
    say(f"the accesses of {example}")
    for line in (ROOT / example).read_text().splitlines():
        if "gmem." in line:
            print("  ", line.strip())
    say("what they become on sm_90: wide where the address allows, and narrow at a ragged end")
    ptx = subprocess.check_output([BUILD / "bin/gmem-opt", ROOT / example, "--emit=ptx"], text=True)
    print(*re.findall(r".*(?:ld|st)\.global.*", ptx), sep="\n")
    say("running it: it copies 0 to 996 into an array of -1, and prints both ends of the copy")
    run(BUILD / "bin/gmem-runner", example)


def test(prefix: Path, directory: Path, options: list[str]) -> int:
    results = directory / "test-results.json"
    results.unlink(missing_ok=True)
    paths = [] if any(Path(option).exists() for option in options) else [ROOT / "test"]
    parameters = [f"-Dbuild={directory}", f"-Dllvm={find_filecheck(prefix)}", f"-Dmlir={prefix}"]
    status = subprocess.call(
        [VENV / "bin/lit", "-sv", *paths, *parameters, "-o", results, *options]
    )
    codes = (
        [t["code"] for t in json.loads(results.read_text())["tests"]] if results.exists() else []
    )
    failed = sum(code in ("FAIL", "UNRESOLVED", "TIMEOUT", "XPASS") for code in codes)
    print(f"{codes.count('PASS')} passed, {max(failed, int(status != 0))} failed")
    return status


def main() -> int:
    parser = argparse.ArgumentParser(
        epilog="\n".join(f"  {name:10}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("--werror", action="store_true", help="treat compiler warnings as errors")
    parser.add_argument("--full", action="store_true", help="run the test matrices whole")
    options, rest = parser.parse_known_args()
    if rest and options.command not in ("test", "quick", "sanitize", "bundle"):
        parser.error(f"unknown options: {' '.join(rest)}")
    rest += ["-Dfull=1"] * options.full
    if options.command == "format":
        return not all(lint(fixes=True).values())
    if options.command == "sanitize":
        if not any(Path("/usr/lib").glob("llvm-22/lib/clang/*/lib/*/libclang_rt.asan*")):
            install_with_apt(["libclang-rt-22-dev"])
        return test(build(BUILD / "sanitize", "-DGMEM_SANITIZE=ON"), BUILD / "sanitize", rest)

    prefix = build(BUILD, *["-DGMEM_WERROR=ON"] * options.werror)
    if options.command == "test":
        return test(prefix, BUILD, rest)
    if options.command == "quick":
        return test(prefix, BUILD, [*QUICK, *rest])
    if options.command == "lint":
        return not all(lint().values())
    if options.command == "wheel":
        return not check_wheel(make_wheel(prefix))
    if options.command == "versions":
        return not all(list(map(check_version, VERSIONS)))
    if options.command == "pytorch":
        return not check_pytorch()
    if options.command == "demo":
        demo()
    elif options.command == "bundle":
        make_bundle(find_filecheck(prefix), rest)
    elif options.command == "docs":
        write_references(prefix)
    return 0
