from dataclasses import replace

from oplens.pytorch.ide import glossary
from oplens.pytorch.keys import KEYS
from tests.checking import workspace_with


def profile_of(version):
    workspace, path = workspace_with("[]", version)
    return workspace.analysis(path).context.profile


def test_every_word_of_every_release_is_explained():
    assert all(key.meaning for key in KEYS.values())
    for profile in (profile_of(f"2.{minor}") for minor in range(1, 15)):
        assert all(map(glossary.dispatch_key, profile.generated_keys))
        assert all(map(glossary.type_, profile.base_types))
        assert all(map(glossary.ufunc_key, profile.ufunc_keys))
        assert all(map(glossary.default, profile.cpp_defaults))
        assert all(glossary.dtype(d, profile) for d in (*profile.dtypes, *profile.dtype_classes))


def test_words_that_a_checkout_adds():
    added = replace(profile_of("2.13"), generated_keys=("Prism",), base_types=("Beam",))
    assert "`Prism`" in glossary.dispatch_key("Prism", added)[0].text
    assert "a list of `Beam`" in glossary.type_("Beam[]", added)[0].text
    assert glossary.dispatch_key("Prisn", added) == glossary.type_("Bean[]", added) == ()
