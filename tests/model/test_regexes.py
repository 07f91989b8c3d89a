import gc
import pkgutil
import re
from importlib import import_module

import pytest

import sselint
from sselint.model.regexes import lazy_regex


def test_a_lazy_regex_is_compiled_at_its_first_use_with_its_flags():
    assert lazy_regex(rb"s+e", re.IGNORECASE).findall(b"SSE, se") == [b"SSE", b"se"]
    broken = lazy_regex("(")
    with pytest.raises(re.error):
        broken.search("")


def test_every_lazy_regex_compiles():
    for module in pkgutil.walk_packages(sselint.__path__, "sselint."):
        import_module(module.name)
    # A command that ran in this process may have hidden them from the collector.
    gc.unfreeze()
    kind = type(lazy_regex(""))
    patterns = [one for one in gc.get_objects() if type(one) is kind and one.pattern != "("]
    assert len(patterns) > 100
    assert all(one.groups >= 0 for one in patterns)
