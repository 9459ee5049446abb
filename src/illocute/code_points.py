"""Classes of characters, for compiled code."""

from numba import njit


@njit(inline="always")
def may_compose(c: int) -> bool:
    """False for the common blocks that normal form C never changes."""
    hangul = (c >= 0xAC00) & (c <= 0xD7A3) | (c >= 0x3131) & (c <= 0x318E)
    signs = (c >= 0x2002) & (c < 0x20D0) | (c >= 0x1F000) & (c < 0x20000)
    return (c >= 0x300) & (not hangul) & (not signs)


@njit(inline="always")
def is_invisible(c: int) -> bool:
    return (
        c <= 0x20
        or 0x7F <= c <= 0xA0
        or 0x2000 <= c <= 0x200F
        or 0x2028 <= c <= 0x202F
        or 0x205F <= c <= 0x2064
        or c in (0xAD, 0x1680, 0x3000, 0xFEFF)
    )


@njit(inline="always")
def may_trail(c: int) -> bool:
    """Whether this can follow a final mark: other marks, quotes, emoji, lone jamo as in ㅋㅋ."""
    if c < 0xC0:
        return not (0x30 <= c <= 0x39 or 0x61 <= c | 0x20 <= 0x7A)
    return (
        0x2000 <= c < 0x2C00
        or 0x3000 <= c < 0x3040
        or 0x3131 <= c <= 0x318E
        or 0xFE00 <= c < 0xFE70
        or 0xFEFF <= c < 0xFF10
        or 0xFF5B <= c <= 0xFF65
        or 0x1F000 <= c < 0x20000
    )
