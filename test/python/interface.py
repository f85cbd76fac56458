# The package has no import cycle, keeps its imports, and shows an editor real parameters.
# REQUIRES: package
# RUN: %python %s

import ast
import graphlib
import importlib
import importlib.util
import inspect
from pathlib import Path

import gmem

root, imports = Path(gmem.__file__).parent.parent, {}
for path in root.glob("gmem/**/*.py"):
    name = ".".join(path.relative_to(root).with_suffix("").parts)
    imports[name] = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            relative = "." * node.level + (node.module or "")
            source = importlib.util.resolve_name(relative, name.rpartition(".")[0])
            imports[name] |= {source, *(f"{source}.{alias.name}" for alias in node.names)}
assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 30
LAYERS = ["gmem.language.", "gmem.compiler.", "gmem.runtime."]
for name, used in imports.items():
    for i, layer in enumerate(LAYERS):
        assert not name.startswith(layer) or not any(
            u.startswith((*LAYERS[i + 1 :],)) for u in used
        )

for module, name in [
    ("warp", "load"),
    ("math", "zeros"),
    ("values", "where"),
    ("dtypes", "float32"),
    ("access", "gather"),
    ("arrays", "Array"),
    ("block", "barrier"),
    ("kernel", "jit"),
    ("errors", "Error"),
    ("library", "Resources"),
]:
    owner = gmem.warp if module == "warp" else gmem
    assert getattr(importlib.import_module(f"gmem.{module}"), name) is getattr(owner, name)

for owner in (gmem, gmem.warp):
    for function in filter(inspect.isfunction, (getattr(owner, name) for name in owner.__all__)):
        signature = str(inspect.signature(function))
        assert "Any" not in signature and "**" not in signature, function
assert "valid" in inspect.signature(gmem.warp.load).parameters
