"""What each HTTP library costs a lock: its import, and the CPU of many small threaded requests.

Run it where urllib3, requests and httpx are installed.
"""

import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.index import LoopbackIndex

CLIENTS = {
    "urllib3": "get = lambda url, pool=urllib3.PoolManager(maxsize=24): pool.request('GET', url)",
    "requests": "session = requests.Session(); session.trust_env = False; get = session.get\n"
    "session.mount('http://', requests.adapters.HTTPAdapter(pool_maxsize=24))",
    "httpx": "get = httpx.Client(trust_env=False).get",
}
REQUESTS = 1000
PROGRAM = """
from concurrent.futures import ThreadPoolExecutor
from time import process_time
started = process_time()
import {library}
{setup}
ready = process_time()
list(ThreadPoolExecutor(24).map(get, [{url!r}] * {count}))
print(ready - started, process_time() - ready)
"""

if __name__ == "__main__":
    index = LoopbackIndex()
    index.wheel("a", "1")
    print("| Library | Import and set-up | CPU for each request |\n|---|---|---|")
    for library, setup in CLIENTS.items():
        code = PROGRAM.format(library=library, setup=setup, url=f"{index.url}/a/", count=REQUESTS)
        runs = [subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(3)]
        start, work = (statistics.median(map(float, each)) for each in zip(*runs, strict=True))
        print(f"| {library} | {start * 1000:.0f} ms | {work * 1000 / REQUESTS:.2f} ms |")
