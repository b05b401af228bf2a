"""Builds the guest's image, unless it is cached, and prints its folder."""

import sys

from e2e.guest.image import GuestError, cached_image

try:
    print(cached_image().disk.parent)
except GuestError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
