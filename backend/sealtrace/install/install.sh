# Installs Sealtrace's agent on this host, enrols it and starts it. It is safe to run again.
#
# The pasted command evaluates this text in sh, with the text itself in $script, the enrolment token
# in $token, the server's address in $0, and curl's trust options in $@. auditd logs arguments,
# so the token is never one, except of the shell's own echo and printf.
# With SEALTRACE_SOURCE=probe in the environment, the host uses the eBPF probe instead of audit rules.
set -eu
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
server=$0
rules=/etc/audit/rules.d/sealtrace.rules
source=${SEALTRACE_SOURCE-}
drop_ins=/etc/systemd/system/sealtrace-agent.service.d

say() { printf '%s\n' "$*" >&2; }
fail() { say "$@"; exit 2; }
has() { command -v "$1" >/dev/null; }
is_enrolled() { sealtrace-agent status --json 2>/dev/null | grep -q '"enrolled":true'; }

choose_package() {
    case $(uname -m) in
    x86_64) package=amd64 ;;
    aarch64) package=arm64 ;;
    *) package=$(uname -m) ;;
    esac
    if has dpkg; then package=$package.deb; else package=$package.tgz; fi
}

# If the server refuses, its reason is left in $refusal.
download() {
    status=$(
        echo "Authorization: Bearer $token" |
            curl -gsS -H @- "$@" -o "$work/$package" -w '%{http_code}' \
                --url "$server/api/v1/agent/download/$package"
    ) || fail "The agent could not be downloaded from $server; run the command again."
    [ "$status" != 200 ] || return 0
    refusal=$(head -c 2000 "$work/$package" | tr -cd '[:print:]' | sed -n 's/.*"detail": *"\([^"]*\)".*/\1/p')
    refusal=${refusal:-"$server answered $status instead of sending the agent; check its proxy."}
    return 1
}

install_auditd() {
    say "Installing auditd."
    if has apt-get; then
        apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq -y install auditd
    elif has dnf; then
        dnf -q -y install audit && systemctl enable --now auditd
    else
        false
    fi
}

install_agent() {
    say "Installing the agent."
    if has dpkg; then
        dpkg --force-confold --skip-same-version --refuse-downgrade -i "$work/$package" >"$work/log" 2>&1 ||
            fail "$(cat "$work/log")"
        return
    fi
    tar -C / -xzf "$work/$package" --skip-old-files etc
    tar -C / -xzf "$work/$package" usr
    systemd-sysusers sealtrace-agent.conf
    mkdir -p -m 700 /var/lib/sealtrace-agent
    systemctl daemon-reload
    systemctl try-restart sealtrace-agent
}

load_rules() {
    if [ -e "$rules" ]; then
        say "The audit rules in $rules are left as they are."
    elif [ -s /etc/audit/audit.rules ] && ! augenrules --check | grep -q 'No change'; then
        say "No audit rules were added, since /etc/audit/audit.rules is not made from rules.d;" \
            "add those of /usr/share/sealtrace-agent/everyday.rules to it."
    else
        install -m 640 /usr/share/sealtrace-agent/everyday.rules "$rules"
        if auditctl -s | grep -q '^enabled 2'; then
            say "The audit rules are locked, so those in $rules load at the next boot."
            augenrules >/dev/null
        elif augenrules --load >/dev/null; then
            say "Loaded the everyday audit rules, from $rules."
        else
            say "Some audit rules did not load, as told above; correct /etc/audit/rules.d."
        fi
    fi
    if auditctl -l | grep -qx -e '-a never,task'; then
        say "The rule '-a task,never' keeps all system calls out of the log; take it out of /etc/audit/rules.d."
    fi
}

choose_probe() {
    [ ! -e "$drop_ins/probe.conf" ] || return 0
    mkdir -p "$drop_ins"
    ln -sf /usr/share/sealtrace-agent/probe.conf "$drop_ins/probe.conf"
    systemctl daemon-reload
    systemctl try-restart sealtrace-agent
    say "The agent captures with the eBPF probe; remove $drop_ins/probe.conf to go back to auditd."
}

await_first_receipt() {
    for _ in $(seq 30); do
        sealtrace-agent status --json | grep -q '"receipt":{"blocks":[1-9]' && return
        sleep 1
    done
    return 1
}

case $source in
'' | probe) ;;
*) fail "SEALTRACE_SOURCE can only be probe; unset it to use auditd." ;;
esac
if [ "$(id -u)" != 0 ]; then
    has sudo || fail "Installing the agent needs root, and there is no sudo; run the command as root."
    printf '%s\n' "$token" "SEALTRACE_SOURCE=$source" "$script" |
        sudo sh -c 'read -r token; eval "$(cat)"' "$server" "$@"
    exit
fi
[ -d /run/systemd/system ] ||
    fail "This host does not run systemd; install the static sealtrace-agent and start it by hand."

umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

choose_package
if download "$@"; then
    has auditctl || install_auditd || fail "auditd is missing; install it, and run the command again."
    install_agent
elif ! is_enrolled; then
    fail "$refusal"
fi

[ "$source" != probe ] || sealtrace-agent record --out /dev/null -- true ||
    fail "The probe cannot run here; unset SEALTRACE_SOURCE, and run the command again."

if is_enrolled; then
    say "This host is enrolled already, and keeps its keys and its server."
else
    SEALTRACE_ENROL_TOKEN=$token sealtrace-agent enrol --server "$server"
fi
if [ "$source" = probe ] || [ -e "$drop_ins/probe.conf" ]; then choose_probe; else load_rules; fi
systemctl --quiet enable --now sealtrace-agent ||
    fail "The agent did not start; see 'journalctl -u sealtrace-agent'."
if await_first_receipt; then
    sealtrace-agent status
else
    sealtrace-agent status
    fail "The agent runs, but the server has acknowledged nothing yet; see 'journalctl -u sealtrace-agent'."
fi
