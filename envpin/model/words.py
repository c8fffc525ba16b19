"""Small pieces of messages."""


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def shortened(text: str, length: int) -> str:
    """Cut the middle out of a long line, since an error's cause is as often at its end."""
    if len(text) <= length:
        return text
    start, end = text[: length // 2], text[-(length // 2 - len(" ... ")) :]
    return f"{start.rpartition(' ')[0] or start} ... {end.partition(' ')[2] or end}"


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
