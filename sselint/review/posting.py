"""Posting one review, and saying nothing twice."""

from functools import cached_property
from time import sleep

from sselint.model.index import at
from sselint.report.wording import counted
from sselint.review.comparison import Comparison
from sselint.review.composing import Composer, Review
from sselint.review.diff import parse_hunks
from sselint.review.github import GitHub, GitHubError
from sselint.review.markers import marks_in
from sselint.review.suggestions import Anchors

ACTIONS_LOGIN = "github-actions[bot]"
_BETWEEN_WRITES = 1


class Poster:
    def __init__(self, github: GitHub, pull_path: str, author: str | None = None) -> None:
        self._github = github
        self._pull = pull_path
        self._given_author = author

    def post(self, comparison: Comparison) -> str:
        """What was done, as a sentence. Raises GitHubError."""
        if not Composer(comparison).has_news:
            return "There is nothing to post."
        composer = Composer(comparison, self._said("reviews") | self._said("comments"))
        if not composer.has_news:
            return "An earlier review says all of this, so none was posted."
        review = composer.review(self._anchors(comparison) if composer.findings else {})
        try:
            return self._send(review)
        except GitHubError as error:
            # 422 does not say which comment was refused. After it or a lost answer, the review may be there anyway.
            if error.status is not None and error.status != 422 and error.status < 500:
                raise
            sleep(_BETWEEN_WRITES)
            if composer.mark in self._said("reviews"):
                return "Posted a review."
            if error.status == 422 and not review.comments:
                raise
            return self._send(composer.review({}) if error.status == 422 else review)

    def _send(self, review: Review) -> str:
        poster = at(self._github.post(f"{self._pull}/reviews", review.payload), "user", "login")
        done = f"Posted a review with {counted(len(review.comments), 'inline comment')}."
        if poster and not self._is_us(poster):
            return f"{done} Pass --author '{poster}', or the next run will not know the review as its own."
        return done

    def _said(self, kind: str) -> set[str]:
        """Anyone can copy a marker, so only our own count."""
        said: set[str] = set()
        for entry in self._github.pages(f"{self._pull}/{kind}"):
            marks = marks_in(str(entry.get("body") or ""))
            if marks and entry.get("state") != "PENDING" and self._is_us(at(entry, "user", "login")):
                said.update(marks)
        return said

    def _is_us(self, login: object) -> bool:
        if self._given_author:
            return str(login).lower() == self._given_author.lower()
        return login == ACTIONS_LOGIN or (login is not None and login == self._token_owner)

    @cached_property
    def _token_owner(self) -> object:
        try:
            return self._github.get("user").get("login")
        except GitHubError:
            # The token of a workflow or an app belongs to no user.
            return None

    def _anchors(self, comparison: Comparison) -> Anchors:
        """GitHub's diff decides where a comment can be, and its hunks need not be git's."""
        try:
            return {
                str(file.get("filename")): [hunk.new for hunk in parse_hunks(str(file.get("patch") or ""))]
                for file in self._github.pages(f"{self._pull}/files")
            }
        except GitHubError as error:
            if error.status in (404, 406, 422):
                return comparison.diff.anchors
            raise
