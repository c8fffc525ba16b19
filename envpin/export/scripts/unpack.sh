#!/bin/sh
envpin_pack=@SHA256@
# @TITLE@
# Packed by envpin. `sh THIS-FILE DIR` gives DIR/bin/python, with no envpin, Python or network.
set -eu
digest() { if command -v sha256sum > /dev/null; then sha256sum; else shasum -a 256; fi; }
found=$({ head -n 1 < "$0" && tail -n +3 < "$0"; } | digest)
test "${found%% *}" = "$envpin_pack" || echo "error: this pack is damaged; copy it again" >&2
# Twice, so that no single damaged byte can pass the check by disabling it.
test "${found%% *}" = "$envpin_pack" || exit
test "${found%% *}" = "$envpin_pack" || exit

fail() { printf 'error: %s\n' "$2" >&2; exit "$1"; }
case $#:${1-} in
  1:-* | 1: | [!1]* | 1[!:]*) printf 'usage: sh %s DIR\n' "$0" >&2; exit 2 ;;
esac
case "$(uname -sm)" in
  @SYSTEMS@) ;;
  *) fail 3 "this pack is for @PLATFORM@, and this machine is $(uname -sm)" ;;
esac
case $0 in /*) pack=$0 ;; *) pack=$PWD/$0 ;; esac
case $1 in /*) dir=$1 ;; *) dir=$PWD/$1 ;; esac
made=
[ -d "$dir" ] || { made=yes && mkdir -p "$dir"; } || fail 2 "$1 cannot be made a folder"
cd -P "$dir"
dir=$PWD

is_there() { [ "$(cat .envpin-pack 2> /dev/null)" = "$envpin_pack $dir" ]; }
if is_there; then echo "$dir already holds this pack"; exit 0; fi
[ -r . ] || fail 2 "$dir cannot be read"
for entry in * .[!.]* ..?*; do
  case $entry in
    .envpin-unpacking-"$(uname -n)"-*) kill -0 "${entry##*-}" 2> /dev/null || rm -rf "$entry" ;;
    .envpin-unpacking-* | lost+found) ;;
    *) if [ -e "$entry" ] || [ -L "$entry" ]; then
         fail 2 "$dir holds $entry, so it was left alone; give a new or empty folder"
       fi ;;
  esac
done

# Nothing takes its place until all of it is ready, so a failure leaves no half of an environment.
work=$dir/.envpin-unpacking-$(uname -n)-$$
trap 'cd /; rm -rf "$work"; [ -z "$made" ] || rmdir "$dir" 2> /dev/null || :' EXIT
trap 'exit 130' HUP INT TERM
[ "$(printf %s "$dir" | wc -c)" -le @LONGEST@ ] || fail 2 "the path is longer than @LONGEST@ bytes"
case $dir in *:* | *'
'*) fail 2 "a path with a colon or a line break cannot be on PATH" ;; esac
rm -rf "$work"
mkdir "$work"
if ! { tail -n +@LINE@ < "$pack" | (cd "$work" && tar -xzof -) &&
  "$work/bin/python" -BES "$work/.envpin-finish/finish.py" "$work" "$dir" "$envpin_pack"; }; then
  sleep 1
  is_there || fail 3 "the pack could not be unpacked in $dir"  # unless another job just did that
fi
rm -rf .envpin-unpacking-* 2> /dev/null || :
echo "Unpacked. Its Python is $dir/bin/python"
[ ! -f run-test ] || echo "Its test is $dir/run-test"
exit 0
