#!/usr/bin/env python3
"""Checks that the links, files, Snug's names and make's goals in the documentation exist."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FOLDERS = ("arch", "examples", "gc", "kernel", "linker", "tests", "tools")
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")
FILE = re.compile(rf"(?<![\w/.-])(?:{'|'.join(FOLDERS)})/[\w*/.-]*[\w*]")
READERS_OWN = re.compile(r"myboard|/mine/|/ring/")  # files that a page tells its reader to write
NAME = re.compile(r"\b(?:snug|SNUG)_\w*[^\W_](?![\w*])")
GOAL = re.compile(r"(?:`|^ *)make (?:setup )?([a-z][\w-]*)(?=`| +#| [A-Z]+=|$)", re.M)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def references(root: Path, page: Path, code: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each one in the page, and whether it leads anywhere."""
    text = page.read_text(encoding="utf-8")
    for link in LINK.finditer(text):
        target = page.parent / link[1] if link[1] else page
        yield link, target.exists() and (not link[2] or link[2] in anchors(target))
    for file in FILE.finditer(text):
        yield file, bool(READERS_OWN.search(file[0])) or any(root.glob(file[0]))
    for name in NAME.finditer(text):
        yield name, name[0] in code
    for goal in GOAL.finditer(text):
        yield goal, f"goal,{goal[1]}," in code or f"suite,{goal[1]}," in code


def main() -> int:
    root = Path(sys.argv[1] if sys.argv[1:] else ".")
    files = [path for folder in FOLDERS for path in (root / folder).rglob("*")
             if path.is_file() and path.suffix != ".pyc"]
    code = "\n".join(f"{path}\n{path.read_text('utf-8', 'replace')}"
                     for path in files if path.suffix != ".md")
    pages = [*root.glob("README.md"), *root.glob("docs/**/*.md"), *root.glob("tests/**/*.md")]
    checked = failed = 0
    for page in sorted(pages):
        for match, exists in references(root, page, code):
            checked += 1
            if not exists:
                failed += 1
                line = match.string.count("\n", 0, match.start()) + 1
                print(f"{page}:{line}: {match[0].strip('`]() ')} does not exist")
    print(f"{checked} references, of which {failed} lead nowhere")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
