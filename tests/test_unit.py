import pytest

from support import BUILD, DATA, SOURCE, needs_cuda_headers, run

NAMES = sorted(path.stem for path in (SOURCE / "tests/unit").glob("*.c"))


@pytest.mark.parametrize("name", [name for name in NAMES if name != "test_cuda"])
def test_properties(name):
    assert "\nok 1 " in run(BUILD / "tests" / name).stdout


@needs_cuda_headers
def test_the_cuda_module_on_real_records():
    assert "\nok 1 " in run(BUILD / "tests/test_cuda", DATA / "h100-activity.bin").stdout
