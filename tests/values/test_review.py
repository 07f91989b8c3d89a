"""A change to a value is a change to the route that takes it."""

import json

from tests.review.branches import suggestions
from tests.review.conftest import repo  # noqa: F401
from tests.values.sites import TEMPLATE, compose, site

CONFIG = {".sselint.yaml": "streams: [/talk]\n"}


def test_a_shorter_value_is_commented_on_where_it_is_written(repo):  # noqa: F811
    base = {
        **CONFIG,
        TEMPLATE: site().replace("location /", "location /talk"),
        "compose.yaml": compose("environment:\n  WAIT: 1h"),
    }
    review = repo.change({"compose.yaml": compose("environment:\n  WAIT: 20s")}, base).review()
    (comment,) = review.comments
    assert (review.status, comment["path"], comment["line"]) == (1, "compose.yaml", 6)
    assert suggestions(comment) == ["      WAIT: 300s\n"]


def test_a_review_shows_nothing_else_of_an_env_file(repo):  # noqa: F811
    dotenv = "KEY=quince\nWAIT=%s # quince\n"
    base = {**CONFIG, TEMPLATE: site(), "compose.yaml": compose("env_file: x.env"), "x.env": dotenv % "1h"}
    (comment,) = repo.change({"x.env": dotenv % "20s"}, base).review().comments
    assert (comment["path"], comment["line"]) == ("x.env", 2)
    assert "quince" not in json.dumps(comment)


def test_vars_and_a_role_are_read_from_the_branch(repo):  # noqa: F811
    base = {
        **CONFIG,
        "roles/edge/templates/site.j2": site("{{ wait | default(other) }}"),
        "roles/edge/defaults/main.yml": "other: 1h\n",
    }
    review = repo.change({".sselint.yaml": CONFIG[".sselint.yaml"] + "vars: {wait: 20s}\n"}, base).review()
    assert [(one["path"], one["line"]) for one in review.comments] == [(".sselint.yaml", 2)]
