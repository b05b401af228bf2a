"""The command that an admin pastes into a new host's shell."""

import base64
import shlex

# auditd logs the arguments of every program, and sudo logs its environment. `echo` and `read` are
# part of the shell, so the token travels through pipes alone. The script runs only if all of it
# has arrived, and finds the server in $0 and curl's trust options in $@.
_FETCH_AND_RUN = (
    "read -r token; "
    'script=$(echo "Authorization: Bearer $token" | '
    'curl -fgsS -H @- "$@" --url "$0/api/v1/agent/install.sh") && eval "$script"'
)


def command(server_url: str, token: str, tls_pin: str | None) -> str:
    """`tls_pin` is the hex SHA-256 of the server's TLS key, if no authority vouches for it."""
    words = ["sh", "-c", _FETCH_AND_RUN, server_url.rstrip("/")]
    if tls_pin:
        # -k drops the check of the issuer and the name. The pin still holds.
        pin = base64.b64encode(bytes.fromhex(tls_pin)).decode()
        words += ["-k", "--pinnedpubkey", f"sha256//{pin}"]
    return f"echo {shlex.quote(token)} | {shlex.join(words)}"
