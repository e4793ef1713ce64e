"""The release that a project pins."""

import pytest

from oplens.engine.workspace.files import Files
from oplens.pytorch.profiles.builtin import VERSIONS
from oplens.pytorch.profiles.pins import pin_for
from tests.cli.running import write


@pytest.mark.parametrize(
    ("files", "release"),
    [
        ({"torch_pin.py": '# TORCH_VERSION = "2.3"\nTORCH_VERSION: str = "2.10.0"'}, "2.10"),
        ({"requirements.txt": "\ufefftorch==2.5.0.dev20240101+cpu # größer\r\nnumpy\r\n"}, "2.5"),
        ({"requirements.txt": "torchvision==0.20\npytorch-lantern==2.2\n# torch==2.3\n"}, None),
        ({"requirements.txt": "torch >= 2.3\n"}, VERSIONS[-1]),
        ({"requirements.txt": "numpy\rtorch==2.3\r"}, "2.3"),
        ({"requirements.txt": "torch>=9.1\n"}, "9.1"),
        ({"requirements.txt": "torch>=2.3\n", "requirements-dev.txt": "torch==2.6.*"}, "2.6"),
        ({"requirements.txt": b"torch==2.5 # \xff"}, None),
        ({"pyproject.toml": 'dependencies = ["numpy", "torch[x]>=2.2, <2.8; os_name"]'}, "2.7"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\ntorch = "2.4.1"\n'}, "2.4"),
        ({"setup.py": "setup(install_requires=['torch~=2.6.1'])"}, "2.6"),
        ({"setup.cfg": "install_requires =\n    torch==2.2.2\n"}, "2.2"),
        ({"environment.yml": "dependencies:\n  - pytorch=2.1\n"}, "2.1"),
        ({"build.sh": "PYTORCH_TAG=v2.7.1\n"}, "2.7"),
        ({"scripts/release/build.property": '{"version": "1.3.2-torch2.1.0"}'}, "2.1"),
        ({"torch_xla/a.py": "", "setup.py": "v = getenv('LANTERN_VERSION', '2.9.0')"}, "2.9"),
        ({"torch_npu/a.py": "", "version.txt": "# releases\n2.8.0\n2.7.0\n"}, "2.8"),
        ({"version.txt": "2.5.0\n"}, None),
        ({"requirements.txt": "torch==2.3", "ops/requirements.txt": "torch==2.4"}, "2.4"),
        ({"requirements.txt": "torch==2.3", "ops/.git": "gitdir: elsewhere"}, None),
    ],
)
def test_pin(tmp_path, files, release):
    write(tmp_path, {".git/HEAD": "", **files})
    pin = pin_for(tmp_path / "ops/functions.yaml", Files())
    assert (pin and pin.release) == release
