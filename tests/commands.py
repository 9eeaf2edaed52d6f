from tercet import cli


def run_command(*arguments):
    """Run `tercet fit` or another command on files, in this process."""
    cli.run([str(argument) for argument in arguments])
