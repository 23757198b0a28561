"""Prints a public header with the markup that Doxygen needs, so that headers stay plain. Lines keep their numbers.

A plain comment that opens the file          describes the file.
A plain comment with a blank line after it   heads a section, and covers the uncommented declarations that open it.
A /** comment                                covers every declaration up to the next blank line or comment.
A row X(NAME, value, "meaning")              describes the enumerator FARSPAN_NAME.
"""

import re
import sys

COMMENT = r"/\*(?:[^*]|\*(?!/))*\*/"
DECLARATIONS = r"(?:(?!/\*).+\n)*"
FUNCTION = re.compile(r"^(?:FARSPAN_API|static inline)\b[^(;]*?(\w+)\(", re.MULTILINE)


def cover(declarations: str, comment: str) -> str:
    """Puts the comment's words before each function, on the function's own line."""
    words = re.sub(r"\s*\n \*\s*", " ", comment.strip("/* "))
    *others, last = [f"{name}()" for name in FUNCTION.findall(declarations)] or [""]
    if others:
        words += f" @remark This describes {', '.join(others)} and {last}."
    return FUNCTION.sub(lambda function: f"/** {words} */ {function[0]}", declarations)


def share_comments(text: str) -> str:
    def share(paragraph: re.Match[str]) -> str:
        comment, declarations = paragraph.groups()
        if len(FUNCTION.findall(declarations)) < 2:
            return paragraph[0]
        return "\n" * (comment.count("\n") + 1) + cover(declarations, comment)

    return re.sub(rf"^(?=/\*\* )({COMMENT})\n({DECLARATIONS})", share, text, flags=re.MULTILINE)


def mark_sections(text: str) -> str:
    closing = ""

    def open_section(section: re.Match[str]) -> str:
        nonlocal closing
        comment, declarations = section.groups()
        opening, closing = rf"{closing}/** @name \ilinebr {comment[3:]} /** @{{ */", "/** @} */ "
        return f"{opening}\n\n{cover(declarations, comment)}"

    marked = re.sub(rf"^(?=/\* )({COMMENT})\n\n({DECLARATIONS})", open_section, text, flags=re.MULTILINE)
    return marked + closing


def describe_enumerators(text: str) -> str:
    rows = re.findall(r'\bX\((\w+), \d+,[\s\\]*"(.*)"\)', text)
    return text + "".join(f"\n/** @var FARSPAN_{name}\n{meaning} */" for name, meaning in rows)


def mark_up(text: str) -> str:
    text = share_comments(text)
    text = re.sub(r"\A/\* ", r"/** @file \\ilinebr ", text)
    return describe_enumerators(mark_sections(text)) + "\n"


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as header:
        sys.stdout.write(mark_up(header.read()))
