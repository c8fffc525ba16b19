# Written by envpin from envpin.lock. Do not edit: lock again.
#
# dopamine-tf1: Python 3.6 on linux-x86_64
#
# From this folder:
#
#   conda env create -f environment.yml
name: "dopamine-tf1"
channels:
  - conda-forge
  - nodefaults
dependencies:
  - "python=3.6"
  - "pip<24.1"
  - "setuptools<58"
  - "wheel<0.39"
  - "libgl"
  - "libglib"
  - "xorg-libsm"
  - "xorg-libxext"
  - "xorg-libxrender"
  - pip:
      - "--require-hashes"
      - "absl-py==0.9.0 --hash=sha256:75e737d6ce7723d9ff9b7aa1ba3233c34be62ef18d5859e706b8fdc828989830"
      - "astor==0.8.1 --hash=sha256:070a54e890cefb5b3739d19f30f5a5ec840ffc9c50ffa7d23cc9fc1a38ebbfc5"
      - "atari-py==0.2.5 --hash=sha256:5c5e91098ed0f4d3baa6ab252660435e5b21c484c75abb515e7c6cc376e0e065"
      - "cloudpickle==1.2.2 --hash=sha256:f3ef2c9d438f1553ce7795afb18c1f190d8146132496169ef6aa9b7b65caa4c3"
      - "dopamine-rl==3.0.1 --hash=sha256:b37dcacf651462345a1ed9aac41e282553e0f095040f4c996d264aa8482e5d92"
      - "future==0.18.2 --hash=sha256:b1bead90b70cf6ec3f0710ae53a525360fa360d306a86583adc6bf83a4db537d"
      - "gast==0.2.2 --hash=sha256:fe939df4583692f0512161ec1c880e0a10e71e6a232da045ab8edd3756fbadf0"
      - "gin-config==0.3.0 --hash=sha256:e2141da0525c9275bf08f11ef7d25cdd65e415f74f77fab54227af9f5d2d8c93"
      - "google-pasta==0.1.8 --hash=sha256:644dcf3784cf7147ab01de5dc22e60a638d219d4e4a3a7464eb98997ae2fe66f"
      - "grpcio==1.26.0 --hash=sha256:d42433f0086cccd192114343473d7dbd4aae9141794f939e2b7b83efc57543db --hash=sha256:ed10e5fad105ecb0b12822f924e62d0deb07f46683a0b64416b17fd143daba1d"
      - "gym[atari]==0.15.4 --hash=sha256:3b930cbe1c76bbd30455b5e82ba723dea94159a5f988e927f443324bf7cc7ddd"
      - "h5py==2.10.0 --hash=sha256:d3c59549f90a891691991c17f8e58c8544060fdf3ccdea267100fa5f561ff62f"
      - "keras-applications==1.0.8 --hash=sha256:df4323692b8c1174af821bf906f1e442e63fa7589bf0f1230a0b6bdc5a810c95"
      - "keras-preprocessing==1.1.0 --hash=sha256:44aee5f2c4d80c3b29f208359fcb336df80f293a0bb6b1c738da43ca206656fb"
      - "markdown==3.1.1 --hash=sha256:56a46ac655704b91e5b7e6326ce43d5ef72411376588afa1dd90e881b83c7e8c"
      - "numpy==1.18.1 --hash=sha256:b765ed3930b92812aa698a455847141869ef755a87e099fddd4ccf9d81fffb57"
      - "opencv-python==4.1.2.30 --hash=sha256:919d5c3ec1a62258ba8c68b869b1056186e2355c4474739b199c295547e66cc1"
      - "opt-einsum==3.1.0 --hash=sha256:edfada4b1d0b3b782ace8bc14e80618ff629abf53143e1e6bbf9bd00b11ece77"
      - "pillow==7.0.0 --hash=sha256:8ac6ce7ff3892e5deaab7abaec763538ffd011f74dc1801d93d3c5fc541feee2"
      - "protobuf==3.11.2 --hash=sha256:180fc364b42907a1d2afa183ccbeffafe659378c236b1ec3daca524950bb918d --hash=sha256:6b5b947dc8b3f2aec0eaad65b0b5113fcd642c358c31357c647da6281ee31104"
      - "pyglet==1.3.2 --hash=sha256:8b07aea16f34ac861cffd06a0c17723ca944d172e577b57b21859b7990709a66"
      - "scipy==1.4.1 --hash=sha256:386086e2972ed2db17cebf88610aab7d7f6e2c0ca30042dc9a89cf18dcc363fa"
      - "setuptools==45.1.0 --hash=sha256:68e7fd3508687f94367f1aa090a3ed921cd045a60b73d8b0aa1f305199a0ca28"
      - "six==1.14.0 --hash=sha256:8f3cd2e254d8f793e7f3d6d9df77b92252b52637291d0f0da013c76ea2724b6c"
      - "tensorboard==1.15.0 --hash=sha256:4cad2c65f6011e51609b463014c014fd7c6ddd9c1263af1d4f18dd97ed88c2bc"
      - "tensorflow==1.15.2 --hash=sha256:34551b8cc446342dac8fdcf79e775e0841aeea38e927b73e2ecf4b2d01277264"
      - "tensorflow-estimator==1.15.1 --hash=sha256:8853bfb7c3c96fbdc80b3d66c37a10af6ccbcd235dc87474764270c02a0f86b9"
      - "termcolor==1.1.0 --hash=sha256:1d6d69ce66211143803fbc56652b41d73b4a400a2891d7bf7a1cdf4c02de613b"
      - "werkzeug==0.16.1 --hash=sha256:1e0dedc2acb1f46827daa2e399c1485c8fa17c0d8e70b6b875b4e7f54bf408d2"
      - "wheel==0.34.2 --hash=sha256:df277cb51e61359aba502208d680f90c0493adec6f0e848af94948778aed386e"
      - "wrapt==1.11.2 --hash=sha256:565a021fd19419476b9362b05eeaa094178de64f8361e44468f9e9d7843901e1"
