CLEAN = "- func: glow(Tensor self) -> Tensor\n  variants: function, method\n"
MISSPELT = CLEAN.replace("method", "mehtod")
TAGGED = CLEAN + "  tags: shiny\n"
UNRELATED = "name: build\njobs:\n  test: [one, two\n"


def tags(*names):
    return "".join(f"- tag: {name}\n  desc: Marks an operator.\n" for name in names)


def dispatching_to(key):
    return CLEAN + f"  dispatch:\n    {key}: glow_kernel\n"
