"""Who may call the API, and what they may do. See docs/people.md.

guard.py, permissions.py             who is calling, and whether the route lets them
service.py, sessions.py, cookies.py  signing in and out
passwords.py, attempts.py            hashing, and the limit on guesses
failures.py                          failed sign-ins, for the ledger
users/, tokens/, oidc/               accounts, API tokens, and sign-in through a provider
"""
