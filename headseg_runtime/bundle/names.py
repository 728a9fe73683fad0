"""The names in a REF, in a module that `--help` can import quickly."""

import re

DEFAULT_STORE = "artifacts"
LATEST = "latest"
VERSION_NAME = re.compile(r"v([1-9][0-9]{0,7})")
DIGEST_NAME = re.compile(r"[0-9a-f]{8,64}")
ALIAS_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")
