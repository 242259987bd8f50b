#!/usr/bin/env python3
"""Checks the manual's links, and that jdbg has each command and flag in it. Usage: JDBG ROOT"""

import functools
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator, List, Set, Tuple

JDBG, ROOT = sys.argv[1], Path(sys.argv[2])
FENCE = r"(?ms)^ *```.*?^ *```"
FLAG = r"(?<![\w=-])--[a-z][\w-]*"
# The manual names these flags of other tools on their own.
FOREIGN = {"--full", "--cap-add", "--size", "--type", "--pitch", "--password"}


@functools.lru_cache(maxsize=None)
def help_of(command: Tuple[str, ...]) -> str:
    return subprocess.check_output([JDBG, "help", *command], text=True)


def subcommands(command: Tuple[str, ...]) -> List[str]:
    return re.findall(r"(?m)^  ([a-z]+)  ", help_of(command).partition("Subcommands:")[2])


def flags(command: Tuple[str, ...], with_subcommands: bool = False) -> Set[str]:
    own = {flag for line in re.findall(r"(?m)^  -.*?(?:  |$)", help_of(command))
           for flag in re.findall(FLAG, line)}
    below = subcommands(command) if with_subcommands else []
    return own.union(*(flags(command + (name,), True) for name in below))


def anchors(page: Path) -> Set[str]:
    titles = re.findall(r"(?m)^#+ (.*)", re.sub(FENCE, "", page.read_text()))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def check_links(page: Path) -> Iterator[str]:
    prose = re.sub(r"`[^`\n]*`", "", re.sub(FENCE, "", page.read_text()))
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose):
        goal = page.parent / path if path else page
        if not goal.exists() or (anchor and anchor not in anchors(goal)):
            yield f"the link to {path}#{anchor} leads nowhere"


def check_command(line: str) -> Iterator[str]:
    words = re.split(r" -- | # |[|&;]", re.sub(r"'[^']*'", "", line))[0].split()
    command: Tuple[str, ...] = ()
    for word in words:
        if word in subcommands(command):
            command += (word,)
        elif subcommands(command) and re.fullmatch("[a-z]+", word) and word != "help":
            yield f"there is no command `jdbg {' '.join(command + (word,))}`"
    for flag in set(re.findall(FLAG, " ".join(words))) - flags(command):
        yield f"`jdbg {' '.join(command)}` has no {flag}"


def check_flags(page: Path) -> Iterator[str]:
    text = page.read_text().replace("\\\n", "")
    spans = re.findall(r"`([^`\n]+)`", re.sub(FENCE, "", text))
    for line in spans + "\n".join(re.findall(FENCE, text)).splitlines():
        for command in re.findall(r"(?:^|^\$ |&& |\| )jdbg ((?:(?!&&).)*)", line):
            yield from check_command(command)
    for span in spans:
        flag = re.match(FLAG, span)
        if flag and flag.group() not in flags((), True) | FOREIGN:
            yield f"no command has {flag.group()}"


def main() -> int:
    pages = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
    problems = [f"{page.relative_to(ROOT)}: {problem}" for page in pages
                for problem in (*check_links(page), *check_flags(page))]
    print(*problems, f"{len(problems)} problems in {len(pages)} pages", sep="\n")
    return 1 if problems or not pages else 0


if __name__ == "__main__":
    sys.exit(main())
