"""The failure that a user can mend."""


class UserError(Exception):
    """Its message is one line that names the cause and what to change; the command line prints it as it is."""
