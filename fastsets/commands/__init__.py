"""One module for each command, with ``add_arguments(parser)`` and ``run(arguments) -> int``.

The first line of a module's docstring is its summary in ``fastsets --help``. Every command is
imported to build that help, so each imports the library inside ``run``. A ``ValueError`` or an
``OSError`` that leaves ``run`` is shown as the user's mistake. Modules whose names start with an
underscore are not commands.
"""
