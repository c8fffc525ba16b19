# Written by envpin from envpin.lock. Do not edit: lock again.
#
# transformers-3: Python 3.8 on linux-x86_64, macos-x86_64, windows-x86_64
#
# From this folder:
#
#   conda env create -f environment.yml
name: "transformers-3"
channels:
  - conda-forge
  - nodefaults
dependencies:
  - "python=3.8"
  - "pip<24.1"
  - "setuptools<58"
  - "wheel<0.39"
  - pip:
      - "--require-hashes"
      - "certifi==2020.12.5 --hash=sha256:719a74fb9e33b9bd44cc7f3a8d94bc35e4049deebe19ba7d8e108280cfd59830"
      - "chardet==4.0.0 --hash=sha256:f864054d66fd9118f2e67044ac8981a54775ec5b67aed0441892edb553d21da5"
      - "click==7.1.2 --hash=sha256:dacca89f4bfadd5de3d7489b7c8a566eee0d3676333fbb50030263894c38c0dc"
      - "filelock==3.0.12 --hash=sha256:929b7d63ec5b7d6b71b0fa5ac14e030b3f70b75747cef1b10da9b879fef15836"
      - "idna==2.10 --hash=sha256:b97d804b1e9b523befed77c48dacec60e6dcb0b5391d57af6a65a312a90648c0"
      - "joblib==1.0.0 --hash=sha256:75ead23f13484a2a414874779d69ade40d4fa1abe62b222a23cd50d4bc822f6f"
      - "numpy==1.19.4 --hash=sha256:09c12096d843b90eafd01ea1b3307e78ddd47a55855ad402b157b6c4862197ce --hash=sha256:1aeef46a13e51931c0b1cf8ae1168b4a55ecd282e6688fdb0a948cc5a1d5afb9 --hash=sha256:cb1017eec5257e9ac6209ac172058c430e834d5d2bc21961dceeb79d111e5909 --hash=sha256:f29454410db6ef8126c83bd3c968d143304633d45dc57b51252afbd79d700893"
      - "packaging==20.8 --hash=sha256:24e0da08660a87484d1602c30bb4902d74816b6985b93de36926f5bc95741858"
      - "protobuf==3.14.0 --hash=sha256:0e247612fadda953047f53301a7b0407cb0c3cb4ae25a6fde661597a04039b3c --hash=sha256:22bcd2e284b3b1d969c12e84dc9b9a71701ec82d8ce975fdda19712e1cfd4e00 --hash=sha256:9616f0b65a30851e62f1713336c931fcd32c057202b7ff2cfbfca0fc7d5e3043"
      - "pyparsing==2.4.7 --hash=sha256:ef9d7589ef3c200abe66653d3f1ab1033c3c419ae9b9bdb1240a85b024efc88b"
      - "regex==2020.11.13 --hash=sha256:2a11a3e90bd9901d70a5b31d7dd85114755a581a5da3fc996abfefa48aee78af --hash=sha256:6c54ce4b5d61a7129bad5c5dc279e222afd00e721bf92f9ef09e4fae28755683 --hash=sha256:a3d748383762e56337c39ab35c6ed4deb88df5326f97a38946ddd19028ecce6b --hash=sha256:b2b1a5ddae3677d89b686e5c625fc5547c6e492bd755b520de5332773a8af06b --hash=sha256:baf378ba6151f6e272824b86a774326f692bc2ef4cc5ce8d5bc76e38c813a55f"
      - "requests==2.25.1 --hash=sha256:c210084e36a42ae6b9219e00e48287def368a26d03a048ddad7bfee44f75871e"
      - "sacremoses==0.0.43 --hash=sha256:123c1bf2664351fb05e16f87d3786dbe44a050cfd7b85161c09ad9a63a8e2948"
      - "sentencepiece==0.1.91 --hash=sha256:796726d680d6c26f0f4ff213a0f6b1ef790b02071268adf5f449739c1c903f93 --hash=sha256:c2a004470d388272d6c17ca160ef73d6ea1ffcddc345771d817ece5c85d85dcb --hash=sha256:f331fd58f438d5d5476d189e9a4944c84f7e4b027533809292b9c119b58e43b8"
      - "setuptools==51.1.1 --hash=sha256:6d119767443a0f770bab9738b86ce9c0a699a7759ff4f61af583ee73d2e528a0"
      - "six==1.15.0 --hash=sha256:8b74bedcbbbaca38ff6d7491d76f2b06b3592611af620f8426e82dddb04a5ced"
      - "tokenizers==0.9.3 --hash=sha256:27ec3543e6e5701586804b1536cf687d44f8167871bd84ab01e5700cbfa969ec --hash=sha256:3100ed9051558a3b2a9c2b7dda6880328a7c4c0736be72d279b0029339d55789 --hash=sha256:a8c197a0d8f8b91cc220315e1617b942d992ae70bade504838b70e49bf5e4454"
      - "torch==1.7.1 --hash=sha256:2e49cac969976be63117004ee00d0a3e3dd4ea662ad77383f671b8992825de1a --hash=sha256:dd2fc6880c95e836960d86efbbc7f63d3287f2e1893c51d31f96dbfe02f0d73e --hash=sha256:e000b94be3aa58ad7f61e7d07cf379ea9366cf6c6874e68bd58ad0bdc537b3a7"
      - "tqdm==4.55.0 --hash=sha256:0cd81710de29754bf17b6fee07bdb86f956b4fa20d3078f02040f83e64309416"
      - "transformers==3.5.1 --hash=sha256:cefb06c8892e0ce2de1bfc782d2c49af020960ebada8340317306ff606190341"
      - "typing-extensions==3.7.4.3 --hash=sha256:7cb407020f00f7bfc3cb3e7881628838e69d8f3fcab2f64742a5e76b2f841918"
      - "urllib3==1.26.2 --hash=sha256:d8ff90d979214d7b4f8ce956e80f4028fc6860e4431f731ea4a8c08f23f99473"
