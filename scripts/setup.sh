# Sourced by the other scripts, from the project's root. Installs what is missing, and says so.

say() { printf '%s\n' "$*" >&2; }

# need_packages NAME...: Debian packages.
need_packages() {
    local name status missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian. If something fails, install your system's equivalents of: $*"
        return
    fi
    for name in "$@"; do
        # Debian 13 renamed some libraries, with this suffix.
        status=$(dpkg-query -W -f ' ${db:Status-Status} ' "$name" "${name}t64" 2>/dev/null || true)
        [[ $status == *" installed "* ]] || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing system packages: ${missing[*]}"
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || { say "That needs root. As root, run: apt-get install ${missing[*]}"; exit 1; }
        as_root=(sudo)
    fi
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    "${apt[@]}" update || say "Some package lists could not be updated; trying with the others."
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_environment ARGUMENT...: .venv, as locked. The arguments go to `uv sync`, to choose groups.
need_environment() {
    local sync=("$UV" sync --frozen --inexact --python "${PYTHON:-python3}" "$@")
    if ! "${sync[@]}" --check --quiet 2>/dev/null; then
        say "Installing the Python environment in .venv, from uv.lock"
        "${sync[@]}" --quiet
    fi
    export PATH="$PWD/.venv/bin:$PATH"
}

need_uv() {
    UV=$(command -v uv || echo "$PWD/.tools/bin/uv")
    [ ! -x "$UV" ] || return 0
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv ca-certificates
    say "Installing uv, which builds the Python environment, in .tools"
    python3 -m venv .tools
    .tools/bin/pip install --quiet --disable-pip-version-check uv
}

# Holds file descriptor 9 until the script ends. Close it (9>&-) for whatever might outlive the script.
# The prefix has one server, with one display, and its Python runs one checkout, so runs take turns.
lock_wine() {
    local home
    home=$(. tools/wine/env.sh && echo "$WINE_HOME")
    mkdir -p "$home"
    exec 9>"$home/lock"
    flock --nonblock 9 || { say "Waiting for another run that uses $home"; flock 9; }
}

# What the Qt sample app needs to show a window, and uicaliper to read keys.
APP_PACKAGES=(
    xdotool fonts-dejavu-core fonts-ipafont-gothic libx11-data libxkbcommon-x11-0
    libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0
    libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1
)
# What `uicaliper desktop` needs.
DESKTOP_PACKAGES=(xvfb openbox dbus at-spi2-core fonts-dejavu-core)
WINE_PACKAGES=(wine wine64 binutils fonts-wine fonts-liberation fonts-ipafont-gothic)

# Git, and fonts for the pictures that the tests draw.
QUICK_PACKAGES=(git fonts-dejavu-core fonts-liberation fonts-noto-cjk)
# Apps to test against.
TEST_PACKAGES=(
    "${QUICK_PACKAGES[@]}"
    fontconfig x11-xkb-utils xserver-xephyr xterm lxterminal mousepad gtk-3-examples libgtk-4-1 gnumeric python3-tk chromium
)

# Without bytecode, as some containers have it, every command compiles its imports anew.
unset PYTHONDONTWRITEBYTECODE

# uv trusts only its own certificates unless told otherwise, which fails behind a company's proxy.
[ -n "${SSL_CERT_FILE:-}" ] || [ ! -s /etc/ssl/certs/ca-certificates.crt ] ||
    export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
need_uv
export UV
