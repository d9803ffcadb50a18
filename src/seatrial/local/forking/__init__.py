"""Imports a Python command's libraries once, and forks that process for each run of the command.

`client` runs in place of the command, `server` runs in the command's own Python, and `preloader` starts the
servers. Each command has a folder, which holds what its first run imported and the socket of its server.
"""
