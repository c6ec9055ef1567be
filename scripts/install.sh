# Sourced by the other scripts: installs what is missing on Debian.

# debian PACKAGE...
debian() {
  local missing=() package sudo=
  for package in "$@"; do
    dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# program NAME PACKAGE: installs the package unless the program is on PATH.
program() {
  command -v "$1" >/dev/null || debian "$2"
}

# What building webtest and running it need. Debian's Firefox brings the libraries of every other build.
basics() {
  program cc build-essential
  debian firefox-esr fonts-dejavu-core
  rustup target list --installed | grep -qx wasm32-unknown-unknown || rustup target add wasm32-unknown-unknown
}

# firefox_build VERSION: puts an official build at .browsers/MAJOR/firefox.
firefox_build() {
  local folder=$PWD/.browsers/${1%%.*} suffix=xz
  [ ! -x "$folder/firefox" ] || return 0
  mkdir -p .browsers
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$folder-conda" --channel conda-forge "firefox=$1"
    ln -sfn "$folder-conda/bin/FirefoxApp" "$folder"
  else
    debian ca-certificates curl bzip2 xz-utils
    [ "${1%%.*}" -ge 135 ] || suffix=bz2
    curl --fail --location --output "$folder.tar" \
      "https://archive.mozilla.org/pub/firefox/releases/$1/linux-$(uname -m)/en-US/firefox-$1.tar.$suffix"
    mkdir -p "$folder"
    tar --extract --file "$folder.tar" --directory "$folder" --strip-components 1
    rm "$folder.tar"
  fi
}

node_tools() {
  program npm npm
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund --loglevel=error
}
