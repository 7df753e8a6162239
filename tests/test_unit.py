import pytest

from support import BUILD, SOURCE, run


@pytest.mark.parametrize("name", sorted(path.stem for path in (SOURCE / "tests/unit").glob("*.c")))
def test_properties(name):
    assert "\nok 1 " in run(BUILD / "tests" / name).stdout
