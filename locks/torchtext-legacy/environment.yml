# Written by envpin from envpin.lock. Do not edit: lock again.
#
# torchtext-legacy: Python 3.8 on linux-x86_64, macos-x86_64, windows-x86_64
#
# From this folder:
#
#   conda env create -f environment.yml
name: "torchtext-legacy"
channels:
  - conda-forge
  - nodefaults
dependencies:
  - "python=3.8"
  - "pip<24.1"
  - "setuptools<60"
  - pip:
      - "--require-hashes"
      - "certifi==2020.12.5 --hash=sha256:719a74fb9e33b9bd44cc7f3a8d94bc35e4049deebe19ba7d8e108280cfd59830"
      - "chardet==4.0.0 --hash=sha256:f864054d66fd9118f2e67044ac8981a54775ec5b67aed0441892edb553d21da5"
      - "idna==2.10 --hash=sha256:b97d804b1e9b523befed77c48dacec60e6dcb0b5391d57af6a65a312a90648c0"
      - "numpy==1.20.2 --hash=sha256:2428b109306075d89d21135bdd6b785f132a1f5a3260c371cee1fae427e12727 --hash=sha256:471c0571d0895c68da309dacee4e95a0811d0a9f9f532a48dc1bea5f3b7ad2b7 --hash=sha256:719656636c48be22c23641859ff2419b27b6bdf844b36a2447cb39caceb00935 --hash=sha256:edb1f041a9146dcf02cd7df7187db46ab524b9af2515f392f337c7cbbf5b52cd"
      - "requests==2.25.1 --hash=sha256:c210084e36a42ae6b9219e00e48287def368a26d03a048ddad7bfee44f75871e"
      - "setuptools==54.2.0 --hash=sha256:b726461910b9ba30f077880c228bea22121aec50b172edf39eb7ff026c054a11"
      - "torch==1.8.1 --hash=sha256:5c2e9a33d44cdb93ebd739b127ffd7da786bf5f740539539195195b186a05f6c --hash=sha256:c6ede2ae4dcd8214b63e047efabafa92493605205a947574cf358216ca4e440a --hash=sha256:e7ad1649adb7dc2a450e70a3e51240b84fa4746c69c8f98989ce0c254f9fba3a"
      - "torchtext==0.9.1 --hash=sha256:192049727b12fda774f43abf4897f55ee896c8d1637443fcacf77e6fc37fe92f --hash=sha256:1bc302402062a678116cdfc70fe5c1c2f257cc343ea175dcf24f9cac63918bd4 --hash=sha256:932dccde8ecb02981e89b1db01d1791a92f278a0ad3537be50f2b535f71e94f0"
      - "tqdm==4.59.0 --hash=sha256:9fdf349068d047d4cfbe24862c425883af1db29bcddf4b0eeb2524f6fbdb23c7"
      - "typing-extensions==3.7.4.3 --hash=sha256:7cb407020f00f7bfc3cb3e7881628838e69d8f3fcab2f64742a5e76b2f841918"
      - "urllib3==1.26.4 --hash=sha256:2f4da4594db7e1e110a944bb1b551fdf4e6c136ad42e4234131391e21eb5b0df"
