"""The proxy for an address, as pip would choose it."""

from urllib.request import getproxies

from envpin.base.pip_config import pip_setting, pip_switch


def proxy_for(url: str) -> str:
    """Return pip's proxy, else the system's, else an empty string."""
    proxy = pip_setting("proxy")
    if not proxy and getproxies().keys() - {"no"} and not pip_switch("no-proxy-env"):
        import requests  # slow to import, so only where there is a proxy

        proxy = requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url)) or ""
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
