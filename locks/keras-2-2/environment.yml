# Written by envpin from envpin.lock. Do not edit: lock again.
#
# keras-2-2: Python 3.6 on linux-x86_64, macos-x86_64, windows-x86_64
#
# From this folder:
#
#   conda env create -f environment.yml
name: "keras-2-2"
channels:
  - conda-forge
  - nodefaults
dependencies:
  - "python=3.6"
  - "pip<24.1"
  - "setuptools<58"
  - "wheel<0.39"
  - pip:
      - "--require-hashes"
      - "absl-py==0.7.1 --hash=sha256:b943d1c567743ed0455878fcd60bc28ac9fae38d129d1ccfad58079da00b8951"
      - "astor==0.8.0 --hash=sha256:0e41295809baf43ae8303350e031aff81ae52189b6f881f36d623fa8b2f1960e"
      - "gast==0.2.2 --hash=sha256:fe939df4583692f0512161ec1c880e0a10e71e6a232da045ab8edd3756fbadf0"
      - "grpcio==1.21.1 --hash=sha256:289dae0b35c59d191c524e976dd0a6f8c995d2062e72621eb866ad0f4472a635 --hash=sha256:9ebcbb1a054cab362d29d3be571d43d6b9b23302d9fc4b43e5327000da1680a9 --hash=sha256:fad42835656e0b6d3b7ffc900598e776722e30f43b7234a48f2576ca30f31a47"
      - "h5py==2.9.0 --hash=sha256:1e9fb6f1746500ea91a00193ce2361803c70c6b13f10aae9a33ad7b5bd28e800 --hash=sha256:5fc7aba72a51b2c80605eba1c50dbf84224dcd206279d30a75c154e5652e1fe4 --hash=sha256:a744e13b000f234cd5a5b2a1f95816b819027c57f385da54ad2b7da1adace2f3"
      - "keras==2.2.4 --hash=sha256:794d0c92c6c4122f1f0fcf3a7bc2f49054c6a54ddbef8d8ffafca62795d760b6"
      - "keras-applications==1.0.8 --hash=sha256:df4323692b8c1174af821bf906f1e442e63fa7589bf0f1230a0b6bdc5a810c95"
      - "keras-preprocessing==1.1.0 --hash=sha256:44aee5f2c4d80c3b29f208359fcb336df80f293a0bb6b1c738da43ca206656fb"
      - "markdown==3.1.1 --hash=sha256:56a46ac655704b91e5b7e6326ce43d5ef72411376588afa1dd90e881b83c7e8c"
      - "mock==3.0.5 --hash=sha256:d157e52d4e5b938c550f39eb2fd15610db062441a9c2747d3dbfa9298211d0f8"
      - "numpy==1.16.4 --hash=sha256:27e11c7a8ec9d5838bc59f809bfa86efc8a4fd02e58960fa9c49d998e14332d5 --hash=sha256:a89e188daa119ffa0d03ce5123dee3f8ffd5115c896c2a9d4f0dbb3d8b95bfa3 --hash=sha256:ad3399da9b0ca36e2f24de72f67ab2854a62e623274607e37e0ce5f5d5fa9166"
      - "protobuf==3.8.0 --hash=sha256:0c94b21e6de01362f91a86b372555d22a60b59708599ca9d5032ae9fdf8e3538 --hash=sha256:a6eebc4db759e58fdac02efcd3028b811effac881d8a5bad1996e4e8ee6acb47 --hash=sha256:ce64cfbea18c535176bdaa10ba740c0fc4c6d998a3f511c17bedb0ae4b3b167c --hash=sha256:dd67f34458ae716029e2a71ede998e9092493b62a519236ca52e3c5202096c87"
      - "pyyaml==5.1 --hash=sha256:436bc774ecf7c103814098159fbb84c2715d25980175292c648f2da143909f95 --hash=sha256:5a22a9c84653debfbf198d02fe592c176ea548cccce47553f35f466e15cf2fd4"
      - "scipy==1.3.0 --hash=sha256:826b9f5fbb7f908a13aa1efd4b7321e36992f5868d5d8311c7b40cf9b11ca0e7 --hash=sha256:c19a7389ab3cd712058a8c3c9ffd8d27a57f3d84b9c91a931f542682bb3d269d --hash=sha256:db61a640ca20f237317d27bc658c1fc54c7581ff7f6502d112922dc285bdabee"
      - "setuptools==41.0.1 --hash=sha256:c7769ce668c7a333d84e17fe8b524b1c45e7ee9f7908ad0a73e1eda7e6a5aebf"
      - "six==1.12.0 --hash=sha256:3350809f0555b11f552448330d0b52d5f24c91a322ea4a15ef22629740f3761c"
      - "tensorboard==1.13.1 --hash=sha256:b664fe7772be5670d8b04200342e681af7795a12cd752709aed565c06c0cc196"
      - "tensorflow==1.13.1 --hash=sha256:77eec2351d0a9b5312ea01ee4c78c13996f249cf1bead2e68256a65e533f45ef --hash=sha256:ba29e66331cd2a8f824e0fa937ce44bd624bc37739f2f083694e473051d89ace --hash=sha256:d7341617aedd73c2c847755e87697e9c19eb625c73da26d6cd669220c5565119"
      - "tensorflow-estimator==1.13.0 --hash=sha256:7cfdaa3e83e3532f31713713feb98be7ea9f3065722be4267e49b6c301271419"
      - "termcolor==1.1.0 --hash=sha256:1d6d69ce66211143803fbc56652b41d73b4a400a2891d7bf7a1cdf4c02de613b"
      - "werkzeug==0.15.4 --hash=sha256:865856ebb55c4dcd0630cdd8f3331a1847a819dda7e8c750d3db6f2aa6c0209c"
      - "wheel==0.33.4 --hash=sha256:5e79117472686ac0c4aef5bad5172ea73a1c2d1646b808c35926bd26bdfb0c08"
