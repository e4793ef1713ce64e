"""Invented files that share a name or a shape with ours, by path."""

UNRELATED = {
    "ci/pipeline.yml": "jobs:\n  test:\n    steps:\n      - name: Test (unit)\n        run: make\n",
    "ci/steps.yaml": "- op: git.checkout\n- op: http.timeout\n- op: page.layout\n",
    "ci/functions.yaml": "- op: build\n  image: gcc\n- op: deploy\n  needs: [build]\n",
    "ci/ops.yaml": "- op: run\n  args: (make, all)\n  output: build.log\n",
    "k8s/patch.yaml": "- op: replace\n  path: /spec/args\n  value: (none)\n",
    "k8s/pod.yaml": "containers:\n  - name: web\n    args: [--port, '80']\n",
    "serverless/functions.yaml": "functions:\n  hello:\n    handler: app.hello\n    tags: [web]\n",
    "lambdas/functions.yaml": "- func: resize\n  runtime: python3.12\n  tags: [web]\n",
    "lab/functions.yaml": "- op: run\n  book: a\n  kernels:\n  - kernel_name: python3\n",
    "sheet/functions.yaml": "- func: sum(int a, int b) -> int\n  doc: Adds.\n",
    "sdk/api.yaml": "- func: parse(str text) -> Node\n  since: 2\n",
    "blog/tags.yaml": "- tag: travel\n  desc: Trips\n  colour: red\n",
    "docs/tags.yaml": "travel:\n  label: Travel\n  permalink: /travel\n",
    "empty/tags.yaml": "",
    "docker/images.yaml": "- tag: latest\n  image: web\n  desc: The newest build\n",
    "finance/derivatives.yaml": "- name: call(spot, strike) -> payoff\n  delta: N(d1)\n",
    "funds/derivatives.yaml": "swaps:\n  - name: fixed (5y) -> floating\n    notional: 100\n",
    "releases/steps.yaml": "- name: migrate(old) -> new\n  note: upgrade first\n",
    "vision/ops.yaml": "- op: resize\n  args: (224, 224)\n- op: crop\n  args: (0, 0, 8, 8)\n",
    "vision/train.yaml": "- op: to_tensor\n  args: (0.5, 0.5)\n  output: Tensor\n",
    "vision/backward.yaml": "",
    "vision/op_compat.yaml": "resize: [bilinear]\n",
    "vision/graph.yaml": "- op: resize\n  inputs: {x: image}\n  extra: {attrs: [a]}\n",
    "vision/probe.yaml": "- op: image.dimensions\n",
    "database/migrations.yaml": "- op: add_column\n  backward_op: drop_column\n",
    "database/config.yaml": "backend: postgres\nsupported: [14, 15]\n",
    "bindings/classes.yaml": "- func: shapes::Square\n  inherits: shapes::Shape\n",
    "proxy/edge.yaml": "proxy:\n  inherits: base\n  namespace: edge\n",
    "shaders/metal.yaml": "- func: int4mm\n  file: int4mm.metal\n",
    "hardware/parts.py": "SpecDB = [\n    Spec(name='bolt', size=4),\n]\n",
    "forms/samples.py": "class MainArgs: ...\n\nSAMPLE_INPUT = {'name': 'Ada'}\n",
}

# These are worth starting the server for, which then finds nothing to say.
UNRELATED_ON_A_CLOSER_LOOK = {
    "database/db_native_functions.yaml": "backend: postgres\nfunctions: [now, lower]\n",
    "protos/codegen.yaml": "backend: cpp\ncpp_namespace: acme\noutput_dir: gen\n",
    "browser/script.yaml": "- op: user.sign_in\n- op: cart.add\n- op: user.sign_out\n",
}

# Each with words of the reason for passing it over.
NEAR_MISSES = {
    "wrapped/derivatives.yaml": (
        "backward:\n- name: glow(Tensor self) -> Tensor\n  self: grad\n",
        "under `backward`",
    ),
    "versioned/derivatives.yaml": (
        "- name: glow(Tensor self) -> Tensor\n  self: grad\n  version: v2.1\n" * 2,
        "`version`",
    ),
    "vendor/lamp_functions.yaml": (
        "custom:\n  - func: glow(Tensor self) -> Tensor\n",
        "under `custom`",
    ),
    "vendor/bound.yaml": ("- func: glow(Tensor self) -> Tensor\n  op_api: v2.1\n", "`op_api`"),
    "vendor/names.yaml": (
        "- func: glow.out\n  dispatch:\n    CPU: glow_out\n",
        "without signatures",
    ),
    "vendor/ops.yaml": ("ops:\n  - op: glow\n    args: (Tensor x)\n", "under `ops`"),
    "cloud/functions.yaml": ("- op: deploy\n  tags: [web]\n", "neither"),
}

# A walk passes over these too, but they are checked when named.
PLAUSIBLE = {
    "journal/tags.yaml": ("- tag: road-trips\n  desc: Far from home\n", "none of PyTorch's tags"),
    "game/native_functions.yaml": ("natives:\n  print: builtin_print\n", "no `func`"),
    "tasks/functions.yaml": ("- op: deploy\n", "neither"),
    "video/effects.yaml": ("- op: fade.out\n  seconds: 2\n", "keys that ExecuTorch lacks"),
    "calculus/autograd/derivatives.yaml": ("sin: cos\nexp: exp\n", "no `name`"),
    "models/card.yaml": ("backend: NPU\nsupported: [fp16, int8]\n", "no `cpp_namespace`"),
    "onnx/op_compat.yaml": ("- op: Conv\n  since: 11\n", "no legacy names"),
    "rpc/calls.yaml": ("- op: login\n  args: (string user)\n", "Tensor"),
    "shapes/edge.yaml": ("- func: shapes::Square\n  inherits: shapes::Shape\n", "ATen"),
}

# Ours even while empty, with the dialect.
IN_THEIR_PLACE = {
    "aten/src/ATen/native/tags.yaml": "tags",
    "tools/autograd/derivatives.yaml": "derivatives",
    "codegen/lamp_native_functions.yaml": "backend",
    "kernels/portable/functions.yaml": "executorch",
    "kernels/portable/custom_ops.yaml": "executorch",
    "exir/dialects/edge/edge.yaml": "edge",
    "paddle/phi/ops/yaml/ops.yaml": "paddle",
    "paddle/phi/ops/yaml/legacy/static_backward.yaml": "paddle",
    "paddle/phi/api/yaml/op_compat.yaml": "paddle-compat",
}
