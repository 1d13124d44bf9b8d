"""Tables of figures and verdicts, for the terminal and for the manual."""
import re
import sys
from dataclasses import dataclass


def text_of(cell):
    if cell is None:
        return "no room"
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if cell >= 9.95 or isinstance(cell, int) else f"{cell:.1f}"


@dataclass
class Table:
    name: str
    title: str
    rows: list  # the first is the heading

    def cells(self):
        return [[text_of(cell) for cell in row] for row in self.rows]

    def show(self):
        rows = [[cell.replace("`", "") for cell in row] for row in self.cells()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        print(f"\n{self.title}")
        for first, *rest in rows:
            print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ", flush=True)

    def markdown(self):
        heading, *rows = self.cells()
        lines = [heading, ["---"] + ["--:"] * (len(heading) - 1), *rows]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

    def refresh(self, folder):
        """Rewrites the table that follows this one's comment, on whichever page has it."""
        comment = f"<!-- make bench-docs: {self.name} -->\n"
        pages = [page for page in folder.glob("*.md") if comment in page.read_text()]
        if len(pages) != 1:
            sys.exit(f"{len(pages)} pages in {folder} have {comment}")
        before, after = pages[0].read_text().split(comment)
        after = re.sub(r"\A\n(\|.*\n)*\n?", "", after)
        pages[0].write_text(f"{before}{comment}\n{self.markdown()}\n{after}".rstrip() + "\n")


def conclude(verdicts):
    """Prints a line for each verdict, a text and whether it holds, and returns an exit status."""
    print()
    for text, good in verdicts:
        print("ok  " if good else "FAIL", text.replace("`", ""))
    passed = sum(good for _, good in verdicts)
    print(f"{passed} passed, {len(verdicts) - passed} failed")
    return int(passed != len(verdicts))
