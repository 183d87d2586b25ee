# shellcheck shell=bash
# Sourced by the scripts that install toolchains. They go outside the checkout, for all clones.
set -euo pipefail

TOOLCHAINS=${HSTSDK_TOOLCHAINS:-${XDG_CACHE_HOME:-$HOME/.cache}/hstsdk/toolchains}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need COMMAND DEBIAN_PACKAGE
need() {
  if ! PATH=$PATH:/usr/sbin command -v "$1" >/dev/null; then
    as_root apt-get -qq update
    as_root apt-get -qq install --no-install-recommends "$2" >/dev/null
  fi
}

# install_once FOLDER FUNCTION. An install that was cut off starts afresh.
install_once() {
  [ -e "$1.installed" ] && return
  mkdir -p "$TOOLCHAINS"
  (
    flock 9
    [ -e "$1.installed" ] && exit
    echo "Installing $1; the log is $1.log" >&2
    trap '[ -e "$1.installed" ] || tail -n 20 "$1.log" >&3' EXIT
    [ ! -e "$1" ] || rm -rf "$1" 2>/dev/null || as_root rm -rf "$1"
    "$2" "$1" >"$1.log" 2>&1
    touch "$1.installed"
  ) 9>"$1.lock" 3>&2
}
