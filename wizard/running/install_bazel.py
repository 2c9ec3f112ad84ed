"""Installs a Bazel that fits into the wizard's own folder."""

from collections.abc import Callable

from wizard.base.errors import CancelledError, WizardError
from wizard.model.setup import Setup
from wizard.running.fetching import Fetching
from wizard.running.process import Runner
from wizard.session.bazel_packages import bazel_packages
from wizard.system.host import Host


def install_bazel(host: Host, setup: Setup, runner: Runner, say: Callable[[str], None]) -> None:
    *from_conda, official = bazel_packages(setup)
    for package in from_conda:
        say(f"Installing {package.title} from conda-forge...")
        try:
            return Fetching(host, [package], cancelled=runner.cancelled).run(say)
        except CancelledError:
            raise
        except WizardError as error:
            say(str(error))
    say(f"Downloading {official.title} from its official release...")
    return Fetching(host, [official], cancelled=runner.cancelled).run(say)
