"""The option of each command that starts a JVM to verify something."""

import click

from wizard.verify.trial import DEFAULT_TIMEOUT

_MAX_SECONDS = 24 * 3600

timeout_option = click.option(
    "--timeout",
    type=click.IntRange(1, _MAX_SECONDS),
    default=int(DEFAULT_TIMEOUT),
    show_default=True,
    metavar="SECONDS",
    help="How long each JVM of the verification may take.",
)
