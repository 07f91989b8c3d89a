from tests.report.markdown_text import tokens
from tests.review.branches import CUT, SITE_PATH


def test_a_branch_cannot_hide_a_fault_in_the_baseline(repo):
    repo.change({SITE_PATH: CUT, ".sselint.yaml": "baseline: known.json"})
    assert repo.review().status == 1
    repo.workspace.run("check", "--write-baseline")
    assert repo.commit({}).workspace.run("check").exit_code == 0
    review = repo.review()
    assert (review.status, review.rules) == (1, {"nginx-read-timeout"})
    assert "mermaid" not in review.text


def test_the_review_draws_the_path_of_a_stream_that_the_change_broke(repo):
    balancer = 'resource "aws_lb" "front" {\n  idle_timeout = 3600\n}\n'
    review = repo.change({SITE_PATH: CUT}, {"main.tf": balancer}).review()
    (diagram,) = (token.content for token in tokens(review.body) if token.info == "mermaid")
    assert "aws_lb.front" in diagram
    assert 'cut, idle limit 30s"]:::cut' in diagram
