"""One build for a framework's packages, from a page that lists every device's."""

import pytest

LABELS = ("cpu", "cu92", "cu101", "cu110", "rocm3.8")


@pytest.fixture
def page(index, make_index):
    page = make_index(html=True)
    for name, version, requires in [
        ("torch", "1.7.1", []),
        ("torchvision", "0.8.2", ["torch==1.7.1"]),
    ]:
        index.wheel(name, version, requires)
        for label in LABELS:
            page.wheel(name, f"{version}+{label}", requires)
    index.wheel("torchaudio", "0.7.2", ["torch==1.7.1"])
    index.wheel("torchvision", "0.2.2", ["torch"], date="2019-01-01")
    page.links = f"-f {page.url}/torch/\n-f {page.url}/torchvision/\n"
    return page


def labels(report):
    return [report["packages"][name].partition("+")[2] for name in ("torch", "torchvision")]


def said(report, code):
    return " ".join(each["message"] for each in report["findings"] if each["code"] == code)


@pytest.mark.parametrize("flags", [(), ("--gpu",)])
@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("torch==1.7.1\ntorchvision\ntorchaudio", "cu110"),
        ("torch==1.7.1+cu110\ntorchvision==0.8.2", "cu110"),
        ("torch==1.7.1+cpu\ntorchvision", "cpu"),
        ("torchvision==0.8.2+cu101", "cu101"),
        ("torch==1.7.1+rocm3.8\ntorchvision", "rocm3.8"),
        ("torch===1.7.1\ntorchvision", ""),
    ],
)
def test_a_family_has_one_label(page, lock, text, label, flags):
    report = lock(page.links + text, *flags)
    assert labels(report) == [label, label] and not said(report, "mixed-builds")
    assert not lock(page.links + text, *flags)["changed"]


def test_a_release_that_only_amd_has_is_passed_over(page, lock):
    page.wheel("torch", "1.8.0+rocm4.0.1")
    assert lock(page.links + "torch", "--as-of", "now")["packages"]["torch"] == "1.7.1+cu110"
    assert "a build for rocm" in str(lock(page.links + "torch==1.8.0", status=1))


def test_an_index_of_amds_builds_asks_for_them(index, make_index, lock, tmp_path):
    index.wheel("torch", "2.0")
    name = (amd := make_index()).wheel("torch", "2.0+rocm5.4")["filename"]
    (folder := tmp_path / "rocm5.4").mkdir()
    (folder / name).write_bytes(amd.blobs[name])
    for place in (f"--extra-index-url {amd.url}", "-f rocm5.4"):
        assert lock(f"{place}\ntorch", "--reset")["packages"]["torch"] == "2.0+rocm5.4"


def test_the_newest_cuda_that_all_have_is_taken(page, lock):
    page.wheel("torch", "1.7.1+cu111")
    assert labels(lock(page.links + "torchvision", "--gpu")) == ["cu110", "cu110"]


def test_a_kept_build_stays_unless_it_is_the_cpus_under_gpu(page, lock):
    lock(page.links + "torch==1.7.1+cpu")
    assert labels(lock(page.links + "torch==1.7.1\ntorchvision")) == ["cpu", "cpu"]
    assert labels(lock(page.links + "torch==1.7.1\ntorchvision", "--gpu")) == ["cu110", "cu110"]


def test_pins_for_two_devices_are_kept_with_a_warning(page, lock):
    report = lock(page.links + "torch==1.7.1+cu110\ntorchvision==0.8.2+cpu")
    assert labels(report) == ["cu110", "cpu"]
    assert "torch 1.7.1+cu110, torchvision 0.8.2+cpu" in said(report, "mixed-builds")


def test_a_cpu_build_under_gpu_is_a_warning(page, lock):
    assert "torch 1.7.1+cpu" in said(lock(page.links + "torch==1.7.1+cpu", "--gpu"), "gpu")


def test_lock_names_the_cards(page, lock):
    assert said(lock(page.links + "torch==1.7.1+cu101"), "gpu-range") == (
        "torch 1.7.1+cu101 is built for CUDA 10.1, which drives cards of compute capability"
        " 3.5 (K40) to 7.x (T4, RTX 20)"
    )
