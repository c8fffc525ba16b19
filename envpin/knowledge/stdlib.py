"""Which Pythons have a module in their standard library. Never asks the running Python."""

from __future__ import annotations

_ALWAYS = """
    __future__ __main__ abc antigravity argparse array ast atexit base64 bdb binascii bisect bz2
    cProfile calendar cmath cmd code codecs codeop collections colorsys compileall contextlib
    copy csv ctypes curses datetime dbm decimal difflib dis doctest email encodings errno fcntl
    filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext
    glob grp gzip hashlib heapq hmac idlelib imaplib importlib inspect io itertools json keyword
    linecache locale logging mailbox marshal math mimetypes mmap modulefinder msvcrt
    multiprocessing netrc nt ntpath nturl2path numbers opcode operator optparse os pdb pickle
    pickletools pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd
    py_compile pyclbr pydoc pydoc_data pyexpat quopri random re readline resource rlcompleter
    runpy sched select shelve shlex shutil signal site smtplib socket sqlite3 sre_compile
    sre_constants sre_parse ssl stat string stringprep struct subprocess symtable sys sysconfig
    syslog tabnanny tarfile tempfile termios textwrap this threading time timeit token tokenize
    trace traceback tty turtle types unicodedata unittest urllib uuid warnings wave weakref
    webbrowser winsound wsgiref xml zipfile zipimport zlib
    """
# 3.4 is the first Python 3 that can be a target, so it stands for 3.0 too.
_ADDED = {
    "3.4": """
        asyncio builtins concurrent configparser copyreg ensurepip enum faulthandler html http
        ipaddress lzma pathlib queue reprlib selectors socketserver statistics tkinter
        tracemalloc turtledemo venv winreg xmlrpc
        """,
    "3.5": "typing zipapp",
    "3.6": "secrets",
    "3.7": "contextvars dataclasses",
    "3.9": "graphlib zoneinfo",
    "3.11": "tomllib",
    "3.14": "annotationlib compression",
    "3.15": "profiling",
}
_REMOVED = {
    "3.4": """
        BaseHTTPServer Bastion CGIHTTPServer Canvas ConfigParser Cookie Dialog DocXMLRPCServer
        FileDialog HTMLParser MimeWriter Queue ScrolledText SimpleDialog SimpleHTTPServer
        SimpleXMLRPCServer SocketServer StringIO Tix Tkconstants Tkdnd Tkinter UserDict UserList
        UserString __builtin__ _winreg anydbm bsddb cPickle cStringIO commands compiler
        cookielib copy_reg dbhash dircache dumbdbm dummy_thread exceptions fpformat
        future_builtins gdbm hotshot htmlentitydefs htmllib httplib ihooks imputil md5 mhlib
        mimetools mimify multifile mutex new popen2 posixfile repr rexec rfc822 robotparser sets
        sgmllib sha statvfs thread tkColorChooser tkCommonDialog tkFileDialog tkFont
        tkMessageBox tkSimpleDialog ttk urllib2 urlparse user whichdb xmllib xmlrpclib
        """,
    "3.8": "macpath",
    "3.9": "dummy_threading",
    "3.10": "formatter parser symbol",
    "3.11": "binhex",
    "3.12": "asynchat asyncore distutils imp smtpd",
    "3.13": """
        aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap msilib nis nntplib ossaudiodev
        pipes sndhdr spwd sunau telnetlib uu xdrlib
        """,
}

_SINCE = {name: python for python, names in _ADDED.items() for name in names.split()}
_UNTIL = {name: python for python, names in _REMOVED.items() for name in names.split()}
STDLIB = frozenset({*_ALWAYS.split(), *_SINCE, *_UNTIL})


def python_key(python: str) -> tuple[int, ...]:
    return tuple(map(int, python.split(".")))


def in_stdlib(module: str, python: str) -> bool:
    since, until = _SINCE.get(module, "2.7"), _UNTIL.get(module, "99")
    return module in STDLIB and python_key(since) <= python_key(python) < python_key(until)


def lacking_marker(module: str) -> str:
    """Return a marker for the Pythons that lack this standard module, or nothing if all have it."""
    if module in _SINCE:
        return f'python_version < "{_SINCE[module]}"'
    return f'python_version >= "{_UNTIL[module]}"' if module in _UNTIL else ""


def module_span(module: str) -> tuple[str, str]:
    """Return the Python that added a standard module, and the one that removed it.

    Either may be empty.
    """
    return _SINCE.get(module, ""), _UNTIL.get(module, "")
