"""The whole-file round trip that PyTorch's lint demands."""

import io

from ruamel.yaml import YAML


def round_tripped(text):
    yaml = YAML()
    yaml.preserve_quotes, yaml.width, yaml.boolean_representation = True, 1000, ["False", "True"]
    stream = io.StringIO()
    yaml.dump(yaml.load(text), stream)
    return stream.getvalue()
