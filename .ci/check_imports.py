"""Fails if modules inside a crate import each other in a circle.

At the top of a crate no circle is allowed. Further down, the files of one folder may need each
other, but no circle may pass through a folder.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]

COMMENT_OR_STRING = re.compile(r'//.*|r(#*)"(?s:.*?)"\1|\'\\?"\'|"(?s:\\.|[^"\\])*"')
USE = re.compile(r"\buse\s+([^;<]+);")
PATH_IN_CODE = re.compile(r"\b(?:crate|super)(?:::\w+)+")


def paths_in_use(tree: str) -> Iterator[Module]:
    """`a::{b, c::d}` gives `a::b` and `a::c::d`."""
    groups: list[Module] = [()]
    path: Module = ()
    for token in re.findall(r"\w+|[{},]", re.sub(r"\sas\s+\w+", "", tree) + ","):
        if token == "{":
            groups.append(groups[-1] + path)
            path = ()
        elif token in ",}":
            if path:
                yield groups[-1] + path
            if token == "}":
                groups.pop()
            path = ()
        else:
            path += (token,)


class Crate:
    """The modules under one `src` folder, and the paths that each one names."""

    def __init__(self, source: Path) -> None:
        files = {self.module_of(file.relative_to(source)): file for file in source.rglob("*.rs")}
        self.modules = set(files)
        self.named = {module: list(self.paths(module, file)) for module, file in files.items()}

    @staticmethod
    def module_of(file: Path) -> Module:
        parts = file.with_suffix("").parts
        return parts[:-1] if file.name in ("mod.rs", "lib.rs", "main.rs") else parts

    def paths(self, module: Module, file: Path) -> Iterator[Module]:
        """The paths into this crate that a file names outside its tests, from the crate's root."""
        code = COMMENT_OR_STRING.sub("", file.read_text()).split("#[cfg(test)]\nmod ")[0]
        written = [path for tree in USE.findall(code) for path in paths_in_use(tree)]
        written += [tuple(path.split("::")) for path in PATH_IN_CODE.findall(USE.sub("", code))]
        for path in written:
            if path[0] not in ("crate", "super", "self") and module + path[:1] not in self.modules:
                continue
            absolute = () if path[0] == "crate" else module
            for name in path:
                if name == "super":
                    absolute = absolute[:-1]
                elif name not in ("crate", "self"):
                    absolute += (name,)
            yield absolute

    def home_of(self, path: Module) -> Module:
        """The module that defines what a path names, through any re-exports."""
        length = max(size for size in range(len(path) + 1) if path[:size] in self.modules)
        module = path[:length]
        for imported in self.named[module]:
            if imported[-1:] == path[length : length + 1] and imported != path[: length + 1]:
                return self.home_of(imported)
        return module

    def is_folder(self, module: Module) -> bool:
        return any(other[:-1] == module for other in self.modules)

    def circles(self) -> Iterator[list[Module]]:
        """One circle for each set of sibling modules that has a forbidden one."""
        imports: dict[Module, dict[Module, set[Module]]] = defaultdict(lambda: defaultdict(set))
        for module, paths in self.named.items():
            for target in map(self.home_of, paths):
                for depth, (ours, theirs) in enumerate(zip(module, target, strict=False)):
                    if ours != theirs:
                        imports[module[:depth]][module[: depth + 1]].add(target[: depth + 1])
                        break
        for parent, graph in sorted(imports.items()):
            for start in sorted(graph):
                if (not parent or self.is_folder(start)) and (circle := way_back(graph, start)):
                    yield circle
                    break


def way_back(graph: dict[Module, set[Module]], start: Module) -> list[Module] | None:
    """The shortest chain of imports from `start` to itself."""
    chains = [[start]]
    seen: set[Module] = set()
    for chain in chains:
        for target in sorted(graph.get(chain[-1], set()) - seen):
            if target == start:
                return [*chain, start]
            seen.add(target)
            chains.append([*chain, target])
    return None


def main(root: Path) -> int:
    circles = [
        f"{source.parent.name}: " + " -> ".join("::".join(module) for module in circle)
        for source in sorted(root.glob("*/src"))
        if (source / "lib.rs").exists() or (source / "main.rs").exists()
        for circle in Crate(source).circles()
    ]
    for circle in circles:
        print(f"these modules import each other in {circle}", file=sys.stderr)
    return 1 if circles else 0


if __name__ == "__main__":
    sys.exit(main(Path(__file__).parent.parent))
