# Written by envpin from envpin.lock. Do not edit: lock again.
#
# pymc3-theano: Python 3.8 on macos-x86_64, macos-arm64, windows-x86_64
#
# From this folder:
#
#   conda env create -f environment-macos-x86_64.yml
name: "pymc3-theano"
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
      - "arviz==0.11.2 --hash=sha256:f6a1389a90b53335f248d282c8142b8209150b9625459a85ec6d3d38786797c1"
      - "cachetools==4.2.2 --hash=sha256:2cc0b89715337ab6dbba85b5b50effe2b0c74e035d83ee8ed637cf52f12ae001"
      - "cftime==1.5.0 ; platform_system == 'Darwin' and platform_machine == 'x86_64' or platform_system == 'Windows' --hash=sha256:8fc3206ce08579548de37f31b01fd8718d7622c89f68b31cf46983e1b35a339c --hash=sha256:ad3bdcbdc166ece1baba7e16d54e90b2a48895a9abcd9b3b0a39cae2d6881b8c"
      - "cftime==1.5.2 ; platform_system == 'Darwin' and platform_machine == 'arm64' --hash=sha256:2b774870f21045c7b0728ac3cdea9c57a2121c01eb95bf17e0ed4aaf58a939ef --hash=sha256:bf7021e635126323ca84622838fef634f9dd5334c1c5658b7a9181bb4d819d27"
      - "cycler==0.10.0 --hash=sha256:1d8a5ae1ff6c5cf9b93e8811e581232ad8920aeec647c37316ceac982b08cb2d"
      - "dill==0.3.4 --hash=sha256:7e40e4a70304fd9ceab3535d36e58791d9c4a776b38ec7f7ec9afc8d3dca4d4f"
      - "fastprogress==1.0.0 --hash=sha256:474cd6a6e5b1c29a02383d709bf71f502477d0849bddc6ba5aa80b683f4ad16f"
      - "filelock==3.0.12 --hash=sha256:929b7d63ec5b7d6b71b0fa5ac14e030b3f70b75747cef1b10da9b879fef15836"
      - "fonttools==4.26.2 ; platform_system == 'Darwin' and platform_machine == 'arm64' --hash=sha256:47ce4aedc815a9d101d3b522c580264ca7e4a921cca6183ed460ad2c65d46f98"
      - "kiwisolver==1.3.2 --hash=sha256:22521219ca739654a296eea6d4367703558fba16f98688bd8ce65abff36eaa84 --hash=sha256:8dc3d842fa41a33fe83d9f5c66c0cc1f28756530cd89944b63b072281e852031 --hash=sha256:b5074fb09429f2b7bc82b6fb4be8645dcbac14e592128beeff5461dcde0af09f --hash=sha256:c358721aebd40c243894298f685a19eb0491a5c3e0b923b9f887ef1193ddf829"
      - "matplotlib==3.4.3 ; platform_system == 'Darwin' and platform_machine == 'x86_64' or platform_system == 'Windows' --hash=sha256:b884715a59fec9ad3b6048ecf3860f3b2ce965e676ef52593d6fa29abcf7d330 --hash=sha256:ebfb01a65c3f5d53a8c2a8133fec2b5221281c053d944ae81ff5822a68266617"
      - "matplotlib==3.5.0 ; platform_system == 'Darwin' and platform_machine == 'arm64' --hash=sha256:13930a0c9bec0fd25f43c448b047a21af1353328b946f044a8fc3be077c6b1a8 --hash=sha256:a7bf8b05c214d32fb7ca7c001fde70b9b426378e897b0adbf77b85ea3569d56a"
      - "netcdf4==1.5.7 ; platform_system == 'Darwin' and platform_machine == 'x86_64' or platform_system == 'Windows' --hash=sha256:5f520457cf48541edb83655567b5b17cdb2df19a305703f015a85e7f2aceb560 --hash=sha256:ca8f6f519b290b68892186cb966ee8d2287faec8463128fe6aaec188a0c5ae96"
      - "netcdf4==1.5.8 ; platform_system == 'Darwin' and platform_machine == 'arm64' --hash=sha256:0a33a953b60ee30dcb78db174231f7ab61923331af9645f84adff684e9add4e2 --hash=sha256:b21af57acca0d70c5401f8f779409ab4e818c505fb81706eea8d9475e1f0bb9b"
      - "numpy==1.21.2 --hash=sha256:209666ce9d4a817e8a4597cd475b71b4878a85fa4b8db41d79fdb4fdee01dde2 --hash=sha256:466e682264b14982012887e90346d33435c984b7fead7b85e634903795c8fdb0 --hash=sha256:a5109345f5ce7ddb3840f5970de71c34a0ff7fceb133c9441283bb8250f532a3 --hash=sha256:c01b59b33c7c3ba90744f2c695be571a3bd40ab2ba7f3d169ffa6db3cfba614f"
      - "packaging==21.0 --hash=sha256:c86254f9220d55e31cc94d69bade760f0847da8000def4dfe1c6b872fd14ff14"
      - "pandas==1.3.2 ; platform_system == 'Darwin' and platform_machine == 'x86_64' or platform_system == 'Windows' --hash=sha256:7996d311413379136baf0f3cf2a10e331697657c87ced3f17ac7c77f77fe34a3 --hash=sha256:f07a9745ca075ae73a5ce116f5e58f691c0dc9de0bff163527858459df5c176f"
      - "pandas==1.4.0 ; platform_system == 'Darwin' and platform_machine == 'arm64' --hash=sha256:de8f8999864399529e8514a2e6bfe00fd161f0a667903655552ed12e583ae3cb --hash=sha256:f045bb5c6bfaba536089573bf97d6b8ccc7159d951fe63904c395a5e486fbe14"
      - "patsy==0.5.1 --hash=sha256:5465be1c0e670c3a965355ec09e9a502bf2c4cbe4875e8528b0221190a8a5d40"
      - "pillow==8.3.1 --hash=sha256:15a2808e269a1cf2131930183dcc0419bc77bb73eb54285dde2706ac9939fa8e --hash=sha256:660a87085925c61a0dcc80efb967512ac34dbb256ff7dd2b9b4ee8dbdab58cf4 --hash=sha256:70af7d222df0ff81a2da601fab42decb009dc721545ed78549cb96e3a1c5f0c8 --hash=sha256:c0e0550a404c69aab1e04ae89cca3e2a042b56ab043f7f729d984bf73ed2a093"
      - "pymc3==3.11.4 --hash=sha256:cd560788c522df16f88467f9195412f6052a724ced5eb6c98bbfea5dbcafe8b1"
      - "pyparsing==2.4.7 --hash=sha256:ef9d7589ef3c200abe66653d3f1ab1033c3c419ae9b9bdb1240a85b024efc88b"
      - "python-dateutil==2.8.2 --hash=sha256:961d03dc3453ebbc59dbdea9e4e11c5651520a876d0f4db161e8674aae935da9"
      - "pytz==2021.1 --hash=sha256:eb10ce3e7736052ed3623d49975ce333bcd712c7bb19a58b9e2089d4057d0798"
      - "scipy==1.7.1 ; platform_system == 'Darwin' and platform_machine == 'x86_64' or platform_system == 'Windows' --hash=sha256:71cfc96297617eab911e22216e8a8597703202e95636d9406df9af5c2ac99a2b --hash=sha256:bc61e3e5ff92d2f32bb263621d54a9cff5e3f7c420af3d1fa122ce2529de2bd9"
      - "scipy==1.7.3 ; platform_system == 'Darwin' and platform_machine == 'arm64' --hash=sha256:b0e0aeb061a1d7dcd2ed59ea57ee56c9b23dd60100825f98238c06ee5cc4467e --hash=sha256:f99d206db1f1ae735a8192ab93bd6028f3a42f6fa08467d37a14eb96c9dd34a3"
      - "semver==2.13.0 --hash=sha256:ced8b23dceb22134307c1b8abfa523da14198793d9787ac838e70e29e77458d4"
      - "setuptools==57.4.0 --hash=sha256:a49230977aa6cfb9d933614d2f7b79036e9945c4cdd7583163f4e920b83418d6"
      - "setuptools-scm==6.0.1 ; platform_system == 'Darwin' and platform_machine == 'arm64' --hash=sha256:c3bd5f701c8def44a5c0bfe8d407bef3f80342217ef3492b951f3777bd2d915c"
      - "six==1.16.0 --hash=sha256:8abb2f1d86890a2dfb989f9a77cfcfd3e47c2a354b01111771326f8aa26e0254"
      - "theano-pymc==1.1.2 --hash=sha256:5da6c2242ea72a991c8446d7fe7d35189ea346ef7d024c890397011114bf10fc"
      - "typing-extensions==3.10.0.2 --hash=sha256:f1d25edafde516b146ecd0613dabcc61409817af4766fbbcfb8d1ad4ec441a34"
      - "xarray==0.19.0 --hash=sha256:da0f0d7719b5ee95143a34804e3afb82cb8abbe5c10f9750a9dbed156ad30f00"
