#!/bin/sh
# Prints the path of a real ausearch: the machine's own, or else Debian's, unpacked into .cache/.
# The package is never installed, since that would start auditd.
set -eu

if installed=$(PATH="$PATH:/usr/sbin:/sbin" command -v ausearch); then
    echo "$installed"
    exit
fi

cache=$(cd "$(dirname "$0")/.." && pwd)/.cache
home=$cache/ausearch

if [ ! -x "$home/ausearch" ]; then
    if ! command -v apt-get >/dev/null; then
        echo "ausearch is missing: install your distribution's audit package." >&2
        exit 2
    fi
    mkdir -p "$cache"
    work=$(mktemp -d "$home.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"

    download() {
        libraries=$(apt-cache "$@" depends auditd | sed -n 's/.*Depends: \(libau[a-z0-9]*\)$/\1/p')
        # shellcheck disable=SC2086
        apt-get "$@" -qq download auditd $libraries
    }
    # Containers come without package lists, and only root may write the machine's.
    if ! download >/dev/null 2>&1; then
        mkdir -p lists/partial
        set -- -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/lists" -o APT::Sandbox::User="$(id -un)"
        apt-get "$@" -qq update >&2
        download "$@" >&2
    fi
    for package in *.deb; do dpkg -x "$package" unpacked; done

    mkdir ready
    find unpacked -name 'libau*.so*' -exec cp -P {} ready \;
    find unpacked -type f -path '*sbin/ausearch' -exec cp {} ready/ausearch.bin \;
    cat >ready/ausearch <<'WRAPPER'
#!/bin/sh
LD_LIBRARY_PATH=$(dirname "$0") exec "$0.bin" "$@"
WRAPPER
    chmod +x ready/ausearch ready/ausearch.bin
    # Another test may have got there first.
    mv -T ready "$home" 2>/dev/null || test -x "$home/ausearch"
fi

echo "$home/ausearch"
