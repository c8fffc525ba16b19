# Written by envpin from envpin.lock. Do not edit: lock again.
#
# a3c-tf1: Python 3.6 on macos-x86_64
#
# From this folder:
#
#   conda env create -f environment-macos-x86_64.yml
name: "a3c-tf1"
channels:
  - conda-forge
  - nodefaults
dependencies:
  - "python=3.6"
  - "pip<24.1"
  - "setuptools<60"
  - pip:
      - "--require-hashes"
      - "appdirs==1.4.3 --hash=sha256:d8b24664561d0d34ddfaec54636d502d7cea6e29c3eaf68f3df6180863e2166e"
      - "cycler==0.10.0 --hash=sha256:1d8a5ae1ff6c5cf9b93e8811e581232ad8920aeec647c37316ceac982b08cb2d"
      - "matplotlib==2.0.0 --hash=sha256:e83ca613859ddbf12272c4ad861f4f588686f7a1faa567f2f21ca61c72199f66"
      - "numpy==1.12.1 --hash=sha256:43ccfed0092def52b924e004780517c762f8fce3ececbd3f8e2580ac0538bb5e"
      - "opencv-python==3.4.0.14 --hash=sha256:77283a2a09c43297365589e5fd2a47403c9455ad30d26638e12d9cd5150a9b7b"
      - "packaging==16.8 --hash=sha256:99276dc6e3a7851f32027a68f1095cd3f77c148091b092ea867a351811cfe388"
      - "protobuf==3.2.0 --hash=sha256:55030bccd91a54836b9c551b99234f5efbc9721c8b93c80569fbe94aca0b9c35"
      - "pyparsing==2.2.0 --hash=sha256:fee43f17a9c4087e7ed1605bd6df994c6173c1e977d7ade7b651292fab2bd010"
      - "python-dateutil==2.6.0 --hash=sha256:537bf2a8f8ce6f6862ad705cd68f9e405c0b5db014aa40fa29eab4335d4b1716"
      - "pytz==2017.2 --hash=sha256:d1d6729c85acea5423671382868627129432fba9a89ecbb248d8d1c7a9f01c67"
      - "setuptools==34.3.3 --hash=sha256:e436d8c9dcf67ea8902bfa7cce1ef698f36bf303f13b4f62a5668891ecd380dd"
      - "six==1.10.0 --hash=sha256:0ff78c403d9bccf5a425a6d31a12aa6b47f1c21ca4dc2573a7e2f32a97335eb1"
      - "tensorflow==1.0.0 --hash=sha256:b29e54997568c50b213d8d5a7bc80985cadb7fdcfa66a59540a6e3f4dc43b288"
      - "wheel==0.29.0 --hash=sha256:ea8033fc9905804e652f75474d33410a07404c1a78dd3c949a66863bd1050ebd"
