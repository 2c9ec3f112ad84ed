"""Carries out an action that installs what a build lacks."""

from collections.abc import Callable
from contextlib import closing

from wizard.fetch.progress import FetchProgress
from wizard.flow.actions import Action
from wizard.flow.review import Review
from wizard.model.downloads import summarise
from wizard.planning.installers import build_tools
from wizard.running.fetching import Fetching
from wizard.running.install_bazel import install_bazel
from wizard.running.installers import run_installer
from wizard.running.process import Runner
from wizard.session.cures import source_folder
from wizard.session.session import Session


class Installation:
    """For an action whose questions have each had a yes.

    `run` blocks. Any other thread may call `progress` and `cancel`.
    """

    def __init__(
        self, session: Session, found: Review, action: Action, say: Callable[[str], None]
    ) -> None:
        self._session, self._setup, self._action, self._say = session, found.setup, action, say
        self._runner = Runner()
        self._packages = found.cures if action.installs == "download" else ()
        agreed = summarise(self._packages, found.setup.machine.fetched).to_accept
        self._fetching = Fetching(
            session.host, self._packages, [each.id for each in agreed], self._runner.cancelled
        )

    def run(self) -> None:
        host, setup = self._session.host, self._setup
        with closing(self._runner):
            if self._action.installs == "download":
                self._fetching.run(self._say)
                if folder := source_folder(setup, self._packages):
                    self._session.answer({"source": folder})
            elif self._action.installs == "bazel":
                install_bazel(host, setup, self._runner, self._say)
            elif installer := build_tools(setup):
                run_installer(host, installer, self._runner, self._say)

    def progress(self) -> FetchProgress:
        return self._fetching.progress()

    def cancel(self) -> None:
        self._runner.cancel()
