import pathlib
import re
import subprocess
import sys

import pytest

REPOSITORY = pathlib.Path(__file__).parents[2]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("man/*.md"))]
    for code in re.findall(r"^```python\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
]
assert EXAMPLES
EXAMPLES += [
    pytest.param(path.read_text(), id=path.parent.name)
    for path in sorted(REPOSITORY.glob("tests/fixtures/*/program.py"))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_in_the_manual_or_an_older_program_works(code, tmp_path):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/app").write_text("app")
    subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, check=True)
