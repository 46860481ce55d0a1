# shellcheck shell=bash
# Gets Debian and Ubuntu packages, with or without root. Sourced by scripts/provide.

cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/pgsmj
unpacked=$cache/packages # stands in for / when there is no root

note() { echo "pgsmj: $*" >&2; }
die() { note "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

can_be_root() {
  ((EUID == 0)) || { have sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; }
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages WHAT PACKAGE... installs them for the whole machine, or says that WHAT is needed.
install_packages() {
  { have apt-get && can_be_root; } || die "please install $1 (on Debian and Ubuntu: apt-get install ${*:2})"
  note "installing ${*:2}"
  as_root apt-get -qq update >&2 || note "going on with the package lists as they are"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    install --no-install-recommends "${@:2}" >&2
}

# unpack_packages PACKAGE... extracts them into $unpacked, with the dependencies that the machine lacks.
unpack_packages() (
  note "no root, so unpacking $* into $unpacked"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work/lists/partial" "$work/cache/archives/partial" "$unpacked"
  cd "$work" || exit
  apt=(apt-get -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Debug::NoLocking=1)
  "${apt[@]}" -qq update >&2 || note "going on with the package lists that could be read"
  "${apt[@]}" --simulate install --reinstall --no-install-recommends "$@" | awk '$1 == "Inst" { print $2 }' >wanted
  xargs "${apt[@]}" -qq download <wanted >&2
  for package in ./*.deb; do dpkg -x "$package" "$unpacked"; done
  # Java reaches its configuration by absolute links.
  find "$unpacked" -type l -lname '/*' | while read -r link; do
    [[ ! -e $unpacked$(readlink "$link") ]] || ln -sfn "$unpacked$(readlink "$link")" "$link"
  done
)

use_unpacked_libraries() {
  [[ -d $unpacked && ${LD_LIBRARY_PATH:-} != *"$unpacked"* ]] || return 0
  LD_LIBRARY_PATH=$(printf '%s:' "$unpacked"{/usr,}/lib/*-linux-gnu*)$unpacked/usr/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export LD_LIBRARY_PATH
}

# get_packages WHAT PACKAGE... installs them if it can, and otherwise unpacks them.
get_packages() {
  if have apt-get && ! can_be_root; then unpack_packages "${@:2}"; else install_packages "$@"; fi
}
