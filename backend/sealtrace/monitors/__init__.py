"""The monitors that users run on their hosts, and the alerts that they raise."""
