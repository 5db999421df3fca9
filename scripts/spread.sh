#!/usr/bin/env bash
# Spreads a sweep over hosts with GNU parallel, and merges the shards.
#
#   spread.sh HOSTS SHARDS SCENARIO OUT [FLAG...]
#
# HOSTS is a file of ssh logins, one a line, as for `parallel --sshloginfile`; `:` is this machine. The flags go
# to `fansim sweep`. Each host needs bash, rsync and the same version of fansim; FANSIM names the binary if it is
# not on the PATH. CSV files beside the scenario travel with it. A shard is tried three times, and running the
# same command again does only the shards that are missing.
set -euo pipefail
[ $# -ge 4 ] || { sed -n '2,9s/^# \{0,1\}//p' "$0" >&2; exit 2; }
hosts=$(realpath "$1") shards=$2 scenario=$3 out=$4
shift 4
fansim=${FANSIM:-fansim}
# Shards run in another folder.
case $fansim in /*) ;; */*) fansim=$PWD/$fansim ;; esac

shopt -s nullglob
inputs=("$scenario" "$(dirname "$scenario")"/*.csv)
# Shards are resumed only by a command with the same files and flags.
work=$out/.shards-$({ cat -- "${inputs[@]}"; printf '%s\0' "$scenario" "$shards" "$@"; } | cksum | cut -d' ' -f1)
# The report names the scenario by its path, so that is kept unless it leads out of this folder.
case $scenario in /* | *..*) path=$(basename "$scenario") ;; *) path=$scenario ;; esac
mkdir -p -- "$work/job/$(dirname "$path")"
cp -- "${inputs[@]}" "$work/job/$(dirname "$path")"

# The command travels as a file, so that parallel reads no braces in the flags as its own.
{
  printf 'cd job && '
  printf '%q ' "$fansim" sweep "$path" "$@"
  # shellcheck disable=SC2016
  echo '--out .. --shard "$1"'
} >"$work/job/shard.sh"

(
  cd -- "$work"
  # parallel copies nothing for the local login, which alone sees this variable, and so plays its shards here.
  export FANSIM_WORK=$PWD
  # shellcheck disable=SC2016
  for shard in $(seq "$shards"); do [ -e "shard-$shard-of-$shards.fansim" ] || echo "$shard"; done |
    parallel --sshloginfile "$hosts" --workdir ... --transferfile job --cleanup --retries 3 --joblog +joblog \
      --return "shard-{}-of-$shards.fansim" 'cd "${FANSIM_WORK:-.}" &&' bash job/shard.sh "{}/$shards" >&2
)
"$fansim" merge "$work" --out "$out"
rm -r -- "$work"
