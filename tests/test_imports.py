import re

import pytest

from tests.support import ROOT

EVERYWHERE = {"errors", "files"}
MAY_IMPORT = {
    "losses": set(),
    "models": set(),
    "methods": {"losses", "models"},
    "data": set(),
    "readers": {"data"},
    "datasets": {"data", "readers"},
    "training": {"methods"},
    "evaluation": set(),
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    text = "".join(path.read_text("utf-8") for path in (ROOT / "jaxda" / package).glob("*.py"))
    imported = set(re.findall(r"(?:from|import) jaxda\.(\w+)", text))
    imported |= set(", ".join(re.findall(r"from jaxda import (.*)", text)).split(", ")) - {""}
    assert package in imported and imported <= MAY_IMPORT[package] | EVERYWHERE | {package}
