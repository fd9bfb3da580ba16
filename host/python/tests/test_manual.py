import doctest
import re
from pathlib import Path

import pytest

import unspool


@pytest.mark.filterwarnings("ignore::unspool.RecordWarning")
@pytest.mark.parametrize("page", ["docs/python.md", "README.md"])
def test_each_example_prints_what_it_shows(repository, page):
    text = (repository / page).read_text()
    for name, body in re.findall(r'(?ms)^```\w+ title="(.*?)"\n(.*?)^```$', text):
        Path(name).write_text(body)
    Path("docs").symlink_to(repository / "docs")
    examples = "\n".join(re.findall(r"(?ms)^```pycon\n(.*?)^```$", text))
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(
        doctest.DocTestParser().get_doctest(examples, {}, page, page, 0)
    )
    assert (results.failed, results.attempted) == (0, text.count("\n>>> "))
    assert results.attempted > 0 and "```python\n" not in text


def test_the_packages_own_example():
    assert doctest.testmod(unspool) == (0, 2)
