"""The ways in which a traceback reaches a bug report."""

import re


def windows(text):
    def path(match):
        return 'File "C:\\Users\\Zoë Doe\\env\\Lib\\' + match[1].replace("/", "\\") + '"'

    return re.sub(r'File "[^"]*?(site-packages/[^"]*)"', path, text).replace("\n", "\r\n")


def notebook(text):
    frame = r'  File "([^"]*)", line (\d+), in (\S+)\n +'
    text = re.sub(frame, "\x1b[0;32m/usr/\\1\x1b[0m in \x1b[0;36m\\3()\x1b[0m\n--> \\2 ", text)
    return re.sub(r"(?m)^(\w+Error)", "\x1b[0;31m\\1\x1b[0m", text)


def colab(text):
    frame = r'  File "([^"]*)", line (\d+), in (\S+)\n +'
    return re.sub(frame, r"[\1](https://colab.test/frame.html?v=1#) in \3()\n-> \2 ", text)


def prose(text):
    return f"Hi, since Tuesday (version 3.2 of our app) I get:\n```\n{text}\n```\nAny idea? Thanks"


MANGLINGS = {
    "as given": str,
    "prose": prose,
    "windows": windows,
    "notebook": notebook,
    "colab": colab,
    "eaten underscores": lambda text: text.replace("__", ""),
    "bold underscores": lambda text: re.sub(r"__(\w+?)__", r"**\1**", text),
    "escaped underscores": lambda text: text.replace("_", "\\_"),
    "quoted": lambda text: re.sub("(?m)^", "> ", text),
    "html": lambda text: text.replace("'", "&#39;").replace('"', "&quot;"),
    "one line": lambda text: " ".join(text.split()),
    "all at once": lambda text: " ".join(prose(windows(text)).replace("__", "").split()),
}
