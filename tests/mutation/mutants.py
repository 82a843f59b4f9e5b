"""Makes mechanical mutants of SystemVerilog sources: one small change on one line each."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

Replacement = str | Callable[[re.Match[str]], str]


def _other_digit(match: re.Match[str]) -> str:
    return f"{match[1]}{int(match[2], 16) ^ 1:x}"


def _next_bit(match: re.Match[str]) -> str:
    return f"[{int(match[1]) ^ 1}]"


def _moved_slice(match: re.Match[str]) -> str:
    step = -1 if int(match[2]) else 1
    return f"[{int(match[1]) + step}:{int(match[2]) + step}]"


SWAPS = [("&&", "||"), ("==", "!="), ("<", "<="), (">", ">="), ("+", "-"), ("<<", ">>"), ("&", "|")]
OPERATORS: list[tuple[str, Replacement]] = [
    *((rf"(?<= ){re.escape(old)}(?= |$)", new) for a, b in SWAPS for old, new in [(a, b), (b, a)]),
    (r"(?<= )\^", "|"),
    (r"!(?!=)", ""),
    (r"~", ""),
    (r"(?<!\d)'0", "'1"),
    (r"(?<!\d)'1", "'0"),
    (r"(\d'[bdh][0-9a-f_]*)([0-9a-f])\b", _other_digit),
    (r"(?<=[ {])()(\d)(?=[,;)}])", _other_digit),
    (r"\[(\d+)\]", _next_bit),
    # Not the range of a type: moving that changes nothing.
    (r"(?<!logic )\[(\d+):(\d+)\]", _moved_slice),
    (r"\bif \(", "if (1'b1 || "),
    (r" && !?[\w.]+(?=[;)]| &&)", ""),
    (r" \|\| !?[\w.]+(?=[;)]| \|\|)", ""),
    # A procedural assignment is lost.
    (r"(?:^\s+|(?<=\) )|(?<=else ))(?!assign|localparam)[\w.\[\]]+\s+[<^|]?= .*;$", ";"),
]

DECLARATION = re.compile(
    r"\s*(input|output|logic|typedef|parameter|module|package|function|import|for|"
    r"`include|\w+_[te] )"
)


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    original: str
    changed: str

    def apply(self, folder: Path) -> None:
        lines = (folder / self.file).read_text().split("\n")
        lines[self.line - 1] = self.changed
        (folder / self.file).write_text("\n".join(lines))

    def key(self) -> tuple[str, str, str]:
        """Stays the same when lines move or are aligned anew."""
        return self.file, " ".join(self.original.split()), " ".join(self.changed.split())


def _logic_lines(source: Path) -> Iterator[tuple[int, str]]:
    """All but comments, declarations and assertions."""
    in_assertion = False
    for number, line in enumerate(source.read_text().split("\n"), 1):
        code = line.split("//")[0].rstrip()
        in_assertion = bool(code) and (in_assertion or "assert" in code.lower())
        if not in_assertion and not DECLARATION.match(code):
            yield number, code


def mutants_of(source: Path) -> Iterator[Mutant]:
    for number, code in _logic_lines(source):
        for pattern, replacement in OPERATORS:
            for match in re.finditer(pattern, code):
                new = replacement if isinstance(replacement, str) else replacement(match)
                changed = code[: match.start()] + new + code[match.end() :]
                yield Mutant(source.name, number, code, changed)
