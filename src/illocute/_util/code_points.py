"""Classes of characters, for compiled code."""

from numba import njit


@njit(inline="always")
def may_compose(c: int) -> bool:
    """False for the common blocks that normal form C never changes."""
    hangul = (c >= 0xAC00) & (c <= 0xD7A3) | (c >= 0x3131) & (c <= 0x318E)
    signs = (c >= 0x2002) & (c < 0x20D0) | (c >= 0x1F000) & (c < 0x20000)
    signs |= (c >= 0x3001) & (c <= 0x3029) | (c >= 0xFE00) & (c <= 0xFE0F)
    alphabets = (
        (c >= 0x390) & (c <= 0x482) | (c >= 0x600) & (c <= 0x60F) | (c >= 0x61B) & (c <= 0x64A)
    )
    alphabets |= (c >= 0x386) & (c <= 0x38F) & (c != 0x387) | (c >= 0x5D0) & (c <= 0x5EA)
    alphabets |= (c >= 0x671) & (c <= 0x6D5) | (c >= 0x1E00) & (c <= 0x1EFF)
    eastern = (c >= 0x3041) & (c <= 0x3096) | (c >= 0x309B) & (c <= 0x30FF)
    eastern |= (c >= 0x4E00) & (c <= 0x9FFF) | (c >= 0xFF00) & (c <= 0xFFEF)
    return (c >= 0x300) & (not (hangul | signs | alphabets | eastern))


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
