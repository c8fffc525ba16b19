"""Names that turn up in dependency files and are not what their author meant."""

from envpin.knowledge import conda_names
from envpin.model.words import word_set

_UBUNTU = """
    apparmor apt-clone apt-xapian-index apturl aptdaemon brlapi catfish cloud-init
    command-not-found cupshelpers defer distro-info duplicity gufw hibagent ec2-hibinit-agent
    landscape-client language-selector libapparmor louis menulibre mugshot onboard
    pam pycups python-apt python-debian reportbug python-debianbts screen-resolution-extra sos
    ssh-import-id system-service systemd-python ubuntu-advantage-tools ubuntu-drivers-common
    ubuntu-pro-client ubuntu-image ufw unattended-upgrades unity-scope-calculator
    unity-scope-chromiumbookmarks unity-scope-colourlovers unity-scope-devhelp
    unity-scope-firefoxbookmarks unity-scope-gdrive unity-scope-manpages unity-scope-openclipart
    unity-scope-texdoc unity-scope-tomboy unity-scope-virtualbox unity-scope-yelp
    unity-scope-zotero usb-creator xdiagnose xkit checkbox-support sessioninstaller
    adium-theme-ubuntu unity-lens-photos oneconf software-center-aptd-plugins
"""
# These are real distributions too, so they go only from a file that is a system's freeze.
UBUNTU_IF_FREEZE = word_set("""defer duplicity pam pycups python-debian sos
    ssh-import-id systemd-python dbus-python
    pygobject pycairo launchpadlib""")
UBUNTU = word_set(_UBUNTU) - UBUNTU_IF_FREEZE

CONDA_OWN = word_set("""
    anaconda anaconda-anon-usage anaconda-client anaconda-navigator anaconda-project boa clyent
    conda conda-build conda-content-trust conda-env conda-index conda-libmamba-solver conda-pack
    conda-package-handling conda-package-streaming conda-repo-cli conda-token conda-verify
    libmambapy menuinst mkl-fft mkl-random mkl-service navigator-updater pycosat ruamel-yaml-conda
    """)

OF_UBUNTU = "it belongs to Debian or Ubuntu itself"
# Why each of these is left out of a list of pip's requirements.
NOT_FOR_PIP = {
    "pkg-resources": "it is part of setuptools, and Debian's pip listed it by mistake",
    **dict.fromkeys(("cudatoolkit", "cudnn"), "it is a conda package; --gpu supplies CUDA"),
    **dict.fromkeys(CONDA_OWN, "it belongs to conda itself"),
    **dict.fromkeys(UBUNTU, OF_UBUNTU),
}

# Patterns of the requirements in which a former name is right, and of a placeholder's own versions.
REAL_NAME_IN = {"msgpack-python": r"(==|<=?)0\.[0-5]\b"}
PLACEHOLDER_VERSIONS = {"sklearn": r"0\.0\b|0$"}

# The right name, and whether the wrong name's version numbers are the right name's.
RENAMED = {
    **{name: (conda_names.RENAMED[name], True) for name in conda_names.MISTAKEN_FOR_PIPS},
    "sklearn": ("scikit-learn", False),
    "cv2": ("opencv-python", False),
    "opencv": ("opencv-python", False),
    "pil": ("pillow", False),
    "yaml": ("pyyaml", False),
    "skimage": ("scikit-image", False),
    "zmq": ("pyzmq", False),
    "dateutil": ("python-dateutil", True),
    "absl": ("absl-py", True),
    "mpl-toolkits": ("matplotlib", False),
    "opengl": ("pyopengl", True),
    "openssl": ("pyopenssl", False),
    "win32api": ("pywin32", False),
    "win32com": ("pywin32", False),
}

# Published apart from the standard library's module of the same name, and harmless beside it.
NOT_STDLIB = frozenset({"configparser", "compression", "profiling", "readline"})

ONLY_ON = {
    **dict.fromkeys(
        word_set("""pywin32 pypiwin32 pywinpty wincertstore win-inet-pton
            win-unicode-console pyreadline
        pyreadline3 windows-curses comtypes wmi twisted-iocpsupport tensorflow-intel"""),
        "win32",
    ),
    **dict.fromkeys(
        word_set("""appnope appscript applaunchservices gnureadline macfsevents pyobjc pyobjc-core
            tensorflow-metal"""),
        "darwin",
    ),
}


def only_on(name: str) -> str:
    """Return the `sys_platform` that a distribution is for, if it is for just one."""
    return ONLY_ON.get(name, "darwin" if name.startswith("pyobjc-") else "")
