"""Prints the headers of each installed distribution's metadata. Runs on Python 2.7 and later."""

import base64
import json
import os
import sys
import sysconfig
import zlib

FILES = {".dist-info": "METADATA", ".egg-info": "PKG-INFO"}
FIELDS = ("Name:", "Version:", "Requires-Dist:")

found = []
for site in {os.path.realpath(sysconfig.get_path(kind)) for kind in ("purelib", "platlib")}:
    for entry in sorted(os.listdir(site)):
        path, filename = os.path.join(site, entry), FILES.get(os.path.splitext(entry)[1])
        if filename and os.path.isdir(path):
            path = os.path.join(path, filename)
        if filename and os.path.isfile(path):
            with open(path, "rb") as file:
                text = file.read().decode("utf-8", "replace").replace("\r\n", "\n")
            headers = text.partition("\n\n")[0].splitlines()
            found.append("\n".join(line for line in headers if line.startswith(FIELDS)))
# Compressed, since only the end of a test's output is kept.
packed = base64.b64encode(zlib.compress(json.dumps(found).encode())).decode()
sys.stdout.write("\nenvpin-installed " + packed + "\n")
