# Written by envpin from envpin.lock. Do not edit: lock again.
#
# flax-0-6: Python 3.9 on linux-x86_64
#
# From this folder:
#
#   conda env create -f environment.yml
name: "flax-0-6"
channels:
  - conda-forge
  - nodefaults
dependencies:
  - "python=3.9"
  - "pip<24.1"
  - "setuptools<78"
  - "wheel<0.46"
  - pip:
      - "--require-hashes"
      - "absl-py==1.4.0 --hash=sha256:0d3fe606adfa4f7db64792dd4c7aee4ee0c38ab75dfd353b7a83ed3e957fcb47"
      - "chex==0.1.81 --hash=sha256:b78b60d440b9172cbf7a15f2c126eac21b3761752bc9f901ab4e3c63530e1554"
      - "dm-tree==0.1.8 --hash=sha256:181c35521d480d0365f39300542cb6cd7fd2b77351bb43d7acfda15aef63b317"
      - "etils[epath,epy]==1.3.0 --hash=sha256:809a92ff72f12149441492cf4d9a26b56a4741dffb4dfb9c4c7b7afe055c2d28"
      - "flax==0.6.11 --hash=sha256:3ce6843ed47a35abfd86a7eb47db3934a156d08d6513dc8dcb58d461b0dd6f39"
      - "importlib-metadata==6.7.0 --hash=sha256:cb52082e659e97afc5dac71e79de97d8681de3aa07ff18578330904a9d18e5b5"
      - "importlib-resources==5.12.0 --hash=sha256:7b1deeebbf351c7578e09bf2f63fa2ce8b5ffec296e0d349139d43cca061a81a"
      - "jax==0.4.13 --hash=sha256:03bfe6749dfe647f16f15f6616638adae6c4a7ca7167c75c21961ecfd3a3baaa"
      - "jaxlib==0.4.13 --hash=sha256:b5c0a9737efd95fe18fd7715ce30dfce476546705ea8934aad6731777a9631a5"
      - "markdown-it-py==3.0.0 --hash=sha256:355216845c60bd96232cd8d8c40e8f9765cc86f46880e43a8fd22dc1a1a8cab1"
      - "mdurl==0.1.2 --hash=sha256:84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8"
      - "ml-dtypes==0.2.0 --hash=sha256:32107e7fa9f62db9a5281de923861325211dfff87bd23faefb27b303314635ab"
      - "msgpack==1.0.5 --hash=sha256:586d0d636f9a628ddc6a17bfd45aa5b5efaf1606d2b60fa5d87b8986326e933f"
      - "nest-asyncio==1.5.6 --hash=sha256:b9a953fb40dceaa587d109609098db21900182b16440652454a146cffb06e8b8"
      - "numpy==1.25.0 --hash=sha256:5177310ac2e63d6603f659fadc1e7bab33dd5a8db4e0596df34214eeab0fee3b"
      - "opt-einsum==3.3.0 --hash=sha256:2455e59e3947d3c275477df7f5205b30635e266fe6dc300e3d9f9646bfcea147"
      - "optax==0.1.5 --hash=sha256:4057461448abd1fccdefd5e6c7ebc6ea8daa3105041f2631d6efd506544ecde0"
      - "orbax-checkpoint==0.2.7 --hash=sha256:8cbb09f82334aecb6f06d05c72ce2e78ecd114c7d59f086b24af99b83a8fea96"
      - "protobuf==4.23.3 --hash=sha256:3b01a5274ac920feb75d0b372d901524f7e3ad39c63b1a2d55043f3887afe0c1 --hash=sha256:447b9786ac8e50ae72cae7a2eec5c5df6a9dbf9aa6f908f1b8bda6032644ea62"
      - "pygments==2.15.1 --hash=sha256:db2db3deb4b4179f399a09054b023b6a586b76499d36965813c71aa8ed7b5fd1"
      - "pyyaml==6.0 --hash=sha256:40527857252b61eacd1d9af500c3337ba8deb8fc298940291486c465c8b46ec0"
      - "rich==13.4.2 --hash=sha256:8f87bc7ee54675732fa66a05ebfe489e27264caeeff3728c945d25971b6485ec"
      - "scipy==1.11.1 --hash=sha256:b41a0f322b4eb51b078cb3441e950ad661ede490c3aca66edef66f4b37ab1877"
      - "setuptools==68.0.0 --hash=sha256:11e52c67415a381d10d6b462ced9cfb97066179f0e871399e006c4ab101fc85f"
      - "tensorstore==0.1.39 --hash=sha256:20e52ab848a11874263c73257f6359be1738a062e73b781af0ea953ccf8ada96"
      - "toolz==0.12.0 --hash=sha256:2059bd4148deb1884bb0eb770a3cde70e7f954cfbbdc2285f1f2de01fd21eb6f"
      - "typing-extensions==4.7.0 --hash=sha256:5d8c9dac95c27d20df12fb1d97b9793ab8b2af8a3a525e68c80e21060c161771"
      - "zipp==3.15.0 --hash=sha256:48904fc76a60e542af151aded95726c1a5c34ed43ab4134b597665c86d7ad556"
