import re

import pytest

from jaxda import experiment
from jaxda.sweeps.plan import expand
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    f"{page.stem}-{i}": code
    for page in PAGES
    for i, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_python_examples_run_and_give_valid_experiments(name):
    namespace = {}
    exec(EXAMPLES[name], namespace)
    if "get_config" in namespace:
        experiment.check(namespace["get_config"]("demo"))
    if "get_sweep" in namespace:
        experiment.check(*(job.config for job in expand(namespace["get_sweep"]("demo"), {})))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
