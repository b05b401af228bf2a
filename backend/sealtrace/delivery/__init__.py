"""Sends notices by webhook, e-mail and syslog. It knows nothing of what they are about."""
