"""Pure functions from launches to plain results. Nothing here prints or touches a file."""
