# What several checks need. They source it at the repository's root.

# Sets FANSIM_CHROMIUM, if it is not set: to one on PATH, else to Debian's.
need_chromium() {
  find_browser() { command -v chromium || command -v chromium-browser || command -v google-chrome; }
  if [ -z "${FANSIM_CHROMIUM:-}" ] && ! FANSIM_CHROMIUM=$(find_browser); then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium
    FANSIM_CHROMIUM=$(find_browser)
  fi
  export FANSIM_CHROMIUM
}

# from_conda NAME PACKAGE...: puts these packages of conda-forge on PATH.
from_conda() {
  local prefix=$PWD/target/tools/$1
  [ -d "$prefix/bin" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${@:2}"
  PATH=$prefix/bin:$PATH
}

# leave_checkout TESTS FOLDER: copies a package's tests and what they read, and goes on there with no Rust on PATH.
leave_checkout() {
  tar -c "$1" docs scenarios tests/golden output/example | tar -x -C "$2"
  cd "$2/$1/.."
  PATH=$(tr : '\n' <<<"$PATH" | while read -r folder; do
    [ -e "$folder/cargo" ] || [ -e "$folder/rustc" ] || echo "$folder"
  done | paste -sd :)
}
