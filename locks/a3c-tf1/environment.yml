# Written by envpin from envpin.lock. Do not edit: lock again.
#
# a3c-tf1: Python 3.6 on linux-x86_64
#
# From this folder:
#
#   conda env create -f environment.yml
name: "a3c-tf1"
channels:
  - conda-forge
  - nodefaults
dependencies:
  - "python=3.6"
  - "pip<24.1"
  - "setuptools<60"
  - "libgl"
  - "libglib"
  - "xorg-libsm"
  - "xorg-libxext"
  - "xorg-libxrender"
  - pip:
      - "--require-hashes"
      - "appdirs==1.4.3 --hash=sha256:d8b24664561d0d34ddfaec54636d502d7cea6e29c3eaf68f3df6180863e2166e"
      - "cycler==0.10.0 --hash=sha256:1d8a5ae1ff6c5cf9b93e8811e581232ad8920aeec647c37316ceac982b08cb2d"
      - "matplotlib==2.0.0 --hash=sha256:232d16c168e45a47d13cccdd8f15c57294ba8bfb08f2987c5ca4cb48b14a2ae1 --hash=sha256:2336234af83a34f933e44774b22dc338008b65c3c1b8c0ec5ebf030fa2dd810d"
      - "numpy==1.12.1 --hash=sha256:5dd60892710df0ef654bbf4d1e3cb53ac79845e55a96e4a26dd47218e06d819a"
      - "opencv-python==3.4.0.14 --hash=sha256:edb7bee081870d2fc36308a24a8056b24853b36637c71d08e498a3a977a66224"
      - "packaging==16.8 --hash=sha256:99276dc6e3a7851f32027a68f1095cd3f77c148091b092ea867a351811cfe388"
      - "protobuf==3.2.0 --hash=sha256:55030bccd91a54836b9c551b99234f5efbc9721c8b93c80569fbe94aca0b9c35 --hash=sha256:58abae3c80f93881a803e8e3a669f8c0e437fa00096e3ef6e16b19543da6b836"
      - "pyparsing==2.2.0 --hash=sha256:fee43f17a9c4087e7ed1605bd6df994c6173c1e977d7ade7b651292fab2bd010"
      - "python-dateutil==2.6.0 --hash=sha256:537bf2a8f8ce6f6862ad705cd68f9e405c0b5db014aa40fa29eab4335d4b1716"
      - "pytz==2017.2 --hash=sha256:d1d6729c85acea5423671382868627129432fba9a89ecbb248d8d1c7a9f01c67"
      - "setuptools==34.3.3 --hash=sha256:e436d8c9dcf67ea8902bfa7cce1ef698f36bf303f13b4f62a5668891ecd380dd"
      - "six==1.10.0 --hash=sha256:0ff78c403d9bccf5a425a6d31a12aa6b47f1c21ca4dc2573a7e2f32a97335eb1"
      - "tensorflow==1.0.1 --hash=sha256:1fbc3c142f8c0dc0f41ad625f45ee0b10dc9512bc974ebbf49aae6ffab4bc5c1"
      - "wheel==0.29.0 --hash=sha256:ea8033fc9905804e652f75474d33410a07404c1a78dd3c949a66863bd1050ebd"
