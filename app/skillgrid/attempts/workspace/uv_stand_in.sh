#!/bin/bash
# Scripts with inline metadata are started with `uv run`. The real uv would need a network, and
# what they declare is installed already, so this only starts them.
if [[ $1 != run ]]; then
  echo "uv: only 'uv run' works here. There is no network, and declared packages are installed." >&2
  exit 2
fi
shift
while [[ $1 == -* ]]; do
  case $1 in
    --with | -w | --with-requirements | --python | -p | --project | --extra | --group) shift ;;
    --directory) cd "$2" && shift || exit ;;
    --script | -s) shift && exec python3 "$@" ;;
    --module | -m) shift && exec python3 -m "$@" ;;
    -) exec python3 "$@" ;;
  esac
  shift
done
if [[ $1 == *.py ]]; then
  exec python3 "$@"
fi
exec "$@"
