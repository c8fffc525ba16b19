"""Small pieces of messages."""


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
